#pragma once

#include "jit/code.hpp"

namespace cuberef::jit {

/// The op on scalars, or on vectors of one width. `operand` is the last operand's type.
llvm::Value* emit_arithmetic(Code& code, ir::Arithmetic op, Scalar operand, Scalar result,
                             llvm::ArrayRef<llvm::Value*> x);

/// A library op on f64 scalars or vectors, as a call to `library_symbol`.
llvm::Value* emit_library_call(Code& code, ir::Opcode op, llvm::ArrayRef<llvm::Value*> x);

/// From f32 to the bits of an f16 in a u32, or back.
llvm::Value* emit_half_conversion(Code& code, llvm::Value* a);

} // namespace cuberef::jit
