#include "ir/kernel.hpp"

#include <algorithm>

namespace cuberef::ir {

Value number(Scalar type, double value) {
    if (is_float(type)) return constant(type, encode_float(type, value));
    return constant(type, value < 0 ? static_cast<u64>(static_cast<i64>(value)) : static_cast<u64>(value));
}

void walk(const Region& region, const std::function<void(const Op&)>& visit) {
    for (const Op& op : region.ops) {
        visit(op);
        for (const Region& inner : op.regions)
            walk(inner, visit);
    }
}

void walk(Region& region, const std::function<void(Op&)>& visit) {
    for (Op& op : region.ops) {
        visit(op);
        for (Region& inner : op.regions)
            walk(inner, visit);
    }
}

bool contains(const Region& region, const std::function<bool(const Op&)>& matches) {
    return std::ranges::any_of(region.ops, [&](const Op& op) { return contains(op, matches); });
}

bool contains(const Op& op, const std::function<bool(const Op&)>& matches) {
    return matches(op) ||
           std::ranges::any_of(op.regions, [&](const Region& inner) { return contains(inner, matches); });
}

std::size_t count_ops(const Region& region) {
    std::size_t count = 0;
    walk(region, [&](const Op&) { ++count; });
    return count;
}

std::vector<const Op*> definitions(const Kernel& kernel) {
    std::vector<const Op*> defined_by(kernel.value_count);
    walk(kernel.body, [&](const Op& op) {
        for (const Value result : op.results)
            defined_by[result.id()] = &op;
        for (const Region& region : op.regions)
            for (const Value argument : region.arguments)
                defined_by[argument.id()] = &op;
    });
    return defined_by;
}

std::vector<u32> use_counts(const Kernel& kernel) {
    std::vector<u32> counts(kernel.value_count);
    const auto count = [&](const Values& values) {
        for (const Value value : values)
            if (!value.is_constant) ++counts[value.id()];
    };
    walk(kernel.body, [&](const Op& op) {
        count(op.operands);
        for (const Region& region : op.regions)
            count(region.yields);
    });
    return counts;
}

} // namespace cuberef::ir
