#pragma once

#include "jit/target.hpp"

#include <memory>
#include <string>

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
    /// Kept, since setting one up takes as long as compiling a small kernel.
    static const Machine& of_this_thread();
    explicit Machine(std::string level);
    ~Machine();

    /// Differs wherever the code would: by LLVM's version and by the CPU.
    static std::string identity();

    const Target& target() const { return target_; }
    std::unique_ptr<llvm::Module> new_module(llvm::LLVMContext& context) const;
    void optimise(llvm::Module& module) const;
    /// An object file, or assembly text.
    std::string emit(llvm::Module& module, bool assembly) const;

private:
    std::string level_;
    std::unique_ptr<llvm::TargetMachine> machine_;
    Target target_;
};

} // namespace cuberef::jit
