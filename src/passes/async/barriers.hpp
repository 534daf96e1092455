#pragma once

#include "passes/async/faults.hpp"

namespace cuberef::passes::async {

/// A barrier's state is four u64: the arrivals that end a phase, the phases that have ended, all arrivals so
/// far, and the bytes expected less those received.
enum BarrierWord : u8 { expected_word, phase_word, arrived_word, bytes_word, barrier_words };

/// One barrier, for each unit. Its array must already hold `BarrierState`. All numbers are u32.
///
/// Shared state is only touched by atomics, so the units of a plane act on it one after the other.
class Barrier {
public:
    Barrier(u32 memory, Term index, const Faults& faults);

    void init(Term arrivals) const;
    /// Gives the phase in which the unit has arrived, which is its token.
    Term arrive(Term arrivals) const;
    /// These two leave the phase open, even if they complete it, until `settle` or `arrive`.
    void expect_bytes(Term bytes) const;
    void receive_bytes(Term bytes) const;
    void settle() const;

    void wait(Term token) const;
    void wait_parity(Term parity) const;

private:
    /// `is_over` is given the number of phases that have ended.
    void wait_until(const std::function<Term(Term)>& is_over) const;
    Term read(BarrierWord word) const;
    void write(BarrierWord word, Term value) const;
    /// Gives the old value.
    Term add(BarrierWord word, Term value) const;

    Builder& builder_;
    const Faults& faults_;
    u32 memory_;
    bool shared_;
    Term first_;
};

} // namespace cuberef::passes::async
