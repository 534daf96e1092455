#include "interp/lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "interp/lane_moves.cpp"
#include <hwy/foreach_target.h>

#include "interp/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cuberef::interp::HWY_NAMESPACE {
namespace {

template <class T>
Next splat(const Instruction& op, Machine& machine) {
    const auto value = hn::Set(Tag<T>(), static_cast<T>(machine.scalar(op.a)));
    std::byte* result = machine.bytes(op.result);
    CUBEREF_EACH_VECTOR(Tag<T>, lane) {
        store(value, Tag<T>(), result, lane);
    }
    return op.next();
}

template <class T>
Next expand(const Instruction& op, Machine& machine) {
    const Tag<T> d;
    const Mask& mask = machine.mask(op.mask);
    const Pattern& pattern = *op.pattern;
    const auto* offsets = sizeof(T) == 4 ? reinterpret_cast<const std::byte*>(pattern.narrow_lanes.data())
                                         : reinterpret_cast<const std::byte*>(pattern.lanes.data());
    const auto base = hn::Set(d, static_cast<T>(machine.scalar(op.a)));
    const u32 first = mask.first;
    const u32 last = mask.last;
    CUBEREF_EACH_VECTOR(Tag<T>, lane) {
        const auto start = base + load(d, offsets, lane);
        Cursor result(machine, op.result, first);
        for (std::size_t group = first; group < last; ++group, result.advance())
            store(start + hn::Set(d, static_cast<T>(pattern.groups[group])), d, result.at, lane);
    }
    return op.next();
}

struct Identity {
    template <class V>
    HWY_INLINE V operator()(V a, V /*unused*/, V /*unused*/) const {
        return a;
    }
};

template <class T>
Next copy(const Instruction& op, Machine& machine) {
    return map_lanes<Tag<T>, Tag<T>>(op, machine, Identity());
}

template <class T>
Next blend(const Instruction& op, Machine& machine) {
    const Tag<T> d;
    const Mask& mask = machine.mask(op.mask);
    Cursor value(machine, op.a, mask.first);
    Cursor result(machine, op.result, mask.first);
    for (u32 group = mask.first, end = mask.last; group < end; ++group, value.advance(), result.advance()) {
        const u64 active = mask.group(group);
        CUBEREF_EACH_VECTOR(Tag<T>, lane) {
            store(
                hn::IfThenElse(to_mask(d, active >> lane), load(d, value.at, lane), load(d, result.at, lane)),
                d, result.at, lane);
        }
    }
    return op.next();
}

template <class T>
Next shuffle_each_unit(const Instruction& op, Machine& machine) {
    const Mask& mask = machine.mask(op.mask);
    const u32 within = machine.plane - 1;
    const Lanes<T> values(machine, op.a);
    const Lanes<u32> sources(machine, op.b);
    const Lanes<T> result(machine, op.result);
    mask.for_each_unit([&](u32 unit) {
        const u32 source = (unit & ~within) | (sources[unit] & within);
        const bool present = ((mask.words[source / word_units] >> source % word_units) & 1) != 0;
        write(result.address(unit), present ? values[source] : T{0});
    });
    return op.next();
}

/// For planes that lie within a block of `Vectors` vectors. Each result is looked up in all of them.
template <std::size_t Vectors, class D>
Next shuffle_vectors(const Instruction& op, Machine& machine) {
    const D d;
    constexpr u32 count = lane_count<D>;
    constexpr u32 block = Vectors * count;
    const Mask& mask = machine.mask(op.mask);
    const auto within = hn::Set(d, machine.plane - 1);
    const auto plane_start = hn::AndNot(within, hn::Iota(d, 0));
    const Lanes<u32> values(machine, op.a);
    const Lanes<u32> sources(machine, op.b);
    const Lanes<u32> result(machine, op.result);
    for (u32 unit = mask.first * group_units / block * block, end = mask.last * group_units; unit < end;
         unit += block) {
        const u64 active = mask.words[unit / word_units] >> unit % word_units;
        hn::Vec<D> tables[Vectors];
#pragma GCC unroll 4
        for (u32 i = 0; i < Vectors; ++i)
            tables[i] = hn::IfThenElseZero(to_mask(d, active >> (i * count)),
                                           load(d, values.address(unit + i * count)));
#pragma GCC unroll 4
        for (u32 at = 0; at < block; at += count) {
            const auto source = plane_start | (load(d, sources.address(unit + at)) & within);
            const auto indices = hn::IndicesFromVec(d, source & hn::Set(d, count - 1));
            auto found = hn::TableLookupLanes(tables[0], indices);
#pragma GCC unroll 4
            for (u32 i = 1; i < Vectors; ++i)
                found = hn::IfThenElse(source < hn::Set(d, i * count), found,
                                       hn::TableLookupLanes(tables[i], indices));
            store(found, d, result.address(unit + at));
        }
    }
    return op.next();
}

template <class T>
Next shuffle(const Instruction& op, Machine& machine) {
    if constexpr (has_vectors && sizeof(T) == 4) {
        const std::size_t vectors = machine.plane / lane_count<Tag<T>>;
        if (vectors <= 1) return shuffle_vectors<1, Tag<T>>(op, machine);
        if (vectors == 2) return shuffle_vectors<2, Tag<T>>(op, machine);
        if (vectors == 4) return shuffle_vectors<4, Tag<T>>(op, machine);
    }
    return shuffle_each_unit<T>(op, machine);
}

template <class T>
constexpr LaneMoves moves{splat<T>, expand<T>, copy<T>, blend<T>, shuffle<T>};

} // namespace

const LaneMoves* find_moves(unsigned lane_bytes) {
    return lane_bytes == 4 ? &moves<u32> : &moves<u64>;
}

} // namespace cuberef::interp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cuberef::interp {

HWY_EXPORT(find_moves);

LaneMoves lane_moves(unsigned lane_bytes) {
    return *HWY_DYNAMIC_DISPATCH(find_moves)(lane_bytes);
}

} // namespace cuberef::interp
#endif
