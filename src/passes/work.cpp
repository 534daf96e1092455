#include "passes/work.hpp"

#include "passes/ranges.hpp"

#include <algorithm>

namespace cuberef::passes {
namespace {

using namespace ir;
using Trips = std::unordered_map<const Op*, double>;

double ops_in(const Region& region, const Trips& trips) {
    double total = 0;
    for (const Op& op : region.ops) {
        double inside = 0;
        for (const Region& inner : op.regions)
            inside = std::max(inside, ops_in(inner, trips));
        const auto counted = trips.find(&op);
        total += 1 + inside * (counted != trips.end() ? counted->second : 1);
    }
    return total;
}

} // namespace

double ops_run(Kernel& kernel, u32 units) {
    Trips trips;
    if (contains(kernel.body, [](const Op& op) { return op.code == Opcode::Loop; }))
        Ranges::walk(kernel, units, [&](const Op& op, const Ranges& ranges) {
            if (op.code != Opcode::Loop ||
                std::ranges::count(op.regions[0].ops, Opcode::BreakIf, &Op::code) != 1)
                return;
            if (const std::optional<Range> count = ranges.trips(op))
                trips[&op] = std::max(1.0, static_cast<double>(count->low));
        });
    return ops_in(kernel.body, trips);
}

} // namespace cuberef::passes
