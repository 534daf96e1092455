#include "jit/jit.hpp"

#include "jit/codegen.hpp"
#include "jit/loader.hpp"
#include "jit/machine.hpp"
#include "passes/native_halves.hpp"
#include "passes/split_loops.hpp"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

namespace cuberef::jit {
namespace {

passes::Lowered tuned(const passes::Lowered& source, const Target& target) {
    passes::Lowered lowered = passes::for_vectors(source, target.lanes);
    passes::split_loops(lowered, target.lanes, target.registers);
    if (target.converts_halves) passes::find_half_conversions(lowered.kernel);
    return lowered;
}

/// A kernel as optimised LLVM IR.
struct Compilation {
    Compilation(const passes::Lowered& source, bool readable)
        : lowered(tuned(source, machine.target())), schedule(lowered, machine.target()),
          module(machine.new_module(context)) {
        context.setDiscardValueNames(!readable);
        generate(*module, schedule, machine.target());
        machine.optimise(*module);
    }

    const Machine& machine = Machine::of_this_thread();
    passes::Lowered lowered;
    Schedule schedule;
    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> module;
};

} // namespace

bool is_built() {
    return true;
}

void require() {}

std::unique_ptr<engine::Executable> compile(const passes::Lowered& lowered, const DeviceOptions& options) {
    const CacheEntry entry(options, lowered, Machine::identity());
    if (const std::optional<Object> cached = entry.read()) return load(*cached);
    const Compilation compilation(lowered, false);
    const Object object{compilation.machine.emit(*compilation.module, false),
                        compilation.schedule.scratch_bytes};
    entry.write(object);
    return load(object);
}

bool is_cached(const passes::Lowered& lowered, const DeviceOptions& options) {
    return CacheEntry(options, lowered, Machine::identity()).read().has_value();
}

std::string llvm_listing(const passes::Lowered& lowered) {
    std::string text;
    llvm::raw_string_ostream(text) << *Compilation(lowered, true).module;
    return text;
}

std::string assembly_listing(const passes::Lowered& lowered) {
    const Compilation compilation(lowered, true);
    return compilation.machine.emit(*compilation.module, true);
}

} // namespace cuberef::jit
