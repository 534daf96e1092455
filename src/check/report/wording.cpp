#include "check/report/wording.hpp"

#include "passes/async/barriers.hpp"
#include "text/literal.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

namespace cuberef::check {
namespace {

using ir::Opcode;

/// A flattened position, with its axes where there is more than one.
std::string position(u64 flat, Dim3 extents) {
    if (extents.y == 1 && extents.z == 1) return std::to_string(flat);
    const u64 row = flat / extents.x;
    if (extents.z == 1) return fmt::format("({}, {})", flat % extents.x, row);
    return fmt::format("({}, {}, {})", flat % extents.x, row % extents.y, row / extents.y);
}

/// "unit 3" or "units 0-7, 9", cut short after a few ranges.
std::string unit_ranges(const std::vector<u32>& units) {
    constexpr std::size_t most_ranges = 8;
    std::vector<std::string> ranges;
    std::size_t first = 0;
    while (first < units.size() && ranges.size() < most_ranges) {
        std::size_t last = first;
        while (last + 1 < units.size() && units[last + 1] == units[last] + 1)
            ++last;
        ranges.push_back(last == first ? std::to_string(units[first])
                                       : fmt::format("{}-{}", units[first], units[last]));
        first = last + 1;
    }
    return fmt::format("unit{} {}{}", units.size() > 1 ? "s" : "", fmt::join(ranges, ", "),
                       first < units.size() ? fmt::format(" and {} more", units.size() - first) : "");
}

class Phrasing {
public:
    Phrasing(const Subject& subject, const Sites& sites, TallyKey key, const Tally& tally)
        : subject_(subject), sites_(sites), site_(sites.probes[key.probe]), other_(other_site(sites, key)),
          tally_(tally), detail_(tally.first.details[0]), who_(actor(site_, tally.first.unit)) {}

    Wording write() const {
        const std::string_view op = info(site_.code).spelling;
        switch (site_.role) {
        case Role::StrayIndex: return stray_index();
        case Role::StrayLane:
            return say(FindingKind::OutOfBounds, "{} {} lane {} of a line of {}", who_,
                       site_.code == Opcode::Extract ? "reads" : "writes", detail_, site_.type.lanes);
        case Role::ZeroDivisor:
            return say(FindingKind::UndefinedArithmetic, "{} divides by zero in `{}`", who_, op);
        case Role::QuotientOverflow:
            return say(FindingKind::UndefinedArithmetic, "{} divides the least {} by -1 in `{}`", who_,
                       scalar_name(), op);
        case Role::LongShift:
            return say(FindingKind::UndefinedArithmetic, "{} shifts a value of {} bits by {}", who_,
                       bit_width(site_.type.scalar),
                       is_signed(site_.type.scalar) ? std::to_string(static_cast<i64>(detail_))
                                                    : std::to_string(detail_));
        case Role::CastOutOfRange:
            return say(FindingKind::UndefinedArithmetic, "{} converts {} to {}, which cannot hold it", who_,
                       std::bit_cast<double>(detail_), scalar_name());
        case Role::IdleSource: return idle_source();
        case Role::WholePlane:
            return say(FindingKind::InactiveLane,
                       "`{}` needs a whole plane, but in cube {} it runs without {}", op, cube(),
                       unit_ranges(tally_.first.absent));
        case Role::BarrierArrival:
        case Role::PlaneBarrier:
            return say(FindingKind::BarrierDivergence, "in cube {}, {} {} not reach this `{}`", cube(),
                       unit_ranges(tally_.first.absent), tally_.first.absent.size() > 1 ? "do" : "does", op);
        case Role::Access: return race();
        default: return unwritten();
        }
    }

private:
    template <class... Parts>
    Wording say(FindingKind kind, fmt::format_string<Parts...> format, Parts&&... parts) const {
        return {{.kind = kind,
                 .message = fmt::format(format, std::forward<Parts>(parts)...),
                 .unit = tally_.first.unit,
                 .count = tally_.count}};
    }

    static Wording about(Wording wording, const Site& access, u64 index, std::string note = {}) {
        wording.finding.array = access.name;
        wording.finding.index = index;
        wording.note = std::move(note);
        return wording;
    }

    std::string name_of(UnitId unit) const {
        return fmt::format("unit {} of cube {}", position(unit.unit, subject_.dim),
                           position(unit.cube, subject_.cubes));
    }
    std::string actor(const Site& site, UnitId unit) const {
        return (site.in_copy ? "a copy by " : "") + name_of(unit);
    }
    bool is_barrier(const Site& access) const {
        const std::vector<ir::Memory>& memories = subject_.kernel.memories;
        return access.memory < memories.size() && memories[access.memory].holds == ir::Holds::Barriers;
    }
    std::string_view verb(const Site& access) const {
        if (is_barrier(access)) return ir::is_store(access.code) ? "initialises" : "uses";
        if (ir::is_atomic(access.code))
            return writes(access.code) ? "atomically updates" : "atomically reads";
        return writes(access.code) ? "writes" : "reads";
    }
    std::string cube() const { return position(tally_.first.unit.cube, subject_.cubes); }
    std::string scalar_name() const { return to_string(site_.type.scalar); }

    Wording stray_index() const {
        const i64 wrapped = detail_ >> 32 == 0 ? static_cast<i32>(detail_) : static_cast<i64>(detail_);
        const bool is_view = site_.type != subject_.kernel.memories[site_.memory].element;
        return about(say(FindingKind::OutOfBounds, "{} {} `{}[{}]`{}, but its length{} is {}", who_,
                         verb(site_), site_.name, detail_,
                         wrapped < 0 && wrapped > -65536 ? fmt::format(" (that is, {})", wrapped) : "",
                         is_view ? " in " + to_string(site_.type) : "", tally_.first.details[1]),
                     site_, detail_);
    }

    Wording idle_source() const {
        const u64 lane = tally_.first.unit.unit % subject_.plane();
        const u64 distance = detail_ % std::max(subject_.plane(), 32U);
        u64 source = site_.code == Opcode::PlaneShuffleXor ? lane ^ detail_ : detail_;
        if (site_.code == Opcode::PlaneShuffleUp) source = lane - distance;
        if (site_.code == Opcode::PlaneShuffleDown) source = lane + distance;
        std::string why = "which is not active here";
        if (tally_.first.unit.unit - lane + source >= subject_.units())
            why = "which is past the cube's last unit";
        if (source >= subject_.plane()) why = fmt::format("but a plane has {} lanes", subject_.plane());
        return say(FindingKind::InactiveLane, "`{}` in {} reads lane {}, {}", info(site_.code).spelling, who_,
                   source, why);
    }

    Wording race() const {
        const UnitId own = tally_.first.unit;
        const UnitId other = tally_.first.other;
        std::string_view scope = own.unit / subject_.plane() == other.unit / subject_.plane()
                                     ? "within a plane"
                                     : "between planes";
        if (other_.in_copy) scope = "without a wait for that copy";
        if (own.cube != other.cube) scope = "between cubes";
        // A copy moves pieces of its own size.
        const u64 index = site_.in_copy ? detail_ * site_.type.bytes() /
                                              subject_.kernel.memories[site_.memory].element.bytes()
                                        : detail_;
        const std::string target =
            other_.memory == site_.memory ? "it" : fmt::format("the same bytes as `{}`", other_.name);
        const std::string rival = fmt::format("{} {} {}", actor(other_, other), verb(other_), target);
        return about(say(FindingKind::Race, "{} {} `{}[{}]`, and {}, in no fixed order {}{}", who_,
                         verb(site_), site_.name, index, rival, scope,
                         tally_.same_value ? "; both store the same value" : ""),
                     site_, index, rival + " here");
    }

    Wording unwritten() const {
        const u64 index = detail_ & sites_.largest_index();
        if (is_barrier(other_)) {
            const u64 barrier = index / passes::async::barrier_words;
            return about(say(FindingKind::Uninitialized,
                             "{} uses barrier `{}[{}]` before anything has initialised it", who_, other_.name,
                             barrier),
                         other_, barrier);
        }
        const std::string element = index == sites_.largest_index()
                                        ? fmt::format("`{}`, at index {} or above,", other_.name, index)
                                        : fmt::format("`{}[{}]`", other_.name, index);
        if (site_.role == Role::UnwrittenUpdated)
            return about(say(FindingKind::Uninitialized,
                             "{} atomically updates {} before anything has written it", who_, element),
                         other_, index);
        std::string use = fmt::format("stores to `{}`", site_.name);
        if (site_.role == Role::UnwrittenTested) use = "branches on";
        if (site_.role == Role::UnwrittenIndex) use = fmt::format("indexes `{}` with", site_.name);
        if (other_.declares) {
            Wording wording =
                say(FindingKind::Uninitialized,
                    "{} {} a value that was read from `{}` before anything set it", who_, use, other_.name);
            wording.note = fmt::format("`{}` is declared here without a value", other_.name);
            return wording;
        }
        return about(say(FindingKind::Uninitialized,
                         "{} {} a value that was read from {} before anything wrote it", who_, use, element),
                     other_, index, element + " is read here");
    }

    const Subject& subject_;
    const Sites& sites_;
    const Site& site_;
    const Site& other_;
    const Tally& tally_;
    u64 detail_;
    std::string who_;
};

} // namespace

const Site& other_site(const Sites& sites, TallyKey key) {
    const Role role = sites.probes[key.probe].role;
    if (is_unwritten_use(role)) return sites.loads[key.other];
    return sites.probes[role == Role::Access ? key.other : key.probe];
}

Wording word(const Subject& subject, const Sites& sites, TallyKey key, const Tally& tally) {
    return Phrasing(subject, sites, key, tally).write();
}

std::string spell_trace(const Site& site, std::span<const u64> words) {
    const auto next = [&](Scalar type) {
        const u64 bits = words.front();
        words = words.subspan(1);
        return text::spell(ir::constant(component_of(type), bits), false);
    };
    fmt::dynamic_format_arg_store<fmt::format_context> values;
    for (const Type type : site.shown) {
        std::vector<std::string> lanes;
        for (u32 lane = 0; lane < type.lanes; ++lane) {
            const std::string first = next(type.scalar);
            lanes.push_back(is_complex(type.scalar)
                                ? fmt::format("{}({}, {})", to_string(type.scalar), first, next(type.scalar))
                                : first);
        }
        values.push_back(type.is_line() ? fmt::format("({})", fmt::join(lanes, ", ")) : lanes[0]);
    }
    return fmt::vformat(site.name, values);
}

} // namespace cuberef::check
