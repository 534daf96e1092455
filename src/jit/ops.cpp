#include "jit/arithmetic.hpp"
#include "jit/gang.hpp"
#include "passes/native_halves.hpp"

namespace cuberef::jit {
namespace {

using ir::Opcode;

/// Whether the shape alone says what the value is in each unit.
bool is_known_outright(const passes::Shape& shape, Scalar type) {
    return shape.opaque == 0 && shape.known_bits >= bit_width(type);
}

llvm::Value* from_shape(Gang& gang, const passes::Shape& shape, Scalar type) {
    Code& code = gang.code;
    llvm::Value* value = code.constant(ir::constant(type, shape.residue));
    llvm::Value* unit = code.CreateZExt(gang.first_unit, value->getType());
    for (unsigned bit = 0; bit < passes::unit_bits; ++bit)
        if (shape.step[bit] != 0 && (1U << bit) >= gang.units())
            value = code.CreateAdd(value, code.CreateMul(code.CreateAnd(code.CreateLShr(unit, bit), 1),
                                                         Code::like(value, shape.step[bit])));
    return value;
}

Biased arithmetic_for_part(Gang& gang, const ir::Op& op, u32 part) {
    const ir::Value result = op.result();
    const ir::Value last = op.operands.back();
    const bool scalar = gang.is_scalar(result);
    if (is_integer(result.scalar()) && is_integer(last.scalar()) &&
        scalar == gang.is_scalar(op.operands[0])) {
        Biased first = gang.biased(op.operands[0], part);
        if (op.code == Opcode::Cast && size_of(result.scalar()) == size_of(last.scalar())) return first;
        if (op.code == Opcode::Add && last.is_constant) {
            first.bias = ir::sign_extend(last.scalar(), first.bias + last.bits());
            return first;
        }
    }
    LlvmValues operands;
    for (const ir::Value operand : op.operands) {
        const bool chooses_whole = op.code == Opcode::Select && operands.empty() && gang.is_scalar(operand);
        operands.push_back(scalar || chooses_whole ? gang.scalar(operand, part) : gang.vector(operand, part));
    }
    if (passes::converts_half(op)) return {emit_half_conversion(gang.code, operands[0])};
    if (!is_arithmetic(op.code)) return {emit_library_call(gang.code, op.code, operands)};
    return {emit_arithmetic(gang.code, as_arithmetic(op.code), last.scalar(), result.scalar(), operands)};
}

void emit_pure(Gang& gang, const ir::Op& op) {
    const ir::Value result = op.result();
    const passes::Shape shape = gang.shape(result);
    // Such a value is often a constant here. It is also the only kind that can be affine although an operand
    // is not, and that operand's first unit may hold anything.
    const bool from_vectors =
        !llvm::all_of(op.operands, [&](ir::Value operand) { return gang.is_scalar(operand); });
    if (is_known_outright(shape, result.scalar()) && (from_vectors || shape.dependence() < gang.units()))
        return gang.define(result, {from_shape(gang, shape, result.scalar())});
    llvm::SmallVector<Biased, 4> held;
    for (const u32 part : gang.leaders(result))
        held.push_back(arithmetic_for_part(gang, op, part));
    gang.define(result, std::move(held));
}

} // namespace

void emit_op(Gang& gang, const ir::Op& op) {
    Code& code = gang.code;
    gang.cube.note_emitted(gang.parts);
    if (op.code == Opcode::Builtin) {
        gang.define(op.result(), {op.builtin() == ir::Builtin::UnitPos ? gang.first_unit
                                                                       : gang.cube.builtin(op.builtin())});
    } else if (op.code == Opcode::Length) {
        llvm::Value* length =
            code.CreateUDiv(gang.cube.array(op.target).bytes, code.getInt64(op.type.bytes()));
        gang.define(op.result(), {code.CreateTrunc(length, code.type_of(op.result().scalar()))});
    } else if (is_pure(op.code)) {
        emit_pure(gang, op);
    } else if (is_load(op.code)) {
        emit_load(gang, op);
    } else if (is_store(op.code)) {
        emit_store(gang, op);
    } else if (is_atomic(op.code)) {
        emit_atomic(gang, op);
    } else if (is_plane_op(op.code)) {
        emit_plane_op(gang, op);
    } else if (op.code == Opcode::If) {
        emit_branch(gang, op);
    } else if (op.code == Opcode::Loop) {
        emit_loop(gang, op);
    }
    // What is left is SyncPlane, which lockstep already satisfies.
}

} // namespace cuberef::jit
