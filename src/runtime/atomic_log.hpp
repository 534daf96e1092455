#pragma once

#include "engine/executable.hpp"
#include "passes/defer_atomics.hpp"

namespace cuberef::runtime {

/// One launch's log of deferred atomics.
class AtomicLog {
public:
    explicit AtomicLog(const passes::AtomicLogLayout& layout);

    engine::Binding binding() const;
    /// Makes the atomics that cubes `first` up to `last` have logged, in order, and empties their columns.
    void commit(const engine::Binding* bindings, u64 first, u64 last);

private:
    using Layout = passes::AtomicLogLayout;

    const Layout& layout_;
    std::unique_ptr<Layout::Entry[]> entries_;
};

} // namespace cuberef::runtime
