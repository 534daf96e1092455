#pragma once

#include "interp/program.hpp"

#include <span>

namespace cuberef::interp {

/// One execution of a `Probe` op, by all the units that are active there.
struct ProbeEvent {
    u32 probe;
    /// The flattened position.
    u64 cube;
    const Mask& active;
    Machine& machine;
    std::span<const Operand> operands;
    /// If the op has a result, the observer sets it in every active unit.
    Operand result;

    /// Zero-extended.
    u64 operand(std::size_t i, u32 unit) const { return machine.get(operands[i], unit); }
};

/// Sees the probes of whole cubes, in the order in which they run.
class Observer {
public:
    virtual ~Observer() = default;
    virtual void observe(const ProbeEvent& event) = 0;
};

/// Lends an observer to each `Executable::run` of a launch, on any thread.
class Observers {
public:
    virtual ~Observers() = default;
    virtual Observer& borrow() = 0;
    virtual void give_back(Observer& observer) = 0;
};

} // namespace cuberef::interp
