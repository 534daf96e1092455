#include "jit/tallies.hpp"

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

/// The operand with which the atomic changes nothing.
u64 neutral(const ir::Op& atomic) {
    const Scalar type = atomic.type.scalar;
    const u64 largest = ir::value_mask(type) >> (is_signed(type) ? 1 : 0);
    if (atomic.code == Opcode::AtomicMin) return largest;
    if (atomic.code == Opcode::AtomicMax) return ~largest;
    return atomic.code == Opcode::AtomicAnd ? ~u64{0} : 0;
}

/// Calls `visit` with the address of each vector of the tally, its first cell's number, and a neutral vector.
void for_each_vector(Cube& cube, const Tally& tally,
                     llvm::function_ref<void(llvm::Value*, llvm::Value*, llvm::Value*)> visit) {
    Code& code = cube.code;
    const Type type = tally.atomic->type;
    llvm::Type* cell = code.type_of(type.scalar);
    llvm::Value* unchanged =
        Code::lane_constants(cell, tally_block / type.bytes(), [&](u32) { return neutral(*tally.atomic); });
    const u64 cells = cube.kernel().memories[tally.atomic->target].bytes() / type.bytes();
    code.count(code.getInt64(0), code.getInt64(cells), Code::lanes_of(unchanged), [&](llvm::Value* first) {
        visit(code.CreateGEP(cell, cube.slot_address(tally.slot), first), first, unchanged);
    });
}

} // namespace

void update_atomically(Code& code, const ir::Op& atomic, llvm::Value* cell, llvm::Value* operand) {
    code.CreateAtomicRMW(shared_update(atomic.code, is_signed(atomic.type.scalar)), cell, operand,
                         llvm::Align(atomic.type.bytes()), llvm::AtomicOrdering::Monotonic);
}

void start_tallies(Cube& cube) {
    for (const auto& [memory, tally] : cube.schedule.tallies)
        for_each_vector(cube, tally, [&](llvm::Value* address, llvm::Value*, llvm::Value* unchanged) {
            cube.code.CreateAlignedStore(unchanged, address, llvm::Align(tally_block));
        });
}

void commit_tallies(Cube& cube) {
    Code& code = cube.code;
    for (const auto& entry : cube.schedule.tallies) {
        ir::Op total{.code = entry.second.atomic->code, .type = entry.second.atomic->type};
        if (total.code == Opcode::AtomicSub) total.code = Opcode::AtomicAdd;
        llvm::Type* cell = code.type_of(total.type.scalar);
        for_each_vector(
            cube, entry.second, [&](llvm::Value* address, llvm::Value* first, llvm::Value* unchanged) {
                llvm::Value* cells =
                    code.CreateAlignedLoad(unchanged->getType(), address, llvm::Align(tally_block));
                code.for_each_set_bit(
                    code.bits_of(code.CreateICmpNE(cells, unchanged)), [&](llvm::Value* lane) {
                        update_atomically(
                            code, total,
                            code.CreateGEP(cell, cube.array(entry.first).buffer, code.CreateAdd(first, lane)),
                            code.CreateLoad(cell, code.CreateGEP(cell, address, lane)));
                    });
            });
    }
}

} // namespace cuberef::jit
