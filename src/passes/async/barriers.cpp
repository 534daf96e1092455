#include "passes/async/barriers.hpp"

#include <fmt/core.h>

namespace cuberef::passes::async {
namespace {

/// As in the hardware.
constexpr u32 most_arrivals = (1U << 20) - 1;

Term is_arrival_count(Term count) {
    return count - 1 < most_arrivals;
}

} // namespace

// A stray index is limited, so that scaling cannot wrap it back into the array.
Barrier::Barrier(u32 memory, Term index, const Faults& faults)
    : builder_(index.builder()), faults_(faults), memory_(memory),
      shared_(builder_.kernel().memories[memory].space == Space::Shared),
      first_(min(index, builder_.kernel().memories[memory].length / barrier_words) * u32{barrier_words}) {}

Term Barrier::read(BarrierWord word) const {
    const Term index = first_ + u32{word};
    return index.like(shared_ ? builder_.atomic(Opcode::AtomicLoad, memory_, {index})[0]
                              : builder_.load(memory_, index));
}

void Barrier::write(BarrierWord word, Term value) const {
    const Term index = first_ + u32{word};
    const Term wide = value.cast(Scalar::U64);
    if (!shared_) return builder_.store(memory_, index, wide);
    builder_.atomic(Opcode::AtomicStore, memory_, {index, wide});
}

Term Barrier::add(BarrierWord word, Term value) const {
    const Term wide = value.cast(Scalar::U64);
    if (shared_) return wide.like(builder_.atomic(Opcode::AtomicAdd, memory_, {first_ + u32{word}, wide})[0]);
    const Term old = read(word);
    write(word, old + wide);
    return old;
}

void Barrier::init(Term arrivals) const {
    faults_.require(is_arrival_count(arrivals),
                    fmt::format("a barrier expects 1 to {} arrivals", most_arrivals));
    write(expected_word, arrivals);
    for (const BarrierWord word : {phase_word, arrived_word, bytes_word})
        write(word, arrivals.like(0));
}

Term Barrier::arrive(Term arrivals) const {
    const Term earlier = add(arrived_word, arrivals);
    const Term phase = (earlier / max(read(expected_word), 1)).cast(Scalar::U32);
    settle();
    return phase;
}

void Barrier::expect_bytes(Term bytes) const {
    add(bytes_word, bytes);
}

void Barrier::receive_bytes(Term bytes) const {
    add(bytes_word, 0 - bytes.cast(Scalar::U64));
}

// One op may bring the arrivals of several phases.
void Barrier::settle() const {
    when(equal(read(bytes_word), 0), [&] {
        const Term arrived = read(arrived_word);
        write(phase_word, arrived / max(read(expected_word), 1));
    });
}

void Barrier::wait(Term token) const {
    wait_until([&](Term ended) { return (ended - token).cast(Scalar::I32) > 0; });
}

void Barrier::wait_parity(Term parity) const {
    wait_until([&](Term ended) { return unequal((ended ^ parity) & 1, 0); });
}

void Barrier::wait_until(const std::function<Term(Term)>& is_over) const {
    const auto test = [&] {
        const Term initialised = is_arrival_count(read(expected_word));
        return initialised & is_over(read(phase_word).cast(Scalar::U32));
    };
    if (!shared_) {
        faults_.require(test(),
                        fmt::format("deadlock: it waits at its own barrier `{}`, whose phase is not over",
                                    builder_.kernel().memories[memory_].name));
        return;
    }
    builder_.open();
    builder_.break_if(test());
    builder_.loop({}, builder_.close());
}

} // namespace cuberef::passes::async
