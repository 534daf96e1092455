#include "jit/machine.hpp"

#include "jit/checked.hpp"
#include "jit/setup.hpp"
#include "jit/wide_masks.hpp"

#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Pass.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include <cstdlib>

namespace cuberef::jit {
namespace {

/// The code is already vectorised and mostly optimised, so LLVM only cleans up after the generator.
constexpr const char* pipeline =
    "function(sroa,early-cse<memssa>,simplifycfg,loop-mssa(loop-rotate,licm),early-cse,adce)";

/// What CUBEREF_CPU may name, with the features that the host then needs.
constexpr std::array<std::pair<std::string_view, const char*>, 3> older_cpus{
    {{"x86-64", "+sse2"}, {"x86-64-v2", "+sse4.2,+popcnt"}, {"x86-64-v3", "+avx2,+fma,+f16c,+bmi2,+lzcnt"}}};

/// Passes of LLVM's code generator that cost compile time and make these kernels no faster. Two do harm.
/// Sinking would move a chain of sums below every access that branches, and so keep all the loaded values
/// alive. The schedulers take quadratic time or worse in a long block.
constexpr std::array<std::string_view, 25> unwanted_passes{"Machine code sinking",
                                                           "Machine Instruction Scheduler",
                                                           "Post RA top-down list latency scheduler",
                                                           "Merge contiguous icmps into a memcmp",
                                                           "Expand memcmp() to load/stores",
                                                           "Replace intrinsics with calls to vector library",
                                                           "Partially inline calls to library functions",
                                                           "Canonicalize Freeze Instructions in Loops",
                                                           "Constant Hoisting",
                                                           "Early Tail Duplication",
                                                           "Tail Duplication",
                                                           "Early If-Conversion",
                                                           "Machine InstCombiner",
                                                           "Live Range Shrink",
                                                           "PostRA Machine Sink",
                                                           "Shrink Wrapping analysis",
                                                           "Machine Late Instructions Cleanup Pass",
                                                           "Machine Copy Propagation Pass",
                                                           "X86 Partial Reduction",
                                                           "X86 cmov Conversion",
                                                           "X86 LEA Optimize",
                                                           "X86 Avoid Store Forwarding Blocks",
                                                           "X86 Execution Dependency Fix",
                                                           "X86 Domain Reassignment Pass",
                                                           "X86 Fixup Vector Constants"};

/// Leaves those out. Their own switches are global to the process.
class TrimmedPasses final : public llvm::legacy::PassManager {
public:
    explicit TrimmedPasses(const llvm::Module& module)
        : is_long_(module.begin()->getInstructionCount() > most_instructions) {}

    void add(llvm::Pass* pass) override {
        std::unique_ptr<llvm::Pass> owned(pass);
        const std::string_view name = pass->getPassName();
        if (!llvm::is_contained(unwanted_passes, name) && !(is_long_ && name == "Loop Strength Reduction"))
            PassManager::add(owned.release());
    }

private:
    /// Past this, strength reduction takes longer than all the rest.
    static constexpr unsigned most_instructions = 3000;
    bool is_long_;
};

std::string chosen_level() {
    const char* level = std::getenv("CUBEREF_CPU");
    return level != nullptr ? level : "";
}

/// Asked once, since a virtual machine takes long over each question about its CPU.
const llvm::orc::JITTargetMachineBuilder& host_description() {
    static const auto host = checked(llvm::orc::JITTargetMachineBuilder::detectHost());
    return host;
}

std::unique_ptr<llvm::TargetMachine> host_machine(const std::string& cpu) {
    set_up_llvm();
    llvm::orc::JITTargetMachineBuilder builder = host_description();
    builder.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
    builder.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
    std::unique_ptr<llvm::TargetMachine> host = checked(builder.createTargetMachine());
    if (cpu.empty()) return host;
    const auto* level = llvm::find_if(older_cpus, [&](const auto& known) { return known.first == cpu; });
    if (!host->getTargetTriple().isX86() || level == older_cpus.end() ||
        !host->getMCSubtargetInfo()->checkFeatures(level->second))
        throw InputError(std::string("error: CUBEREF_CPU must be x86-64, x86-64-v2 or x86-64-v3, and one "
                                     "that this CPU can run, not ") +
                         cpu);
    return checked(builder.setCPU(cpu).setFeatures("").createTargetMachine());
}

} // namespace

const Machine& Machine::of_this_thread() {
    thread_local std::unique_ptr<Machine> kept;
    if (const std::string level = chosen_level(); !kept || kept->level_ != level)
        kept = std::make_unique<Machine>(level);
    return *kept;
}

Machine::Machine(std::string level) : level_(std::move(level)), machine_(host_machine(level_)) {
    if (machine_->getTargetTriple().isX86()) {
        target_.avx2 = machine_->getMCSubtargetInfo()->checkFeatures("+avx2");
        target_.avx512 =
            machine_->getMCSubtargetInfo()->checkFeatures("+avx512f,+avx512bw,+avx512dq,+avx512vl");
    }
    target_.converts_halves = machine_->getTargetTriple().isAArch64() ||
                              (target_.avx2 && machine_->getMCSubtargetInfo()->checkFeatures("+f16c"));
    if (target_.avx2) target_.lanes = target_.avx512 ? 16 : 8;
    if (target_.avx512 || machine_->getTargetTriple().isAArch64()) target_.registers = 32;
}

Machine::~Machine() = default;

std::string Machine::identity() {
    return LLVM_VERSION_STRING " " + host_description().getTargetTriple().str() + ' ' +
           host_description().getCPU() + ' ' + host_description().getFeatures().getString() + ' ' +
           chosen_level();
}

std::unique_ptr<llvm::Module> Machine::new_module(llvm::LLVMContext& context) const {
    throw_errors_of(context);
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
    if (target_.avx2 && !target_.avx512) widen_masks(*module.begin(), target_.lanes);
}

std::string Machine::emit(llvm::Module& module, bool assembly) const {
    llvm::SmallVector<char, 0> output;
    llvm::raw_svector_ostream stream(output);
    TrimmedPasses passes(module);
    const auto kind = assembly ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile;
    if (machine_->addPassesToEmitFile(passes, stream, nullptr, kind))
        throw LaunchError("error: LLVM cannot generate code for this CPU");
    passes.run(module);
    return {output.begin(), output.end()};
}

} // namespace cuberef::jit
