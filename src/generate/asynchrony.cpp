// A new shared array is filled in one phase of a new barrier, and only read after that phase.
#include "ir/asynchrony.hpp"
#include "generate/contents.hpp"
#include "generate/generator.hpp"

namespace cuberef::generate {

using enum Flavour;
using enum Opcode;
using enum ir::Builtin;

/// Gives the token, if the op has one.
Value Generator::async(Opcode code, u32 barrier, ir::Values operands, Type type) {
    if (ir::takes_barrier(code)) operands.insert(operands.begin(), number(0));
    const ir::Values results =
        build_.append({.code = code, .type = type, .target = barrier, .operands = std::move(operands)});
    return results.empty() ? Value{} : results.front();
}

/// `copy` is one of the bulk copies, or `Store`.
void Generator::start_filling(const Array& tile, u32 barrier, Opcode copy) {
    if (copy == Store) {
        const Term published = leaf(tile.type, Varying);
        return store(tile, permuted_unit().index, published);
    }
    const u32 count = buffer_length() * tile.type.lanes;
    const Array source = add_input(tile.type, any_contents(choose_, tile.type.scalar, count));
    const Term first = builtin(CubePos, Scalar::U32) * tile.length;
    const bool is_whole = copy == MemcpyAsyncCooperative || copy == MemcpyAsyncTx;
    const Term at = is_whole ? number(0) : permuted_unit().index;
    ir::Values operands{number(source.memory), first + at, number(tile.memory), at,
                        number(is_whole ? tile.length : 1)};
    if (copy == CopyAsync) operands.push_back(choose_.one_in(2) ? few(Varying, 1) : number(1));
    const auto issue = [&] { async(copy, copy == CopyAsync ? 0 : barrier, operands, tile.type); };
    if (copy != MemcpyAsyncTx) {
        issue();
        if (copy == CopyAsync) async(CommitCopyAsync, barrier);
        return;
    }
    only_if(equal(builtin(UnitPos), 0), Flow::Divergent, [&] {
        const Term bytes = number(tile.length * tile.type.bytes());
        if (choose_.one_in(2)) {
            async(BarrierArriveTx, barrier, {number(1), bytes});
        } else {
            async(BarrierExpectTx, barrier, {bytes});
            async(BarrierArrive, barrier);
        }
        issue();
    });
}

void Generator::barrier_exchange() {
    const Opcode copy = choose_.among({Store, MemcpyAsync, MemcpyAsyncCooperative, MemcpyAsyncTx, CopyAsync});
    Type type = any_type();
    if (copy == MemcpyAsyncTx || copy == CopyAsync)
        type = {Scalar::U32, copy == CopyAsync ? 1U << choose_.below(3) : 4};
    const u32 size = geometry_.cube_size();
    if (!scope_.has(BarrierInit) || !scope_.has(copy) || flow() != Flow::Cube || !scope_.has(SyncCube) ||
        nesting_.loops > 0 || !has_room_for(type, size + 128))
        return let(false);
    const Array tile = add_array(ir::Space::Shared, type, size);
    const u32 barrier = ir::add_barriers(build_, "", ir::Space::Shared, 1);
    only_if(equal(builtin(UnitPos), choose_.below(size)), Flow::Divergent,
            [&] { async(BarrierInit, barrier, {number(size + (copy == MemcpyAsyncTx ? 1 : 0))}); });
    if (copy == MemcpyAsyncTx) async(SyncAsyncProxyShared, 0);
    sync();
    start_filling(tile, barrier, copy);
    if (choose_.one_in(3)) {
        async(BarrierArriveAndWait, barrier);
    } else {
        const Value token = async(BarrierArrive, barrier);
        choose_.one_in(2) ? async(BarrierWait, barrier, {token})
                          : async(BarrierWaitParity, barrier, {number(0)});
    }
    name(load(tile, choose_.one_in(2) ? permuted_unit().index : index(size, any_flavour(), 1)));
}

} // namespace cuberef::generate
