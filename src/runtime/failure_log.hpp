#pragma once

#include "engine/executable.hpp"
#include "passes/pipeline.hpp"

namespace cuberef::runtime {

/// One launch's log of faults, stray accesses and deadlocks.
class FailureLog {
public:
    explicit FailureLog(const passes::Lowered& lowered);

    engine::Binding binding();
    /// Throws `LaunchError` for the lowest cube that has failed, if any has.
    void check(const engine::Binding* bindings) const;

private:
    using Record = std::array<u32, passes::FailureLogLayout::unit_words>;

    [[noreturn]] void report_fault(u64 word) const;
    [[noreturn]] void report_stray(std::size_t site, const engine::Binding* bindings) const;
    [[noreturn]] void report_deadlock(u32 cube) const;
    std::string describe(const std::vector<u32>& units) const;

    const passes::Lowered& lowered_;
    std::vector<u64> words_;
};

} // namespace cuberef::runtime
