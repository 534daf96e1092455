#include "jit/access.hpp"
#include "jit/arithmetic.hpp"

namespace cuberef::jit {
namespace {

using ir::Opcode;
using Rmw = llvm::AtomicRMWInst;

Rmw::BinOp shared_update(Opcode code, bool sign) {
    switch (code) {
    case Opcode::AtomicAdd: return Rmw::Add;
    case Opcode::AtomicSub: return Rmw::Sub;
    case Opcode::AtomicMin: return sign ? Rmw::Min : Rmw::UMin;
    case Opcode::AtomicMax: return sign ? Rmw::Max : Rmw::UMax;
    case Opcode::AtomicAnd: return Rmw::And;
    case Opcode::AtomicOr: return Rmw::Or;
    default: return Rmw::Xor;
    }
}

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

/// One unit's atomic; gives the old value.
llvm::Value* update_cell(const Access& at, llvm::Value* cell, llvm::ArrayRef<llvm::Value*> operands) {
    Code& code = at.code;
    const Cube& cube = at.gang.cube;
    // Other threads reach only a buffer, and only with the commutative integer ops that need no order.
    const bool contended =
        cube.kernel().memories[at.op.target].space == ir::Space::Global && !cube.schedule.lowered.order.cubes;
    if (contended && !operands.empty()) {
        return at.tagged(code.CreateAtomicRMW(shared_update(at.op.code, is_signed(at.op.type.scalar)), cell,
                                              operands[0], llvm::Align(at.op.type.bytes()),
                                              llvm::AtomicOrdering::Monotonic));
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
    llvm::Value* none = llvm::Constant::getNullValue(Code::vector_of(at.lane_type, gang.width));
    llvm::Value* olds = code.stack(none->getType());
    code.CreateStore(none, olds);

    const auto unit_of = [&](ir::Value operand) -> std::function<llvm::Value*(llvm::Value*)> {
        if (gang.shape(operand).is_uniform_over(gang.width))
            return [same = gang.scalar(operand, at.part)](llvm::Value*) { return same; };
        llvm::Value* vector = gang.vector(operand, at.part);
        llvm::Value* place = code.stack(vector->getType());
        code.CreateStore(vector, place);
        return [&code, place, type = code.type_of(operand.scalar())](llvm::Value* unit) {
            return code.CreateLoad(type, code.CreateGEP(type, place, unit));
        };
    };
    const auto readers = llvm::to_vector(llvm::map_range(at.op.operands, unit_of));
    code.for_each_set_bit(code.bits_of(at.guarded(gang.mask[at.part])), [&](llvm::Value* unit) {
        LlvmValues operands;
        for (const auto& reader : readers)
            operands.push_back(reader(unit));
        llvm::Value* old = update_cell(at, at.address({operands[0]}), llvm::ArrayRef(operands).drop_front());
        if (gang.cube.schedule.is_used(at.op))
            code.CreateStore(old, code.CreateGEP(at.lane_type, olds, unit));
    });
    return code.CreateLoad(none->getType(), olds);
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
