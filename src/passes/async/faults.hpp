#pragma once

#include "passes/failure_log.hpp"
#include "passes/loops.hpp"

#include <algorithm>

namespace cuberef::passes::async {

/// Emits the tests for what a GPU would trap on.
class Faults {
public:
    /// Without a `layout`, nothing is logged.
    Faults(Builder& builder, FailureLogLayout* layout, u32 log)
        : builder_(builder), layout_(layout), log_(log) {}

    /// Fails the launch with `cause` if a unit gets here and `holds` is false. Gives `holds`.
    Term require(Term holds, const std::string& cause) const {
        if (!layout_ || holds.value().is(1)) return holds;
        const Location here = builder_.location();
        auto& known = layout_->faults;
        const auto found = std::ranges::find_if(known, [&](const FailureLogLayout::Fault& fault) {
            return fault.location.line == here.line && fault.location.source == here.source &&
                   fault.cause == cause;
        });
        const auto number = static_cast<u32>(found - known.begin());
        if (found == known.end()) known.push_back({here, cause});
        when(!holds, [&] {
            const Term unit(builder_, builder_.builtin(Builtin::UnitPos));
            log_failure(builder_, log_, unit.like(u32{FailureLogLayout::fault_word}),
                        unit | number << FailureLogLayout::unit_bits);
        });
        return holds;
    }

private:
    Builder& builder_;
    FailureLogLayout* layout_;
    u32 log_;
};

} // namespace cuberef::passes::async
