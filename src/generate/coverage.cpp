#include "generate/coverage.hpp"

#include <fmt/core.h>

namespace cuberef::generate {
namespace {

using namespace ir;

bool is_made_by_passes(Opcode code) {
    return code == Opcode::LoadLanes || code == Opcode::StoreLanes || code == Opcode::BreakIf ||
           code == Opcode::Probe || code == Opcode::Suspend;
}

bool accepts(Opcode code, Scalar type) {
    const Signature signature = info(code).signature;
    if (signature == Signature::Complex) return type == Scalar::F32 || type == Scalar::F64;
    return signature < Signature::Elect && is_in(type, info(code).families);
}

} // namespace

Scalar subject_of(const Op& op) {
    if (is_access(op.code)) return op.type.scalar;
    if (op.operands.empty()) return Scalar::U32;
    return op.operands[op.code == Opcode::Select ? 1 : 0].scalar();
}

void Coverage::add(const ir::Kernel& kernel) {
    walk(kernel.body, [&](const Op& op) { add(op.code, subject_of(op)); });
}

void Coverage::add(const Coverage& other) {
    for (std::size_t i = 0; i < seen_.size(); ++i)
        seen_[i] |= other.seen_[i];
}

void Coverage::add(Opcode code, Scalar type) {
    seen_[static_cast<std::size_t>(code)].set(static_cast<std::size_t>(type));
}

bool Coverage::has(Opcode code, Scalar type) const {
    return seen_[static_cast<std::size_t>(code)][static_cast<std::size_t>(type)];
}

std::vector<Scalar> Coverage::types_of(Opcode code) const {
    std::vector<Scalar> types;
    for (std::size_t i = 0; i < scalar_table.size(); ++i)
        if (has(code, static_cast<Scalar>(i))) types.push_back(static_cast<Scalar>(i));
    return types;
}

Coverage::Summary Coverage::summary(const Scope& scope) const {
    Summary summary;
    std::bitset<scalar_table.size()> types;
    for (std::size_t i = 0; i < seen_.size(); ++i) {
        const auto code = static_cast<Opcode>(i);
        if (is_made_by_passes(code) || !scope.has(code)) continue;
        types |= seen_[i];
        if (seen_[i].any())
            ++summary.ops;
        else
            summary.uncovered_ops.emplace_back(info(code).name);
        for (std::size_t j = 0; j < scalar_table.size(); ++j) {
            if (const auto type = static_cast<Scalar>(j); !scope.has(type) || !accepts(code, type)) continue;
            ++summary.possible_pairs;
            if (seen_[i][j])
                ++summary.pairs;
            else
                summary.uncovered_pairs.push_back(
                    fmt::format("{} {}", info(code).name, scalar_table[j].name));
        }
    }
    summary.types = types.count();
    for (std::size_t j = 0; j < scalar_table.size(); ++j)
        if (!types[j] && scope.has(static_cast<Scalar>(j)))
            summary.uncovered_types.emplace_back(scalar_table[j].name);
    return summary;
}

} // namespace cuberef::generate
