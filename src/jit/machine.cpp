#include "jit/machine.hpp"

#include "jit/checked.hpp"

#include <llvm/CodeGen/Passes.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Pass.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <cstdlib>
#include <mutex>

namespace cuberef::jit {
namespace {

/// The code is already vectorised and mostly optimised, so LLVM only cleans up after the generator.
constexpr const char* pipeline =
    "function(sroa,early-cse<memssa>,simplifycfg,loop-mssa(loop-rotate,licm),early-cse,adce)";

/// What CUBEREF_CPU may name, with the features that the host then needs.
constexpr std::array<std::pair<std::string_view, const char*>, 3> older_cpus{
    {{"x86-64", "+sse2"}, {"x86-64-v2", "+sse4.2,+popcnt"}, {"x86-64-v3", "+avx2,+fma,+bmi2,+lzcnt"}}};

bool has_long_block(const llvm::Function& function) {
    constexpr std::size_t most_instructions = 800;
    return llvm::any_of(function,
                        [](const llvm::BasicBlock& block) { return block.size() > most_instructions; });
}

/// LLVM's code generator less two passes, whose own switches are global to the process. Sinking would move a
/// chain of sums below every access that branches, and so keep all the loaded values alive. The scheduler
/// after register allocation takes cubic time in the spills of a long block.
class TrimmedPasses final : public llvm::legacy::PassManager {
public:
    explicit TrimmedPasses(const llvm::Module& module) : schedules_(llvm::none_of(module, has_long_block)) {}

    void add(llvm::Pass* pass) override {
        std::unique_ptr<llvm::Pass> owned(pass);
        if (!schedules_ && pass->getPassID() == &llvm::PostRASchedulerID) return;
        if (pass->getPassName() != "Machine code sinking") PassManager::add(owned.release());
    }

private:
    bool schedules_;
};

std::unique_ptr<llvm::TargetMachine> host_machine() {
    static std::once_flag initialised;
    std::call_once(initialised, [] {
        llvm::InitializeNativeTarget();
        llvm::InitializeNativeTargetAsmPrinter();
    });
    llvm::orc::JITTargetMachineBuilder builder = checked(llvm::orc::JITTargetMachineBuilder::detectHost());
    builder.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
    builder.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
    std::unique_ptr<llvm::TargetMachine> host = checked(builder.createTargetMachine());
    const char* cpu = std::getenv("CUBEREF_CPU");
    if (cpu == nullptr || *cpu == '\0') return host;
    const auto* level = llvm::find_if(older_cpus, [&](const auto& known) { return known.first == cpu; });
    if (!host->getTargetTriple().isX86() || level == older_cpus.end() ||
        !host->getMCSubtargetInfo()->checkFeatures(level->second))
        throw InputError(std::string("error: CUBEREF_CPU must be x86-64, x86-64-v2 or x86-64-v3, and one "
                                     "that this CPU can run, not ") +
                         cpu);
    return checked(builder.setCPU(cpu).setFeatures("").createTargetMachine());
}

} // namespace

Machine::Machine() : machine_(host_machine()) {
    if (machine_->getTargetTriple().isX86()) {
        target_.avx2 = machine_->getMCSubtargetInfo()->checkFeatures("+avx2");
        target_.avx512 =
            machine_->getMCSubtargetInfo()->checkFeatures("+avx512f,+avx512bw,+avx512dq,+avx512vl");
    }
    if (target_.avx2) target_.lanes = target_.avx512 ? 16 : 8;
    if (target_.avx512 || machine_->getTargetTriple().isAArch64()) target_.registers = 32;
}

Machine::~Machine() = default;

std::unique_ptr<llvm::Module> Machine::new_module(llvm::LLVMContext& context) const {
    auto module = std::make_unique<llvm::Module>("cuberef", context);
    module->setDataLayout(machine_->createDataLayout());
#if LLVM_VERSION_MAJOR >= 21
    module->setTargetTriple(machine_->getTargetTriple());
#else
    module->setTargetTriple(machine_->getTargetTriple().str());
#endif
    return module;
}

void Machine::optimise(llvm::Module& module) const {
    std::string complaints;
    if (llvm::raw_string_ostream stream(complaints); llvm::verifyModule(module, &stream))
        throw InternalError("internal error: the JIT made invalid code: " + complaints);

    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager call_graph;
    llvm::ModuleAnalysisManager modules;
    llvm::PassBuilder builder(machine_.get());
    builder.registerModuleAnalyses(modules);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, call_graph, modules);
    llvm::ModulePassManager passes;
    checked(builder.parsePassPipeline(passes, pipeline));
    passes.run(module, modules);
}

llvm::SmallVector<char, 0> Machine::emit(llvm::Module& module, bool assembly) const {
    llvm::SmallVector<char, 0> output;
    llvm::raw_svector_ostream stream(output);
    TrimmedPasses passes(module);
    const auto kind = assembly ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile;
    if (machine_->addPassesToEmitFile(passes, stream, nullptr, kind))
        throw LaunchError("error: LLVM cannot generate code for this CPU");
    passes.run(module);
    return output;
}

} // namespace cuberef::jit
