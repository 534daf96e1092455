#include "ir/typing.hpp"
#include "jit/access.hpp"
#include "jit/arithmetic.hpp"
#include "jit/tallies.hpp"

namespace cuberef::jit {
namespace {

using ir::Opcode;

/// What a cell that held `old` holds afterwards.
llvm::Value* updated(Code& code, const ir::Op& op, llvm::Value* old, llvm::ArrayRef<llvm::Value*> operands) {
    const Scalar type = op.type.scalar;
    if (const std::optional<Opcode> combine = atomic_arithmetic(op.code)) {
        llvm::Value* value = emit_arithmetic(code, as_arithmetic(*combine), type, type, {old, operands[0]});
        return is_float(type) ? emit_arithmetic(code, ir::Arithmetic::Canonical, type, type, {value}) : value;
    }
    if (op.code != Opcode::AtomicCompareSwap) return operands[0];
    llvm::Type* bits = code.getIntNTy(bit_width(type));
    return code.CreateSelect(
        code.CreateICmpEQ(code.CreateBitCast(old, bits), code.CreateBitCast(operands[0], bits)), operands[1],
        old);
}

/// Other threads reach only a buffer, and only with the commutative integer ops that need no order.
bool is_contended(const Access& at) {
    const passes::Lowered& lowered = at.gang.cube.schedule.lowered;
    return lowered.kernel.memories[at.op.target].space == ir::Space::Global && !lowered.order.cubes &&
           !at.gang.cube.schedule.tallies.contains(at.op.target);
}

/// One unit's atomic; gives the old value, unless it is contended, when nothing uses that.
llvm::Value* update_cell(const Access& at, llvm::Value* cell, llvm::ArrayRef<llvm::Value*> operands) {
    Code& code = at.code;
    if (is_contended(at) && !operands.empty()) {
        update_atomically(code, at.op, cell, operands[0]);
        return nullptr;
    }
    llvm::Value* old = at.tagged(code.CreateAlignedLoad(at.lane_type, cell, at.alignment));
    if (!operands.empty())
        at.tagged(code.CreateAlignedStore(updated(code, at.op, old, operands), cell, at.alignment));
    return old;
}

/// Goes through the part's units in ascending order; gives the vector of old values.
llvm::Value* update_cells(const Access& at) {
    Code& code = at.code;
    Gang& gang = at.gang;
    llvm::Type* held = code.type_of(ir::widened(at.op.type.scalar));
    llvm::Value* none = llvm::Constant::getNullValue(Code::vector_of(held, gang.width));
    llvm::Value* olds = code.temporary(none->getType(), 0);
    const bool used = gang.cube.schedule.is_used(at.op);
    if (used) code.CreateStore(none, olds);

    at.for_each_unit(!is_contended(at), [&](llvm::Value* unit, llvm::ArrayRef<llvm::Value*> operands) {
        LlvmValues values;
        for (llvm::Value* value : operands.drop_front())
            values.push_back(code.CreateTruncOrBitCast(value, at.lane_type));
        llvm::Value* old = update_cell(at, at.address({operands[0]}), values);
        if (used) code.CreateStore(code.CreateZExtOrBitCast(old, held), code.CreateGEP(held, olds, unit));
    });
    return used ? code.CreateLoad(none->getType(), olds) : none;
}

} // namespace

void emit_atomic(Gang& gang, const ir::Op& op) {
    LlvmValues held;
    for (u32 part = 0; part < gang.parts; ++part) {
        llvm::Value* olds = update_cells(Access(gang, op, part));
        held.push_back(gang.width == 1 ? gang.code.CreateExtractElement(olds, u64{0}) : olds);
    }
    gang.define(op.results, held);
}

} // namespace cuberef::jit
