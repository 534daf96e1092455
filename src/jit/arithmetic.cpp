#include "jit/arithmetic.hpp"

#include "ir/float_format.hpp"
#include "jit/symbols.hpp"

#include <llvm/IR/IntrinsicsX86.h>

namespace cuberef::jit {
namespace {

using ir::Arithmetic;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

Value* is_nan(Code& code, Value* a) {
    return code.CreateFCmpUNO(a, a);
}

Value* as_bits(Code& code, Value* a) {
    return code.CreateBitCast(a, Code::shaped_like(a, code.getIntNTy(a->getType()->getScalarSizeInBits())));
}

bool is_ordinary_constant(Value* a) {
    auto* known = llvm::dyn_cast<llvm::Constant>(a);
    return known != nullptr && known->isFiniteNonZeroFP();
}

/// AVX-512's own minimum and maximum are ours, except that a signalling NaN wins. They also make it quiet.
Value* ranged(Code& code, bool largest, Value* a, Value* b) {
    const auto range = [&](Value* x, Value* y) {
        constexpr u32 sign_of_the_chosen = 4;
        constexpr u32 current_rounding = 4;
        return code.CreateIntrinsic(x->getType(), Intrinsic::x86_avx512_mask_range_ps_512,
                                    {x, y, code.getInt32(sign_of_the_chosen | (largest ? 1 : 0)),
                                     Code::zero_like(x), code.getInt16(0xFFFF),
                                     code.getInt32(current_rounding)});
    };
    const auto quiet = [&](Value* x) -> Value* {
        const auto* known = llvm::dyn_cast<llvm::Constant>(x);
        const auto* call = llvm::dyn_cast<llvm::CallInst>(x);
        if (known != nullptr
                ? known->isNullValue() || known->isFiniteNonZeroFP()
                : call != nullptr && call->getIntrinsicID() == Intrinsic::x86_avx512_mask_range_ps_512)
            return x;
        return range(x, x);
    };
    Value* first = quiet(a);
    return range(first, quiet(b));
}

/// A NaN loses to a number, and -0 is below +0.
Value* float_extreme(Code& code, bool largest, Value* a, Value* b) {
    if (code.target().avx512 && a->getType() == Code::vector_of(code.getFloatTy(), 16) &&
        !is_ordinary_constant(b))
        return ranged(code, largest, a, b);
    Value* chosen = code.CreateSelect(largest ? code.CreateFCmpOGT(a, b) : code.CreateFCmpOLT(a, b), a, b);
    if (is_ordinary_constant(b)) return chosen;
    Value* tie = code.CreateBinOp(largest ? llvm::Instruction::And : llvm::Instruction::Or, as_bits(code, a),
                                  as_bits(code, b));
    chosen = code.CreateSelect(code.CreateFCmpOEQ(a, b), code.CreateBitCast(tie, a->getType()), chosen);
    return code.CreateSelect(is_nan(code, b), a, chosen);
}

Value* extreme(Code& code, bool largest, Scalar type, Value* a, Value* b) {
    if (is_float(type)) return float_extreme(code, largest, a, b);
    if (is_signed(type)) return code.CreateBinaryIntrinsic(largest ? Intrinsic::smax : Intrinsic::smin, a, b);
    return code.CreateBinaryIntrinsic(largest ? Intrinsic::umax : Intrinsic::umin, a, b);
}

/// A zero divisor gives all ones, and MIN / -1 wraps. Neither may reach the hardware.
Value* divide(Code& code, bool remainder, Scalar type, Value* a, Value* b) {
    const bool sign = is_signed(type);
    Value* by_zero = code.CreateIsNull(b);
    Value* unsafe = by_zero;
    if (sign) unsafe = code.CreateOr(unsafe, code.CreateICmpEQ(b, Code::like(b, ~u64{0})));
    Value* divisor = code.CreateSelect(unsafe, Code::like(b, 1), b);

    Value* whole = nullptr;
    if (a->getType()->isVectorTy() && size_of(type) == 4 && !llvm::isa<llvm::Constant>(b)) {
        // CPUs have no vector integer division, and f64 is exact enough for 32 bits.
        llvm::Type* wide = Code::shaped_like(a, code.getDoubleTy());
        const auto widen = sign ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP;
        Value* ratio =
            code.CreateFDiv(code.CreateCast(widen, a, wide), code.CreateCast(widen, divisor, wide));
        whole = sign ? code.CreateFPToSI(ratio, a->getType()) : code.CreateFPToUI(ratio, a->getType());
    } else {
        whole = sign ? code.CreateSDiv(a, divisor) : code.CreateUDiv(a, divisor);
    }
    if (sign) whole = code.CreateSelect(unsafe, code.CreateNeg(a), whole);
    return code.CreateSelect(by_zero, Code::like(a, ~u64{0}),
                             remainder ? code.CreateSub(a, code.CreateMul(whole, b)) : whole);
}

/// Even and odd lanes apart, as CPUs multiply them. LLVM finds this form only some of the time.
Value* multiply_high_words(Code& code, bool sign, Value* a, Value* b) {
    const u32 lanes = Code::lanes_of(a);
    llvm::Type* pairs = Code::vector_of(code.getInt64Ty(), lanes / 2);
    const auto words = [&](Value* vector, bool odd) {
        Value* high = code.CreateShl(code.CreateBitCast(vector, pairs), odd ? 0 : 32);
        return sign ? code.CreateAShr(high, 32) : code.CreateLShr(high, 32);
    };
    LlvmValues products;
    for (const bool odd : {false, true})
        products.push_back(code.CreateBitCast(code.CreateMul(words(a, odd), words(b, odd)), a->getType()));
    return code.shuffle(code.concatenate(products), lanes,
                        [&](u32 lane) { return static_cast<int>(lane % 2 * lanes + (lane | 1)); });
}

Value* multiply_high(Code& code, Scalar type, Value* a, Value* b) {
    if (a->getType()->isVectorTy() && size_of(type) == 4)
        return multiply_high_words(code, is_signed(type), a, b);
    llvm::Type* wide = Code::shaped_like(a, code.getIntNTy(2 * bit_width(type)));
    Value* product = code.CreateMul(code.CreateIntCast(a, wide, is_signed(type)),
                                    code.CreateIntCast(b, wide, is_signed(type)));
    return code.CreateTrunc(code.CreateLShr(product, bit_width(type)), a->getType());
}

Value* shift(Code& code, bool left, Scalar type, Value* a, Value* count) {
    Value* last = Code::like(count, bit_width(type) - 1);
    if (!left && is_signed(type))
        return code.CreateAShr(a, code.CreateBinaryIntrinsic(Intrinsic::umin, count, last));
    Value* shifted = left ? code.CreateShl(a, count) : code.CreateLShr(a, count);
    return code.where(code.CreateICmpULE(count, last), shifted, Code::zero_like(a));
}

/// Saturates, and NaN gives 0. LLVM's own saturating conversion goes lane by lane.
Value* float_to_integer(Code& code, Value* a, Scalar to) {
    llvm::Type* type = Code::shaped_like(a, code.type_of(to));
    const bool sign = is_signed(to);
    const double past_largest = std::ldexp(1.0, static_cast<int>(bit_width(to)) - (sign ? 1 : 0));
    Value* least = llvm::ConstantFP::get(a->getType(), sign ? -past_largest : 0.0);
    Value* raised = code.CreateSelect(code.CreateFCmpOGT(a, least), a, least);
    Value* whole = sign ? code.CreateFPToSI(raised, type) : code.CreateFPToUI(raised, type);
    whole = code.CreateSelect(code.CreateFCmpOGE(a, llvm::ConstantFP::get(a->getType(), past_largest)),
                              Code::like(whole, ir::value_mask(to) >> (sign ? 1 : 0)), whole);
    return sign ? code.CreateSelect(is_nan(code, a), Code::zero_like(whole), whole) : whole;
}

Value* cast(Code& code, Value* a, Scalar from, Scalar to) {
    llvm::Type* type = Code::shaped_like(a, code.type_of(to));
    if (to == Scalar::Bool)
        return is_float(from) ? code.CreateFCmpUNE(a, Code::zero_like(a)) : code.CreateIsNotNull(a);
    if (is_float(from)) return is_float(to) ? code.CreateFPCast(a, type) : float_to_integer(code, a, to);
    if (!is_float(to)) return code.CreateIntCast(a, type, is_signed(from));
    return is_signed(from) ? code.CreateSIToFP(a, type) : code.CreateUIToFP(a, type);
}

Value* compare(Code& code, Scalar type, Value* a, Value* b, llvm::CmpInst::Predicate floats,
               llvm::CmpInst::Predicate integers) {
    if (is_float(type)) return code.CreateFCmp(floats, a, b);
    return code.CreateICmp(is_signed(type) && !llvm::ICmpInst::isEquality(integers)
                               ? llvm::ICmpInst::getSignedPredicate(integers)
                               : integers,
                           a, b);
}

Value* canonical(Code& code, Scalar type, Value* a) {
    Value* bits = as_bits(code, a);
    return code.CreateBitCast(
        code.CreateSelect(is_nan(code, a), Code::like(bits, ir::float_format(type).canonical_nan()), bits),
        a->getType());
}

} // namespace

Value* emit_arithmetic(Code& code, Arithmetic op, Scalar operand, Scalar result, llvm::ArrayRef<Value*> x) {
    using Cmp = llvm::CmpInst;
    Value* a = x.front();
    Value* b = x.back();
    const bool floats = is_float(operand);
    const auto as_count = [&](Value* count) {
        return code.CreateZExtOrTrunc(count, Code::shaped_like(a, code.getInt32Ty()));
    };
    switch (op) {
    case Arithmetic::Add: return floats ? code.CreateFAdd(a, b) : code.CreateAdd(a, b);
    case Arithmetic::Sub: return floats ? code.CreateFSub(a, b) : code.CreateSub(a, b);
    case Arithmetic::Mul: return floats ? code.CreateFMul(a, b) : code.CreateMul(a, b);
    case Arithmetic::Div: return floats ? code.CreateFDiv(a, b) : divide(code, false, operand, a, b);
    case Arithmetic::Rem: return divide(code, true, operand, a, b);
    case Arithmetic::Neg: return floats ? code.CreateFNeg(a) : code.CreateNeg(a);
    case Arithmetic::Abs:
        if (floats) return code.CreateUnaryIntrinsic(Intrinsic::fabs, a);
        return is_signed(operand) ? code.CreateBinaryIntrinsic(Intrinsic::abs, a, code.getFalse()) : a;
    case Arithmetic::Min: return extreme(code, false, operand, a, b);
    case Arithmetic::Max: return extreme(code, true, operand, a, b);
    case Arithmetic::MulHi: return multiply_high(code, operand, a, b);
    case Arithmetic::Fma: return code.CreateIntrinsic(a->getType(), Intrinsic::fma, x);
    case Arithmetic::Sqrt: return code.CreateUnaryIntrinsic(Intrinsic::sqrt, a);
    case Arithmetic::Round: return code.CreateUnaryIntrinsic(Intrinsic::nearbyint, a);
    case Arithmetic::Floor: return code.CreateUnaryIntrinsic(Intrinsic::floor, a);
    case Arithmetic::Ceil: return code.CreateUnaryIntrinsic(Intrinsic::ceil, a);
    case Arithmetic::Trunc: return code.CreateUnaryIntrinsic(Intrinsic::trunc, a);
    case Arithmetic::Canonical: return canonical(code, operand, a);
    case Arithmetic::And: return code.CreateAnd(a, b);
    case Arithmetic::Or: return code.CreateOr(a, b);
    case Arithmetic::Xor: return code.CreateXor(a, b);
    case Arithmetic::Not: return code.CreateNot(a);
    case Arithmetic::Shl: return shift(code, true, operand, a, b);
    case Arithmetic::Shr: return shift(code, false, operand, a, b);
    case Arithmetic::CountOnes: return as_count(code.CreateUnaryIntrinsic(Intrinsic::ctpop, a));
    case Arithmetic::LeadingZeros:
        return as_count(code.CreateBinaryIntrinsic(Intrinsic::ctlz, a, code.getFalse()));
    case Arithmetic::Eq: return compare(code, operand, a, b, Cmp::FCMP_OEQ, Cmp::ICMP_EQ);
    case Arithmetic::Ne: return compare(code, operand, a, b, Cmp::FCMP_UNE, Cmp::ICMP_NE);
    case Arithmetic::Lt: return compare(code, operand, a, b, Cmp::FCMP_OLT, Cmp::ICMP_ULT);
    case Arithmetic::Le: return compare(code, operand, a, b, Cmp::FCMP_OLE, Cmp::ICMP_ULE);
    case Arithmetic::Select: return code.where(x[0], x[1], x[2]);
    case Arithmetic::Cast: return cast(code, a, operand, result);
    case Arithmetic::Reinterpret: return code.CreateBitCast(a, Code::shaped_like(a, code.type_of(result)));
    }
    llvm_unreachable("the switch is exhaustive");
}

Value* emit_half_conversion(Code& code, Value* a) {
    llvm::Type* half = Code::shaped_like(a, code.getHalfTy());
    llvm::Type* bits = Code::shaped_like(a, code.getInt16Ty());
    if (a->getType()->isIntOrIntVectorTy())
        return code.CreateFPExt(code.CreateBitCast(code.CreateTrunc(a, bits), half),
                                Code::shaped_like(a, code.getFloatTy()));
    Value* rounded = code.CreateBitCast(code.CreateFPTrunc(a, half), bits);
    rounded = code.CreateSelect(is_nan(code, a),
                                Code::like(rounded, ir::float_format(Scalar::F16).canonical_nan()), rounded);
    return code.CreateZExt(rounded, Code::shaped_like(a, code.getInt32Ty()));
}

Value* emit_library_call(Code& code, ir::Opcode op, llvm::ArrayRef<Value*> x) {
    llvm::Type* type = x.front()->getType();
    LlvmValues places;
    for (Value* operand : x)
        code.CreateStore(operand, places.emplace_back(code.temporary(type, places.size())));
    llvm::Type* pointer = code.getPtrTy();
    const llvm::FunctionCallee callee = code.function().getParent()->getOrInsertFunction(
        library_symbol(op), code.getVoidTy(), pointer, pointer, pointer, code.getInt64Ty());
    const u64 count = type->isVectorTy() ? Code::lanes_of(x.front()) : 1;
    code.CreateCall(callee, {places.front(), places.back(), places.front(), code.getInt64(count)})
        ->setOnlyAccessesArgMemory();
    return code.CreateLoad(type, places.front());
}

} // namespace cuberef::jit
