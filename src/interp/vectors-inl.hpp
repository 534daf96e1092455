// What the lane kernels share. Highway includes this once for each target.

#if defined(CUBEREF_INTERP_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef CUBEREF_INTERP_VECTORS
#undef CUBEREF_INTERP_VECTORS
#else
#define CUBEREF_INTERP_VECTORS
#endif

#include "interp/lanes.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cuberef::interp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The fallback targets lack some ops and approximate others, so they leave most to the scalar meaning.
inline constexpr bool has_vectors = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

template <class T>
using Tag = hn::CappedTag<T, group_units>;

template <class D>
inline constexpr std::size_t lane_count = hn::MaxLanes(D());

/// Runs its body for the first lane of each vector in a group.
#undef CUBEREF_EACH_VECTOR
#define CUBEREF_EACH_VECTOR(D, lane)                                                                         \
    _Pragma("GCC unroll 4") for (std::size_t lane = 0; (lane) < group_units; (lane) += lane_count<D>)

template <class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* from, std::size_t lane = 0) {
    return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(from) + lane);
}

template <class D>
HWY_INLINE void store(hn::Vec<D> value, D d, std::byte* to, std::size_t lane = 0) {
    hn::StoreU(value, d, reinterpret_cast<hn::TFromD<D>*>(to) + lane);
}

/// Ignores the bits past the vector's lanes.
template <class D>
HWY_INLINE hn::Mask<D> to_mask(D d, u64 bits) {
    return hn::LoadMaskBits(d, reinterpret_cast<const u8*>(&bits));
}

template <class D>
HWY_INLINE u64 to_bits(D d, hn::Mask<D> mask) {
    std::conditional_t<(lane_count<D> > 8), u16, u8> bits = 0;
    hn::StoreMaskBits(d, mask, reinterpret_cast<u8*>(&bits));
    return bits;
}

/// Walks over a register's groups.
struct Cursor {
    std::byte* at;
    std::size_t step;

    Cursor(Machine& machine, Operand reg, u32 group) : at(machine.group(reg, group)), step(reg.step) {}
    void advance() { at += step; }
};

/// Sets the result to `compute(a, b, c)` over the active range, reading operands as `In` and writing
/// `Out`. Loads of operands that it ignores cost nothing.
template <class Out, class In, class Function>
HWY_INLINE Next map_lanes(const Instruction& op, Machine& machine, const Function& compute) {
    const Mask& mask = machine.mask(op.mask);
    Cursor a(machine, op.a, mask.first);
    Cursor b(machine, op.b, mask.first);
    Cursor c(machine, op.c, mask.first);
    constexpr std::size_t step = group_units * sizeof(hn::TFromD<Out>);
    std::byte* result = machine.bytes(op.result) + mask.first * step;
    const std::byte* end = machine.bytes(op.result) + mask.last * step;
    do {
        CUBEREF_EACH_VECTOR(In, lane) {
            store(compute(load(In(), a.at, lane), load(In(), b.at, lane), load(In(), c.at, lane)), Out(),
                  result, lane);
        }
        a.advance();
        b.advance();
        c.advance();
        result += step;
    } while (result != end);
    return op.next();
}

} // namespace cuberef::interp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
