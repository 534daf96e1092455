// Loads and stores, a group at a time. An index class says where a group's units point, and a mover
// class moves their lines. A whole group is touched at once only if all of it lies within the memory.

#include "interp/elements.hpp"
#include "interp/handlers.hpp"
#include "interp/lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "interp/lane_memory.cpp"
#include <hwy/foreach_target.h>

#include "interp/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cuberef::interp::HWY_NAMESPACE {
namespace {

/// Elsewhere, Highway's masked store rewrites the other lanes.
constexpr bool has_masked_store = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;

struct Span {
    Spacing spacing;
    /// The index that the group's first unit has, or would have if it were active.
    u64 start;
};

template <Spacing Known>
class AffineIndex {
public:
    /// What `whole_span` looks for.
    static constexpr Spacing usual = Known;

    AffineIndex(const Instruction& op, Machine& machine)
        : pattern_(op.access->pattern), base_(machine.scalar(op.b)), value_mask_(pattern_->value_mask) {}

    /// Of a group whose units are all active.
    HWY_INLINE Span whole_span(std::size_t group) const {
        return {Known, (base_ + pattern_->groups[group]) & value_mask_};
    }
    HWY_INLINE Span span(std::size_t group, u32 /*active*/) const { return whole_span(group); }
    HWY_INLINE u64 at(std::size_t group, std::size_t lane) const {
        return (base_ + pattern_->groups[group] + pattern_->lanes[lane]) & value_mask_;
    }
    HWY_INLINE u64 operator[](std::size_t unit) const { return at(unit / group_units, unit % group_units); }

private:
    const Pattern* pattern_;
    u64 base_;
    u64 value_mask_;
};

template <class T>
class LaneIndex {
public:
    static constexpr Spacing usual = Spacing::Contiguous;

    LaneIndex(const Instruction& op, Machine& machine) : lanes_(machine, op.b) {}

    HWY_INLINE Span whole_span(std::size_t group) const {
        const T start = at(group, 0);
        return {matching<1>(group, start) == whole_group ? Spacing::Contiguous : Spacing::Scattered, start};
    }
    HWY_INLINE Span span(std::size_t group, u32 active) const {
        const u32 leader = std::countr_zero(active);
        const T first = at(group, leader);
        const T start = first - leader;
        if ((active & ~matching<1>(group, start)) == 0) return {Spacing::Contiguous, start};
        return {(active & ~matching<0>(group, first)) == 0 ? Spacing::Equal : Spacing::Scattered, first};
    }
    HWY_INLINE u64 at(std::size_t group, std::size_t lane) const {
        return read<T>(lanes_.address(group * group_units) + lane * sizeof(T));
    }
    HWY_INLINE u64 operator[](std::size_t unit) const { return lanes_[unit]; }

private:
    /// The bits of the lanes that hold `start` + `Stride` * their number.
    template <int Stride>
    HWY_INLINE u32 matching(std::size_t group, T start) const {
        static constexpr std::array<T, group_units> counting{0, 1, 2,  3,  4,  5,  6,  7,
                                                             8, 9, 10, 11, 12, 13, 14, 15};
        const Tag<T> d;
        u32 bits = 0;
        CUBEREF_EACH_VECTOR(Tag<T>, lane) {
            const auto offsets = Stride == 0 ? hn::Zero(d) : hn::LoadU(d, &counting[lane]);
            const auto indices = load(d, lanes_.address(group * group_units), lane);
            bits |= to_bits(d, indices == hn::Set(d, start) + offsets) << lane;
        }
        return bits;
    }

    Lanes<T> lanes_;
};

template <class T>
HWY_INLINE void fill_group(std::byte* to, T value) {
    CUBEREF_EACH_VECTOR(Tag<T>, lane) {
        store(hn::Set(Tag<T>(), value), Tag<T>(), to, lane);
    }
}

/// Moves single 32-bit elements, the common case, without a call.
class WordMover {
    using D = Tag<u32>;

public:
    WordMover(const Instruction& op, Machine& machine)
        : view_(machine.as<View>(op.a)), values_(machine, op.access->values[0]) {}

    HWY_INLINE void load_contiguous(u64 start, std::size_t group) const {
        CUBEREF_EACH_VECTOR(D, lane) {
            store(load(D(), element(start), lane), D(), values(group), lane);
        }
    }
    HWY_INLINE void load_equal(u64 index, std::size_t group) const {
        fill_group(values(group), read<u32>(element(index)));
    }
    /// Returns whether it could.
    HWY_INLINE bool store_contiguous(u64 start, std::size_t group, u32 active) const {
        if (active == whole_group) {
            CUBEREF_EACH_VECTOR(D, lane) {
                store(load(D(), values(group), lane), D(), element(start), lane);
            }
            return true;
        }
        if constexpr (has_masked_store) {
            CUBEREF_EACH_VECTOR(D, lane) {
                hn::BlendedStore(load(D(), values(group), lane), to_mask(D(), active >> lane), D(),
                                 reinterpret_cast<u32*>(element(start + lane)));
            }
        }
        return has_masked_store;
    }
    template <bool Stores, class Index>
    HWY_INLINE void move_whole_scattered(const Index& indices, std::size_t group) const {
#pragma GCC unroll 16
        for (std::size_t lane = 0; lane < group_units; ++lane)
            move_unit<Stores>(indices.at(group, lane), values(group) + lane * sizeof(u32));
    }
    /// Bit 0 of `active` stands for the first unit of `group`, and later groups' bits follow.
    template <bool Stores, class Index>
    HWY_INLINE void move_scattered(const Index& indices, std::size_t group, u64 active) const {
        for (; active != 0; active &= active - 1) {
            const std::size_t unit = group * group_units + std::countr_zero(active);
            move_unit<Stores>(indices[unit], values_.address(unit));
        }
    }

private:
    HWY_INLINE std::byte* element(u64 index) const { return view_.data + index * sizeof(u32); }
    HWY_INLINE std::byte* values(std::size_t group) const { return values_.address(group * group_units); }
    template <bool Stores>
    HWY_INLINE void move_unit(u64 index, std::byte* held) const {
        if (HWY_LIKELY(index < view_.count))
            std::memcpy(Stores ? element(index) : held, Stores ? held : element(index), sizeof(u32));
        else if (!Stores)
            write(held, u32{0});
    }

    View view_;
    Lanes<u32> values_;
};

/// Moves any type, through the functions that its `Access` names.
class LineMover {
public:
    LineMover(const Instruction& op, Machine& machine)
        : access_(op.access), machine_(&machine), view_(machine.as<View>(op.a)),
          bytes_(access_->type.bytes()) {}

    HWY_INLINE void load_contiguous(u64 start, std::size_t group) const {
        access_->move_contiguous(*access_, *machine_, view_.data + start * bytes_, group);
    }
    HWY_INLINE void load_equal(u64 index, std::size_t group) const {
        access_->move_equal(*access_, *machine_, view_.data + index * bytes_, group);
    }
    HWY_INLINE bool store_contiguous(u64 start, std::size_t group, u32 active) const {
        if (active != whole_group) return false;
        access_->move_contiguous(*access_, *machine_, view_.data + start * bytes_, group);
        return true;
    }
    template <bool Stores, class Index>
    HWY_INLINE void move_whole_scattered(const Index& indices, std::size_t group) const {
        move_scattered<Stores>(indices, group, whole_group);
    }
    template <bool Stores, class Index>
    HWY_INLINE void move_scattered(const Index& indices, std::size_t group, u64 active) const {
        for (; active != 0; active >>= group_units, ++group) {
            if ((active & whole_group) == 0) continue;
            std::array<u64, group_units> places;
            for (std::size_t lane = 0; lane < group_units; ++lane)
                places[lane] = indices.at(group, lane);
            access_->move_scattered(*access_, *machine_, view_, places.data(), active & whole_group, group);
        }
    }

private:
    const Access* access_;
    Machine* machine_;
    View view_;
    u64 bytes_;
};

/// Moves a group at once if its span allows, and says whether it did.
template <bool Stores, class Mover>
HWY_INLINE bool move_span(const Mover& mover, u64 count, Span span, std::size_t group, u32 active) {
    const u64 whole_starts = count < group_units ? 0 : count - group_units + 1;
    if (span.spacing == Spacing::Contiguous && HWY_LIKELY(span.start < whole_starts)) {
        if constexpr (Stores) return mover.store_contiguous(span.start, group, active);
        mover.load_contiguous(span.start, group);
        return true;
    }
    if (Stores || span.spacing != Spacing::Equal || HWY_UNLIKELY(span.start >= count)) return false;
    mover.load_equal(span.start, group);
    return true;
}

/// The active units from `group` on, whatever their indices.
template <bool Stores, class Mover, class Index>
HWY_NOINLINE Next move_any_groups(const Instruction& op, Machine& machine, std::size_t group) {
    const Mask& mask = machine.mask(op.mask);
    const Index indices(op, machine);
    const Mover mover(op, machine);
    const u64 count = machine.as<View>(op.a).count;
    for (const std::size_t end = mask.last; group < end; ++group) {
        const u32 active = mask.group(group);
        if (active == 0) continue;
        const Span span = indices.span(group, active);
        if (move_span<Stores>(mover, count, span, group, active)) continue;
        if (active == whole_group) {
            mover.template move_whole_scattered<Stores>(indices, group);
        } else if (span.spacing != Spacing::Scattered) {
            mover.template move_scattered<Stores>(indices, group, active);
        } else {
            // Ragged masks defeat branch prediction, so the rest of the word goes in one loop.
            const u64 rest = mask.words[group / word_groups] >> group % word_groups * group_units;
            mover.template move_scattered<Stores>(indices, group, rest);
            group |= word_groups - 1;
        }
    }
    return op.next();
}

/// A tight loop for as long as groups are whole, in range and spaced as usual.
template <bool Stores, class Mover, class Index>
Next move_groups(const Instruction& op, Machine& machine) {
    const Mask& mask = machine.mask(op.mask);
    std::size_t group = mask.first;
    if (Index::usual != Spacing::Scattered && mask.is_dense) {
        const Index indices(op, machine);
        const Mover mover(op, machine);
        const u64 count = machine.as<View>(op.a).count;
        const std::size_t end = mask.last;
        while (HWY_LIKELY(move_span<Stores>(mover, count, indices.whole_span(group), group, whole_group)))
            if (++group == end) return op.next();
    }
    return move_any_groups<Stores, Mover, Index>(op, machine, group);
}

template <class D, class V>
HWY_INLINE hn::Vec<D> resize(D d, V value) {
    if constexpr (sizeof(hn::TFromD<D>) > sizeof(hn::TFromV<V>))
        return hn::PromoteTo(d, value);
    else if constexpr (sizeof(hn::TFromD<D>) < sizeof(hn::TFromV<V>))
        return hn::TruncateTo(d, value);
    else
        return value;
}

template <class Element, std::size_t Lanes, bool Stores>
void move_short_lines(const Access& access, Machine& machine, std::byte* address, u32 group) {
    using D = Tag<LaneOf<Element>>;
    const hn::Rebind<Element, D> stored;
    std::array<std::byte*, Lanes> values;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Lanes; ++i)
        values[i] = machine.group(access.values[i], group);
    for (std::size_t unit = 0; unit < group_units; unit += lane_count<D>) {
        Element* lines = reinterpret_cast<Element*>(address) + unit * Lanes;
        hn::Vec<decltype(stored)> v[Lanes];
        if constexpr (Stores) {
#pragma GCC unroll 4
            for (std::size_t i = 0; i < Lanes; ++i)
                v[i] = resize(stored, load(D(), values[i], unit));
            if constexpr (Lanes == 1) hn::StoreU(v[0], stored, lines);
            if constexpr (Lanes == 2) hn::StoreInterleaved2(v[0], v[1], stored, lines);
            if constexpr (Lanes == 3) hn::StoreInterleaved3(v[0], v[1], v[2], stored, lines);
            if constexpr (Lanes == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], stored, lines);
        } else {
            if constexpr (Lanes == 1) v[0] = hn::LoadU(stored, lines);
            if constexpr (Lanes == 2) hn::LoadInterleaved2(stored, lines, v[0], v[1]);
            if constexpr (Lanes == 3) hn::LoadInterleaved3(stored, lines, v[0], v[1], v[2]);
            if constexpr (Lanes == 4) hn::LoadInterleaved4(stored, lines, v[0], v[1], v[2], v[3]);
#pragma GCC unroll 4
            for (std::size_t i = 0; i < Lanes; ++i)
                store(resize(D(), v[i]), D(), values[i], unit);
        }
    }
}

template <class Element, bool Stores>
void move_long_lines(const Access& access, Machine& machine, std::byte* address, u32 group) {
    using Lane = LaneOf<Element>;
    for (std::size_t i = 0, lanes = access.type.lanes; i < lanes; ++i) {
        std::byte* values = machine.group(access.values[i], group);
#pragma GCC unroll 4
        for (std::size_t unit = 0; unit < group_units; ++unit) {
            std::byte* element = address + (unit * lanes + i) * sizeof(Element);
            if constexpr (Stores)
                write(element, read<Element>(values + unit * sizeof(Lane)));
            else
                write(values + unit * sizeof(Lane), Lane{read<Element>(element)});
        }
    }
}

template <class Element>
void load_one_line(const Access& access, Machine& machine, std::byte* address, u32 group) {
    for (std::size_t i = 0, lanes = access.type.lanes; i < lanes; ++i)
        fill_group<LaneOf<Element>>(machine.group(access.values[i], group),
                                    read<Element>(address + i * sizeof(Element)));
}

template <class Element, bool Stores>
Access::GroupMove contiguous_move([[maybe_unused]] unsigned lanes) {
    if constexpr (has_vectors) {
        if (lanes == 1) return move_short_lines<Element, 1, Stores>;
        if (lanes == 2) return move_short_lines<Element, 2, Stores>;
        if (lanes == 3) return move_short_lines<Element, 3, Stores>;
        if (lanes == 4) return move_short_lines<Element, 4, Stores>;
    }
    return move_long_lines<Element, Stores>;
}

template <bool Stores, class Mover>
Handler choose_index(const Pattern* pattern, unsigned index_bytes) {
    if (pattern == nullptr)
        return index_bytes == 4 ? move_groups<Stores, Mover, LaneIndex<u32>>
                                : move_groups<Stores, Mover, LaneIndex<u64>>;
    if (pattern->spacing == Spacing::Contiguous)
        return move_groups<Stores, Mover, AffineIndex<Spacing::Contiguous>>;
    if constexpr (!Stores)
        if (pattern->spacing == Spacing::Equal)
            return move_groups<Stores, Mover, AffineIndex<Spacing::Equal>>;
    return move_groups<Stores, Mover, AffineIndex<Spacing::Scattered>>;
}

template <bool Stores>
Handler choose_mover(Access& access, unsigned index_bytes) {
    if (access.type.lanes == 1 && access.type.bytes() == 4)
        return choose_index<Stores, WordMover>(access.pattern, index_bytes);
    with_element(access.type.scalar, [&]<class Element>(Element) {
        using Moved = std::conditional_t<Stores, std::make_unsigned_t<Element>, Element>;
        access.move_contiguous = contiguous_move<Moved, Stores>(access.type.lanes);
        access.move_equal = load_one_line<Element>;
    });
    access.move_scattered = scattered_move(access);
    return choose_index<Stores, LineMover>(access.pattern, index_bytes);
}

} // namespace

Handler find_access(Access* access, unsigned index_bytes) {
    return ir::is_store(access->code) ? choose_mover<true>(*access, index_bytes)
                                      : choose_mover<false>(*access, index_bytes);
}

} // namespace cuberef::interp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cuberef::interp {

HWY_EXPORT(find_access);

Handler lane_access(Access& access, unsigned index_bytes) {
    return HWY_DYNAMIC_DISPATCH(find_access)(&access, index_bytes);
}

} // namespace cuberef::interp
#endif
