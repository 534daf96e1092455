#include "jit/jit.hpp"

#include "jit/codegen.hpp"
#include "jit/loader.hpp"
#include "jit/machine.hpp"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

namespace cuberef::jit {
namespace {

/// A kernel as optimised LLVM IR.
struct Compilation {
    Compilation(const passes::Lowered& source, bool readable)
        : lowered(passes::with_whole_rows(source, machine.target().lanes)),
          schedule(lowered, machine.target()), module(machine.new_module(context)) {
        context.setDiscardValueNames(!readable);
        generate(*module, schedule, machine.target());
        machine.optimise(*module);
    }

    Machine machine;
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

std::unique_ptr<engine::Executable> compile(const passes::Lowered& lowered) {
    const Compilation compilation(lowered, false);
    return load(compilation.machine.emit(*compilation.module, false), compilation.schedule.scratch_bytes);
}

std::string llvm_listing(const passes::Lowered& lowered) {
    std::string text;
    llvm::raw_string_ostream(text) << *Compilation(lowered, true).module;
    return text;
}

std::string assembly_listing(const passes::Lowered& lowered) {
    const Compilation compilation(lowered, true);
    const llvm::SmallVector<char, 0> text = compilation.machine.emit(*compilation.module, true);
    return {text.begin(), text.end()};
}

} // namespace cuberef::jit
