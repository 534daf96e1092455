#include "check/screen_cells.hpp"

#include <thread>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "check/screen_cells.cpp"
#include <hwy/foreach_target.h>

#include "interp/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cuberef::check::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
namespace lanes = interp::HWY_NAMESPACE;
using interp::group_units;
using Wide = lanes::Tag<i32>;
using Single = hn::CappedTag<i32, 1>;

class Visit {
public:
    Visit(const ScreenedAccess& access, const interp::ProbeEvent& event) : access_(access), event_(event) {}
    Visit(const Visit&) = delete;
    ~Visit() { unlock(); }

    bool run() {
        const interp::Operand index = event_.operands[0];
        for (u32 group = event_.active.first; group < event_.active.last; ++group) {
            u32 active = event_.active.group(group);
            if (active == 0) continue;
            if (index.size == sizeof(u32) && access_.reach.span == 1) active = take_group(group, active);
            for (; active != 0; active &= active - 1)
                take_unit(group * group_units + std::countr_zero(active));
        }
        return cubes_conflict_;
    }

private:
    /// Does what it can at once, and returns the units that are left.
    HWY_INLINE u32 take_group(u32 group, u32 active) {
        const Wide d;
        const std::byte* indices = event_.machine.group(event_.operands[0], group);
        const u32 lowest = std::countr_zero(active);
        const auto first = interp::read<u32>(indices + lowest * sizeof(u32));
        u64 counting = 0;
        u64 equal = 0;
        for (std::size_t lane = 0; lane < group_units; lane += lanes::lane_count<Wide>) {
            const auto past_first = lanes::load(d, indices, lane) - hn::Set(d, static_cast<i32>(first));
            counting |= lanes::to_bits(d, past_first == hn::Iota(d, static_cast<i32>(lane - lowest))) << lane;
            equal |= lanes::to_bits(d, past_first == hn::Zero(d)) << lane;
        }
        // Any two units at one cell tell as much as all of them.
        if ((active & ~equal) == 0) return 1U << lowest | std::bit_floor(active);
        const u64 start = access_.reach.first_cell + first - lowest;
        if ((active & ~counting) != 0 || first < lowest ||
            u64{first} - lowest + group_units > access_.reach.count ||
            start % page_cells + group_units > page_cells)
            return active;
        enter(start / page_cells);
        for (std::size_t lane = 0; lane < group_units; lane += lanes::lane_count<Wide>)
            update(d, start + lane, group * group_units + lane, lanes::to_mask(d, active >> lane));
        return 0;
    }

    HWY_INLINE void take_unit(u32 unit) {
        const Reach& reach = access_.reach;
        const u64 index = event_.operand(0, unit);
        if (index >= reach.count) return;
        for (u64 at = reach.first_cell + index * reach.span, end = at + reach.span; at < end; ++at) {
            enter(at / page_cells);
            update(Single(), at, unit, hn::FirstN(Single(), 1));
        }
    }

    /// For consecutive units at consecutive cells.
    template <class D>
    HWY_INLINE void update(D d, u64 at, u32 unit, hn::Mask<D> active) {
        const auto constant = [&](u32 value) { return hn::Set(d, static_cast<i32>(value)); };
        const auto exclusive = constant(cell::exclusive);
        const auto kind = constant(access_.kind);
        const auto several = constant(access_.numbers.current + access_.units);
        const auto own = hn::Iota(d, static_cast<i32>(first_number_ + unit));
        auto* cells = reinterpret_cast<i32*>(access_.cells + at);

        const auto old = hn::LoadU(d, cells);
        const auto number = hn::ShiftRight<cell::number_shift>(old);
        const auto from_elsewhere = hn::Or(number<constant(access_.numbers.cube), number> several);
        const auto foreign = hn::AndNot(old == hn::Zero(d), from_elsewhere);
        const auto recent = hn::AndNot(foreign, number > constant(access_.numbers.current - 1));
        const auto crowded = hn::AndNot(number == own, recent);
        const auto kinds = hn::IfThenElseZero(recent, old & exclusive) | kind;
        const auto ever = (hn::ShiftRight<cell::ever_shift>(old) & exclusive) | kind;
        // Number 0 is foreign to every cube.
        const auto holder =
            hn::IfThenZeroElse(foreign, hn::IfThenElse(crowded, several, hn::Min(own, several)));
        const auto fresh =
            hn::ShiftLeft<cell::number_shift>(holder) | hn::ShiftLeft<cell::ever_shift>(ever) | kinds;
        hn::StoreU(hn::IfThenElse(active, fresh, old), d, cells);

        const auto between_cubes = hn::And(active, hn::And(foreign, ever == exclusive));
        const auto within_cube = hn::And(active, hn::And(crowded, kinds == exclusive));
        if (HWY_LIKELY(hn::AllFalse(d, hn::Or(between_cubes, within_cube)))) return;
        cubes_conflict_ |= !hn::AllFalse(d, between_cubes);
        std::atomic<bool>& suspect = access_.pages[at / page_cells].suspect;
        if (!suspect.load(std::memory_order_relaxed)) suspect = true;
    }

    HWY_INLINE void enter(u64 page) {
        if (!access_.locks || held_ == access_.pages + page) return;
        unlock();
        held_ = access_.pages + page;
        while (held_->busy.test_and_set(std::memory_order_acquire))
            std::this_thread::yield();
    }

    HWY_INLINE void unlock() {
        if (held_ != nullptr) held_->busy.clear(std::memory_order_release);
    }

    const ScreenedAccess access_;
    const interp::ProbeEvent& event_;
    /// A copy can race with its own unit, so it has a number that no cell holds, and leaves that of several.
    const u32 first_number_ = access_.numbers.current + (access_.reach.in_copy ? access_.units + 1 : 0);
    Screen::Page* held_ = nullptr;
    bool cubes_conflict_ = false;
};

} // namespace

bool visit_cells(const ScreenedAccess& access, const interp::ProbeEvent& event) {
    return Visit(access, event).run();
}

} // namespace cuberef::check::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cuberef::check {

HWY_EXPORT(visit_cells);

bool screen_cells(const ScreenedAccess& access, const interp::ProbeEvent& event) {
    return HWY_DYNAMIC_DISPATCH(visit_cells)(access, event);
}

} // namespace cuberef::check
#endif
