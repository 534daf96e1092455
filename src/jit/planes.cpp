#include "jit/gang.hpp"

namespace cuberef::jit {
namespace {

/// The units of a plane that exist, which the gang always holds together.
u32 plane_units(const Gang& gang) {
    return std::min(gang.cube.specialisation().plane, gang.units());
}

/// The parts that hold the plane, or planes, of `part`.
auto parts_with(const Gang& gang, u32 part) {
    const u32 count = std::max(1U, plane_units(gang) / gang.width);
    return llvm::seq(part / count * count, part / count * count + count);
}

llvm::Value* plane_mask(Gang& gang, const ir::Op& op, u32 part) {
    Code& code = gang.code;
    const u32 plane = plane_units(gang);
    llvm::Value* bits = code.getInt64(0);
    for (const u32 source : parts_with(gang, part)) {
        llvm::Value* passed = code.bits_of(code.both(gang.mask[source], gang.vector(op.operands[0], source)));
        bits = code.CreateOr(
            code.CreateShl(code.CreateZExt(passed, code.getInt64Ty()), source * gang.width % plane), bits);
    }
    if (plane >= gang.width) return bits;
    llvm::Value* starts =
        Code::lane_constants(code.getInt64Ty(), gang.width, [&](u32 unit) { return unit / plane * plane; });
    return code.CreateAnd(code.CreateLShr(code.CreateVectorSplat(gang.width, bits), starts),
                          (u64{1} << plane) - 1);
}

llvm::Value* shuffle(Gang& gang, const ir::Op& op, u32 part) {
    Code& code = gang.code;
    const u32 plane = gang.cube.specialisation().plane;
    LlvmValues sources;
    for (const u32 source : parts_with(gang, part)) {
        llvm::Value* value = gang.vector(op.operands[0], source);
        sources.push_back(code.where(gang.mask[source], value, Code::zero_like(value)));
    }
    // Counted from the first of those parts.
    llvm::Value* from = code.CreateOr(
        code.CreateAnd(gang.vector(op.operands[1], part), plane - 1),
        Code::lane_constants(code.getInt32Ty(), gang.width, [&](u32 unit) { return unit / plane * plane; }));
    if (auto* known = llvm::dyn_cast<llvm::Constant>(from)) {
        return code.shuffle(code.concatenate(sources), gang.width, [&](u32 unit) {
            const u64 source = known->getAggregateElement(unit)->getUniqueInteger().getZExtValue();
            return source < sources.size() * gang.width ? static_cast<int>(source) : -1;
        });
    }
    llvm::Value* result = Code::zero_like(sources[0]);
    llvm::Value* from_part = code.CreateUDiv(from, Code::like(from, gang.width));
    for (std::size_t i = 0; i < sources.size(); ++i)
        result = code.CreateSelect(code.CreateICmpEQ(from_part, Code::like(from, i)),
                                   code.permute(sources[i], from), result);
    return result;
}

} // namespace

void emit_plane_op(Gang& gang, const ir::Op& op) {
    LlvmValues held;
    for (const u32 part : gang.leaders(op.result())) {
        llvm::Value* value =
            op.code == ir::Opcode::PlaneMask ? plane_mask(gang, op, part) : shuffle(gang, op, part);
        const bool first_unit_only = gang.is_scalar(op.result()) && value->getType()->isVectorTy();
        held.push_back(first_unit_only ? gang.code.CreateExtractElement(value, u64{0}) : value);
    }
    gang.define(op.result(), held);
}

} // namespace cuberef::jit
