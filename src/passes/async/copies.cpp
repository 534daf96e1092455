#include "passes/async/copies.hpp"

#include <fmt/core.h>

namespace cuberef::passes::async {
namespace {

/// Unlike a cast, the card's TMA takes ties to even.
Term rounded_to_tf32(Term bits) {
    constexpr u32 kept = 0xFFFFE000;
    const Term nearest = (bits + (bits >> 13 & 1) + 0xFFF) & kept;
    return select((bits & 0x7FFFFFFF) > 0x7F800000, 0x7FFFFFFF & kept, nearest);
}

Term is_aligned(Builder& builder, const BulkCopy& copy, u32 element_bytes, u64 alignment) {
    const auto low = [&](Value count) { return Term(builder, count).cast(Scalar::U32) * element_bytes; };
    const Term source = low(copy.source.index);
    const Term both = source | low(copy.destination.index);
    return equal((both | low(copy.count)) & (alignment - 1), 0);
}

} // namespace

void emit_move(Builder& builder, const Op& copy, const Move& move) {
    const bool rounds = is_tma_copy(copy.code) && copy.code != Opcode::TmaStore &&
                        builder.kernel().memories[move.source.memory].element == Scalar::TF32;
    const auto read = [&] {
        const Term value(builder, builder.load(move.source.memory, move.source.index, move.type));
        return (rounds ? rounded_to_tf32(value) : value).value();
    };
    const Value value = move.readable.is(1)
                            ? read()
                            : branch(Term(builder, move.readable), read, [&] { return move.fill; }).value();
    builder.store(move.destination.memory, move.destination.index, value, move.type);
}

Term emit_bulk_copy(Builder& builder, const Op& copy, const Faults& faults) {
    const BulkCopy parts = bulk_copy_of(copy);
    const u32 size = copy.type.bytes();
    if (copy.code == Opcode::MemcpyAsyncTx)
        faults.require(
            is_aligned(builder, parts, size, 16),
            "`memcpy_async_tx` needs a source, destination and size that are multiples of 16 bytes");
    if (const u64 bytes = parts.count.bits() * size; copy.code == Opcode::CopyAsync)
        faults.require(
            is_aligned(builder, parts, size, bytes),
            fmt::format("`copy_async` of {0} bytes needs a source and destination aligned to {0}", bytes));

    Scalar index = Scalar::U32;
    for (const Value value : {parts.source.index, parts.destination.index, parts.count, parts.available})
        if (value.type == Scalar::U64) index = Scalar::U64;
    const auto number = [&](Value value) { return Term(builder, value).cast(index); };
    const bool cooperative = copy.code == Opcode::MemcpyAsyncCooperative;
    const Term first = number(cooperative ? builder.builtin(Builtin::UnitPos) : constant(index, 0));
    const Term step = number(cooperative ? builder.builtin(Builtin::CubeDim) : constant(index, 1));
    const Term count = number(parts.count);

    const Term i = count.like(builder.open({index}).front());
    emit_move(builder, copy,
              {copy.type,
               {parts.source.memory, number(parts.source.index) + i},
               {parts.destination.memory, number(parts.destination.index) + i},
               parts.available == parts.count ? boolean(true) : (i < number(parts.available)).value(),
               builder.zero(copy.type)});
    builder.for_(first, count, step, builder.close());
    return count * size;
}

} // namespace cuberef::passes::async
