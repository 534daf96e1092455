#include "passes/bound_loops.hpp"

#include "passes/cooperation.hpp"
#include "passes/ranges.hpp"
#include "passes/rewriter.hpp"

#include <algorithm>

namespace cuberef::passes {
namespace {

/// In a longer body the guards cost little.
constexpr std::size_t longest_copied = 24;

/// The loop's end, and the most that it may be.
using Limits = std::unordered_map<const Op*, std::pair<Value, u64>>;

class LoopBounding final : public Rewriter {
public:
    LoopBounding(Kernel& kernel, const Limits& limits) : Rewriter(kernel), limits_(limits) {}

private:
    void rewrite(const Op& op) override {
        const auto found = limits_.find(&op);
        if (found == limits_.end()) return copy(op);
        const Term fits = term(mapped(found->second.first)) <= found->second.second;
        std::array<Region, 2> copies;
        for (Region& side : copies) {
            builder().open();
            copy(op);
            side = builder().close(mapped(op.results));
        }
        bind(op.results, builder().if_(fits, std::move(copies[0]), std::move(copies[1])));
    }

    const Limits& limits_;
};

/// Units that went different ways could not work together, nor keep their order.
bool stands_alone(const Op& op) {
    return op.code == Opcode::Loop || is_barrier(op) || needs_whole_plane(op) || is_atomic(op.code);
}

} // namespace

void bound_loops(Kernel& kernel, u32 units) {
    if (!contains(kernel.body, [](const Op& op) { return op.code == Opcode::Loop; })) return;
    Limits limits;
    Ranges::walk(kernel, units, [&](const Op& loop, const Ranges& ranges) {
        if (loop.code != Opcode::Loop) return;
        const Region& body = loop.regions[0];
        const std::optional<CountedLoop> counted = as_counted(loop, ranges.definitions());
        if (!counted || counted->inclusive || counted->end.is_constant || is_signed(counted->end.scalar()) ||
            contains(body, stands_alone) || count_ops(body) > longest_copied)
            return;
        const Op* source = ranges.definitions()[counted->end.id()];
        if (contains(loop, [&](const Op& op) { return &op == source; })) return;
        Wide shortest = ranges[counted->end].high;
        walk(body, [&](const Op& op) {
            if (!is_access(op.code) || !op.guarded || op.operands[0] != body.arguments[counted->place])
                return;
            if (const u64 length = kernel.memories[op.target].bytes() / op.type.bytes(); length > 0)
                shortest = std::min<Wide>(shortest, length);
        });
        if (shortest < ranges[counted->end].high) limits[&loop] = {counted->end, shortest};
    });
    if (!limits.empty()) LoopBounding(kernel, limits).run();
}

} // namespace cuberef::passes
