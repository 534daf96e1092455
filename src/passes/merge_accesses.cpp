#include "passes/merge_accesses.hpp"

#include "passes/cooperation.hpp"
#include "passes/cse.hpp"
#include "passes/fold.hpp"
#include "passes/loop_copier.hpp"
#include "passes/ranges.hpp"
#include "passes/remove_dead_code.hpp"
#include "passes/shape_algebra.hpp"
#include "passes/slopes.hpp"

#include <bit>
#include <map>

namespace cuberef::passes {
namespace {

constexpr u64 most_bytes = 64;
constexpr u64 most_lanes = 32;
constexpr u64 most_copies = 8;
constexpr u32 widest_vector = 16;
constexpr std::size_t most_unrolled_ops = 320;

/// How many elements from the index on no neighbouring unit is likely to want. 0 if it cannot be merged.
u64 room_at(const Op& op, const Shapes& shapes, const Specialisation& specialisation) {
    if ((!is_load(op.code) && !is_store(op.code)) || op.guarded || op.operands[0].scalar() != Scalar::U32 ||
        specialisation.aliased)
        return 0;
    const Shape index = shapes[op.operands[0]];
    if (index.is_affine_over(2)) return static_cast<u64>(std::abs(index.step[0]));
    return u64{1} << std::min<unsigned>(made_opaque(index, index.dependence()).known_bits, 16);
}

class RowUnrolling final : public LoopCopier {
public:
    struct Plan {
        CountedLoop counted;
        u32 trips;
        u32 copies;
    };
    using Plans = std::unordered_map<const Op*, Plan>;
    RowUnrolling(Kernel& kernel, const Plans& plans) : LoopCopier(kernel), plans_(plans) {}

private:
    void rewrite(const Op& op) override {
        const auto found = plans_.find(&op);
        if (found == plans_.end()) return copy(op);
        const auto& [counted, trips, copies] = found->second;
        const Values carried = in_rounds(op, counted, trips / copies, copies);
        if (trips % copies == 0) {
            const Values exit = up_to_exit(op, carried);
            return bind(op.results, Values(exit.begin() + 1, exit.end()));
        }
        Op rest = header_of(op);
        rest.operands = carried;
        rest.regions.push_back(rewrite_region(op.regions[0]));
        bind(op.results, builder().append(std::move(rest), types_of(op.results)));
    }

    const Plans& plans_;
};

/// The most bytes by which an access with room for more moves on in an iteration, or 0.
u64 bytes_a_trip(const Op& loop, const CountedLoop& counted, const std::function<u64(const Op&)>& room) {
    const Region& body = loop.regions[0];
    Slopes slopes;
    for (const Value argument : body.arguments)
        slopes.set(argument, std::nullopt);
    slopes.set(body.arguments[counted.place], counted.step.bits());
    slopes.follow(body);
    u64 most = 0;
    for (const Op& op : body.ops) {
        const u64 slope = is_access(op.code) ? slopes[op.operands[0]].value_or(0) : 0;
        if (slope > 0 && slope < most_bytes && room(op) >= 4 * slope)
            most = std::max(most, slope * op.type.bytes());
    }
    return most;
}

std::size_t code_size(const Region& region, const Shapes& shapes) {
    constexpr std::size_t gather_size = 24;
    std::size_t size = 0;
    walk(region, [&](const Op& op) {
        size += is_access(op.code) && !shapes[op.operands[0]].is_affine_over(2) ? gather_size : 1;
    });
    return size;
}

class Merger {
public:
    explicit Merger(Lowered& lowered)
        : kernel_(lowered.kernel), specialisation_(lowered.specialisation),
          shapes_(kernel_, specialisation_, 1), roots_(kernel_.value_count) {
        walk(kernel_.body, [&](const Op& op) {
            if (op.code == Opcode::Add && op.result().type == Scalar::U32 && !op.operands[0].is_constant &&
                op.operands[1].is_constant)
                roots_[op.result().id()] = {op.operands[0], sign_extend(Scalar::I32, op.operands[1].bits())};
        });
    }

    void visit(Region& region) {
        for (Op& op : region.ops)
            for (Region& inner : op.regions)
                visit(inner);
        ops_ = &region.ops;
        for (std::size_t place = 0; place < region.ops.size(); ++place)
            note(place);
        close([](const Key&) { return true; });
        if (replacements_.empty()) return;
        std::vector<Op> ops;
        for (std::size_t place = 0; place < region.ops.size(); ++place) {
            if (const auto found = replacements_.find(place); found != replacements_.end())
                std::ranges::move(found->second, std::back_inserter(ops));
            else
                ops.push_back(std::move(region.ops[place]));
        }
        region.ops = std::move(ops);
        replacements_.clear();
    }

private:
    struct Key {
        u32 memory;
        bool stores;
        u32 root;
        Scalar scalar;
        unsigned lanes;
        friend auto operator<=>(const Key&, const Key&) = default;
    };
    /// Accesses that could all be made at once: their places in the region, by their offsets from the root.
    using Group = std::map<i64, std::size_t>;

    std::pair<Value, i64> split(Value index) const {
        return roots_[index.id()].value_or(std::pair(index, 0));
    }

    void note(std::size_t place) {
        const Op& op = (*ops_)[place];
        if (is_pure(op.code) || is_plane_op(op.code)) return;
        if (!is_load(op.code) && !is_store(op.code)) {
            // Units that leave a loop here never make the later accesses, whose indices may be anything.
            return close([&](const Key& key) {
                return op.code == Opcode::BreakIf || kernel_.memories[key.memory].writable;
            });
        }
        std::optional<Key> own;
        if (room_at(op, shapes_, specialisation_) > 1)
            own = {op.target, is_store(op.code), split(op.operands[0]).first.id(), op.type.scalar,
                   op.type.lanes};
        if (kernel_.memories[op.target].writable)
            close([&](const Key& key) {
                return key.memory == op.target && key != own && (key.stores || is_store(op.code));
            });
        if (!own) return;
        const i64 offset = split(op.operands[0]).second;
        if (open_[*own].contains(offset)) close([&](const Key& key) { return key == own; });
        open_[*own][offset] = place;
    }

    void close(const std::function<bool(const Key&)>& matches) {
        std::erase_if(open_, [&](const auto& entry) {
            if (matches(entry.first)) merge_runs(entry.second);
            return matches(entry.first);
        });
    }

    void merge_runs(const Group& group) {
        for (auto first = group.begin(); first != group.end();) {
            const Op& op = (*ops_)[first->second];
            const u64 room = room_at(op, shapes_, specialisation_);
            const u64 most = std::min({room, most_bytes / op.type.bytes(), most_lanes / op.type.lanes});
            std::vector<std::size_t> run;
            for (auto next = first; next != group.end() && run.size() < most &&
                                    next->first == first->first + static_cast<i64>(run.size());
                 ++next)
                run.push_back(next->second);
            // Rows of other sizes than a power of two transpose well only if they lie end to end. Cutting
            // them out of vectors also makes LLVM 22 pick wrong bytes.
            const bool is_dense = shapes_[op.operands[0]].stride_over(widest_vector) == run.size();
            if (!is_dense || run.size() > most_copies)
                run.resize(std::has_single_bit(op.type.bytes()) ? std::bit_floor(run.size()) : 1);
            if (run.size() > 1) merge(run);
            std::advance(first, std::max<std::size_t>(run.size(), 1));
        }
    }

    void merge(const std::vector<std::size_t>& run) {
        const Op& lowest = (*ops_)[run.front()];
        const auto [root, offset] = split(lowest.operands[0]);
        const Value index{kernel_.value_count++, Scalar::U32, false};
        Op merged = header_of(lowest);
        merged.type = Type(lowest.type.scalar, static_cast<unsigned>(lowest.type.lanes * run.size()));
        merged.index_bytes = static_cast<u8>(lowest.type.bytes());
        merged.operands = {index};
        for (const std::size_t place : run) {
            const Op& part = (*ops_)[place];
            merged.operands.insert(merged.operands.end(), part.operands.begin() + 1, part.operands.end());
            merged.results.insert(merged.results.end(), part.results.begin(), part.results.end());
            replacements_[place] = {};
        }
        replacements_[is_load(lowest.code) ? std::ranges::min(run) : std::ranges::max(run)] = {
            {.code = Opcode::Add,
             .location = lowest.location,
             .operands = {root, constant(Scalar::U32, static_cast<u64>(offset))},
             .results = {index}},
            std::move(merged)};
    }

    Kernel& kernel_;
    const Specialisation& specialisation_;
    Shapes shapes_;
    std::vector<std::optional<std::pair<Value, i64>>> roots_;
    const std::vector<Op>* ops_ = nullptr;
    std::map<Key, Group> open_;
    std::unordered_map<std::size_t, std::vector<Op>> replacements_;
};

} // namespace

void unroll_rows(Lowered& lowered) {
    Kernel& kernel = lowered.kernel;
    const auto is_loop = [](const Op& op) { return op.code == Opcode::Loop; };
    if (!contains(kernel.body, is_loop)) return;
    const Shapes shapes(kernel, lowered.specialisation, 1);
    RowUnrolling::Plans plans;
    Ranges::walk(kernel, lowered.specialisation.units(), [&](const Op& loop, const Ranges& ranges) {
        if (!is_loop(loop) || contains(loop.regions[0], is_loop) || holds_barrier(loop)) return;
        const std::optional<CountedLoop> counted = as_counted(loop, ranges.definitions());
        const std::optional<Range> trips = ranges.trips(loop);
        if (!counted || !trips || !trips->is_single() || trips->low > Range::all(Scalar::I32).high ||
            !is_plain(loop, *counted))
            return;
        const u64 bytes = bytes_a_trip(
            loop, *counted, [&](const Op& op) { return room_at(op, shapes, lowered.specialisation); });
        if (bytes == 0) return;
        const u64 copies = std::bit_floor(std::min<u64>(
            {most_copies, most_bytes / bytes, most_unrolled_ops / code_size(loop.regions[0], shapes),
             static_cast<u64>(trips->low)}));
        if (copies > 1) plans[&loop] = {*counted, static_cast<u32>(trips->low), static_cast<u32>(copies)};
    });
    if (plans.empty()) return;
    RowUnrolling(kernel, plans).run();
    fold(kernel);
    cse(kernel, lowered.specialisation);
    remove_dead_code(kernel);
}

void merge_accesses(Lowered& lowered) {
    Merger(lowered).visit(lowered.kernel.body);
    remove_dead_code(lowered.kernel);
}

} // namespace cuberef::passes
