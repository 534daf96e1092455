#include "jit/gang_size.hpp"

#include "jit/schedule.hpp"
#include "passes/cooperation.hpp"

#include <algorithm>
#include <bit>

namespace cuberef::jit {
namespace {

using namespace ir;

constexpr u32 most_parts = 4;
/// Compile time follows the number of vector ops, so larger bodies get fewer parts.
constexpr std::size_t vector_op_budget = 640;
constexpr std::size_t short_segment = 32;
constexpr std::size_t large_kernel = 4096;
constexpr std::size_t scattered_access_size = 12;
constexpr std::size_t merged_lane_size = 6;

/// Counts the vector registers that one part keeps busy.
class Pressure {
public:
    Pressure(const passes::Shapes& shapes, u32 width) : shapes_(shapes), width_(width) {}

    void add(const Op& op) {
        const u32 start = ++now_;
        if (is_access(op.code))
            size_ += op.index_bytes != 0                              ? merged_lane_size * op.type.lanes
                     : shapes_[op.operands[0]].is_affine_over(width_) ? op.type.lanes
                                                                      : scattered_access_size;
        size_ += std::ranges::count_if(op.results, [&](Value result) { return is_vector(result); });
        use(op.operands);
        const std::size_t first_use = uses_.size();
        for (const Region& region : std::span(op.regions).first(is_versioned(op) ? 1 : op.regions.size())) {
            define(region.arguments);
            for (const Op& inner : region.ops)
                add(inner);
            use(region.yields);
        }
        // What a loop reads from outside stays live through all of it.
        if (op.code == Opcode::Loop)
            for (std::size_t i = first_use; i < uses_.size(); ++i)
                if (Life& life = lives_[uses_[i]]; life.first < start || life.reloaded)
                    life = {std::min(life.first, start), now_, life.registers};
        if (op.code == Opcode::Loop)
            carried_ =
                std::max<u32>(carried_, std::ranges::count_if(op.regions[0].arguments,
                                                              [&](Value value) { return is_vector(value); }));
        define(op.results);
    }

    u32 peak() const {
        std::vector<int> change(now_ + 2);
        for (const auto& [id, life] : lives_) {
            change[life.first] += life.registers;
            change[std::max(life.last, life.first + 1)] -= life.registers;
        }
        int live = 0;
        int most = 1;
        for (const int step : change)
            most = std::max(most, live += step);
        return most;
    }

    std::size_t vector_ops() const { return size_; }
    /// The most vectors that one loop carries.
    u32 carried() const { return carried_; }

private:
    struct Life {
        u32 first = 0;
        u32 last = 0;
        int registers = 0;
        bool reloaded = false;
    };

    bool is_vector(Value value) const {
        return !value.is_constant && value.type != Scalar::Bool && !shapes_[value].is_affine_over(width_);
    }
    Life born(Value value, bool reloaded) const {
        return {now_, now_, static_cast<int>(size_of(value.scalar()) / 4), reloaded};
    }

    void define(const Values& values) {
        for (const Value value : values)
            if (is_vector(value)) lives_[value.id()] = born(value, false);
    }

    void use(const Values& values) {
        for (const Value value : values) {
            if (!is_vector(value)) continue;
            lives_.try_emplace(value.id(), born(value, true)).first->second.last = now_;
            uses_.push_back(value.id());
        }
    }

    const passes::Shapes& shapes_;
    u32 width_;
    u32 now_ = 0;
    u32 carried_ = 0;
    std::size_t size_ = 0;
    std::unordered_map<u32, Life> lives_;
    std::vector<u32> uses_;
};

} // namespace

std::optional<Columns> columns_in(const Op& op, const passes::Shape& index, u32 width, u32 parts) {
    constexpr i64 far = 9;
    if (is_atomic(op.code) || op.guarded || op.index_bytes != 0 || op.type.lanes != 1 || width == 1 ||
        !index.is_affine_over(width * parts) || index.stride_over(width).value_or(0) < far)
        return std::nullopt;
    for (u32 distance = 1; distance < parts; distance *= 2) {
        u32 count = 1;
        while (distance * count < parts && index.offset(width * distance * count) == count)
            count *= 2;
        if (count > 1) return Columns{count, distance};
    }
    return std::nullopt;
}

u32 least_parts(const passes::Lowered& lowered, u32 width, std::span<const Op* const> ops) {
    const auto joins_plane = [](const Op* op) { return contains(*op, passes::needs_whole_plane); };
    if (!lowered.order.planes && std::ranges::none_of(ops, joins_plane)) return 1;
    const passes::Specialisation& geometry = lowered.specialisation;
    return std::max(1U, std::min(geometry.plane, std::bit_ceil(geometry.units())) / width);
}

u32 choose_parts(const passes::Lowered& lowered, const passes::Shapes& shapes, const Target& target,
                 u32 width, std::span<const Op* const> ops) {
    u32 parts = least_parts(lowered, width, ops);
    if (lowered.order.planes || lowered.kernel.value_count > large_kernel) return parts;
    Pressure pressure(shapes, width);
    for (const Op* op : ops)
        pressure.add(*op);
    const u32 units = lowered.specialisation.units();
    const u32 vectors = (units + width - 1) / width;
    const u32 registers = pressure.peak();
    // Between barriers, straight code is short, and the CPU overlaps one gang's with the next's.
    const auto loops = [](const Op* op) {
        return contains(*op, [](const Op& inner) { return inner.code == Opcode::Loop; });
    };
    const bool is_short = pressure.vector_ops() < short_segment && std::ranges::none_of(ops, loops) &&
                          contains(lowered.kernel.body, passes::is_barrier);
    u32 most = is_short ? 2 : most_parts;
    // A transposition gets cheaper with each column, up to four.
    for (const Op* op : ops)
        if (is_access(op->code))
            if (const auto columns = columns_in(*op, shapes[op->operands[0]], width, 2 * most_parts))
                most = std::max(most, std::min(columns->count, 4U) * columns->distance);
    if (!ops.empty() && is_versioned(*ops.back())) most = std::min(most, most_parts);
    const auto fits = [&](u32 count) {
        // With few registers, spills cost less than waiting on one chain of results, unless a loop carries
        // them.
        const bool may_spill = target.registers < 32 && count * pressure.carried() < target.registers;
        return count * registers <= (may_spill ? 3 : 1) * target.registers;
    };
    while (width > 1 && parts < most && vectors % (2 * parts) == 0 && fits(2 * parts) &&
           2 * parts * pressure.vector_ops() <= vector_op_budget)
        parts *= 2;
    return parts;
}

} // namespace cuberef::jit
