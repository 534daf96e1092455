#include "passes/promote_locals.hpp"

#include "ir/typing.hpp"
#include "passes/rewriter.hpp"

#include <map>

namespace cuberef::passes {
namespace {

/// How the kernel uses one local array.
struct Usage {
    bool promotable = true;
    std::optional<Scalar> scalar;
    /// The variable for each scalar that is touched.
    std::map<u64, u32> cells;
};

bool in_range(const Kernel& kernel, const Op& op) {
    return op.operands[0].bits() < kernel.memories[op.target].bytes() / op.type.bytes();
}

u64 cell(const Op& op, unsigned lane) {
    return op.operands[0].bits() * op.type.lanes + lane;
}

class LocalPromotion final : public Rewriter {
public:
    LocalPromotion(Kernel& kernel, std::map<u32, Usage> arrays)
        : Rewriter(kernel), arrays_(std::move(arrays)) {
        for (auto& [memory, usage] : arrays_) {
            const Scalar scalar = usage.scalar.value_or(Scalar::U32);
            const Value unwritten =
                constant(widened(scalar), is_signed(scalar) ? ~u64{0} : value_mask(scalar));
            for (auto& [place, variable] : usage.cells)
                variable = builder().declare(kernel.memories[memory].name, unwritten);
        }
    }

private:
    void rewrite(const Op& op) override {
        if (!is_access(op.code) || !arrays_.contains(op.target)) return copy(op);
        const std::map<u64, u32>& cells = arrays_[op.target].cells;
        const bool inside = in_range(kernel(), op);
        for (unsigned lane = 0; lane < op.type.lanes; ++lane) {
            if (is_load(op.code))
                bind(op.results[lane],
                     inside ? builder().get(cells.at(cell(op, lane))) : constant(op.result().scalar(), 0));
            else if (inside)
                builder().set(cells.at(cell(op, lane)), mapped(op.operands[1 + lane]));
        }
    }

    std::map<u32, Usage> arrays_;
};

} // namespace

bool promote_locals(Kernel& kernel) {
    std::map<u32, Usage> arrays;
    walk(kernel.body, [&](const Op& op) {
        if (!is_access(op.code) || kernel.memories[op.target].space != Space::Local) return;
        Usage& usage = arrays[op.target];
        usage.promotable &=
            op.operands[0].is_constant && usage.scalar.value_or(op.type.scalar) == op.type.scalar;
        usage.scalar = op.type.scalar;
        if (usage.promotable && in_range(kernel, op))
            for (unsigned lane = 0; lane < op.type.lanes; ++lane)
                usage.cells.try_emplace(cell(op, lane));
    });
    std::erase_if(arrays, [](const auto& entry) { return !entry.second.promotable; });
    if (arrays.empty()) return false;
    LocalPromotion(kernel, std::move(arrays)).run();
    return true;
}

} // namespace cuberef::passes
