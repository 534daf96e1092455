#pragma once

namespace llvm {
class LLVMContext;
}

/// Left to itself, LLVM prints an error and ends the process. These make it throw.
namespace cuberef::jit {

/// Readies this CPU's code generator. Any thread may call it, any number of times.
void set_up_llvm();
/// It also silences the context's warnings.
void throw_errors_of(llvm::LLVMContext& context);

} // namespace cuberef::jit
