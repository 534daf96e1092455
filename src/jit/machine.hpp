#pragma once

#include "jit/target.hpp"

#include <llvm/ADT/SmallVector.h>

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace cuberef::jit {

/// LLVM's optimiser and code generator for this CPU. One serves one thread at a time.
///
/// The environment variable CUBEREF_CPU names an older level of x86-64 to compile for.
class Machine {
public:
    Machine();
    ~Machine();

    const Target& target() const { return target_; }
    std::unique_ptr<llvm::Module> new_module(llvm::LLVMContext& context) const;
    void optimise(llvm::Module& module) const;
    /// An object file, or assembly text.
    llvm::SmallVector<char, 0> emit(llvm::Module& module, bool assembly) const;

private:
    std::unique_ptr<llvm::TargetMachine> machine_;
    Target target_;
};

} // namespace cuberef::jit
