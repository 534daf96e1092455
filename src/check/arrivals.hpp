#pragma once

#include "interp/observer.hpp"

#include <algorithm>

namespace cuberef::check {

/// A bit for each unit of a cube.
class UnitSet {
public:
    UnitSet() = default;
    explicit UnitSet(const interp::Mask& active) { add(active); }

    /// A mask's words are valid only in its active range.
    void add(const interp::Mask& active) {
        for (u32 word = active.first_word(); word < active.last_word(); ++word)
            words_[word] |= active.words[word];
    }
    void add(u32 unit) { words_[unit / interp::word_units] |= u64{1} << unit % interp::word_units; }
    bool has(u32 unit) const {
        return (words_[unit / interp::word_units] >> unit % interp::word_units & 1) != 0;
    }
    /// How many of the units from `first` up to `last` it has.
    u32 count(u32 first, u32 last) const {
        u32 total = 0;
        for (u32 word = first / interp::word_units; word * interp::word_units < last; ++word)
            total += std::popcount(words_[word] & interp::units_before(last, word) &
                                   ~interp::units_before(first, word));
        return total;
    }

private:
    decltype(interp::Mask::words) words_{};
};

/// The units that wait at cube barriers. Where planes take turns, one may reach the next barrier before
/// another has left the last.
class Arrivals {
public:
    struct Barrier {
        u32 probe;
        u64 iteration;
        UnitSet present;
    };

    void arrive(const interp::ProbeEvent& event) {
        if (event.operands.empty()) return present_at(event.probe, 0).add(event.active);
        event.active.for_each_unit(
            [&](u32 unit) { present_at(event.probe, event.operand(0, unit)).add(unit); });
    }

    /// Whether these units are the first to go on. If so, `visit` sees each barrier, and nobody waits any
    /// more.
    template <class Visitor>
    bool depart(const interp::ProbeEvent& event, Visitor visit) {
        const u32 unit = event.active.lowest_unit();
        if (std::ranges::none_of(barriers_,
                                 [&](const Barrier& barrier) { return barrier.present.has(unit); }))
            return false;
        std::ranges::for_each(barriers_, visit);
        barriers_.clear();
        return true;
    }

private:
    UnitSet& present_at(u32 probe, u64 iteration) {
        for (Barrier& barrier : barriers_)
            if (barrier.probe == probe && barrier.iteration == iteration) return barrier.present;
        return barriers_.emplace_back(Barrier{probe, iteration, {}}).present;
    }

    std::vector<Barrier> barriers_;
};

} // namespace cuberef::check
