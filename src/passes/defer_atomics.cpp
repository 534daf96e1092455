#include "passes/defer_atomics.hpp"

#include "passes/cube_position.hpp"
#include "passes/rewriter.hpp"

#include <algorithm>

namespace cuberef::passes {
namespace {

using Layout = AtomicLogLayout;
constexpr Type entry_type(Scalar::U64, 2);

/// Those on the failure log may come in any order.
bool is_buffer_atomic(const Lowered& lowered, const Op& op) {
    return is_atomic(op.code) && lowered.kernel.memories[op.target].space == Space::Global &&
           op.target != lowered.failures.parameter;
}

bool can_defer(const Lowered& lowered) {
    const Kernel& kernel = lowered.kernel;
    const std::vector<u32> uses = use_counts(kernel);
    std::vector<bool> deferred(kernel.memories.size());
    std::size_t sites = 0;
    const auto on_buffer = [&](const Op& op) { return is_buffer_atomic(lowered, op); };
    const auto prevents = [&](const Op& op) {
        // A loop could fill any log.
        if (op.code == Opcode::Loop) return contains(op, on_buffer);
        if (!on_buffer(op)) return false;
        deferred[op.target] = true;
        return ++sites > 1U << Layout::site_bits || !atomic_arithmetic(op.code) || op.type.bytes() < 4 ||
               uses[op.result().id()] > 0;
    };
    const auto sees_cells = [&](const Op& op) {
        return (is_load(op.code) || is_store(op.code)) && deferred[op.target];
    };
    return !contains(kernel.body, prevents) && !contains(kernel.body, sees_cells);
}

/// Logging an atomic costs more than making it, so there must be other work to share among threads.
bool is_worthwhile(const Kernel& kernel) {
    return contains(kernel.body, [](const Op& op) {
        return op.code == Opcode::Loop || is_cube_barrier(op.code) || is_plane_op(op.code);
    });
}

class Deferral final : public Rewriter {
public:
    Deferral(Lowered& lowered, Layout& layout)
        : Rewriter(lowered.kernel), lowered_(lowered), layout_(layout),
          column_(flat_cube_position(builder(), Scalar::U32) % Layout::ring) {}

private:
    void rewrite(const Op& op) override {
        if (!is_buffer_atomic(lowered_, op)) return copy(op);
        constexpr u64 stray = ~u64{0} >> Layout::site_bits;
        const Term place =
            min(operand(op, 0).cast(Scalar::U64), stray) << Layout::site_bits | layout_.sites.size();
        const Term bits = operand(op, 1).reinterpret(unsigned_of_size(op.type.bytes())).cast(Scalar::U64);
        const Term count = term(builder().atomic(Opcode::AtomicAdd, layout_.parameter,
                                                 {column_ * entry_type.lanes, bits.like(1)}, Scalar::U64)[0]);
        const Term entry = (count.cast(Scalar::U32) + 1) * Layout::ring + column_;
        builder().append({.code = Opcode::StoreLanes,
                          .type = entry_type,
                          .target = layout_.parameter,
                          .operands = {entry, place, bits}});
        layout_.sites.push_back({op.code, op.target, op.type.scalar});
    }

    const Lowered& lowered_;
    Layout& layout_;
    Term column_;
};

} // namespace

std::optional<AtomicLogLayout> defer_atomics(Lowered& lowered) {
    Kernel& kernel = lowered.kernel;
    if (!lowered.order.cubes || lowered.specialisation.aliased || !can_defer(lowered) ||
        !is_worthwhile(kernel))
        return std::nullopt;

    Layout layout{.parameter =
                      add_hidden_parameter(kernel, {.name = "log", .element = entry_type, .writable = true})};
    Deferral(lowered, layout).run();
    layout.rows = 1 + static_cast<u32>(layout.sites.size()) * lowered.specialisation.units();
    return layout;
}

} // namespace cuberef::passes
