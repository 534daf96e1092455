#include "interp/handlers.hpp"

#include <algorithm>

namespace cuberef::interp {
namespace {

using ir::Arithmetic;

template <class Function>
Next for_each_word(const Instruction& op, Machine& machine, Function compute) {
    const Mask& mask = machine.mask(op.mask);
    u64* result = machine.bits(op.result);
    for (u32 word = mask.first_word(), end = mask.last_word(); word < end; ++word)
        result[word] = compute(word);
    return op.next();
}

template <class Function>
Handler on_words(Function /*stateless*/) {
    return [](const Instruction& op, Machine& machine) {
        const u64* a = machine.bits(op.a);
        const u64* b = machine.bits(op.b);
        const u64* c = machine.bits(op.c);
        return for_each_word(op, machine, [&](u32 word) { return Function{}(a[word], b[word], c[word]); });
    };
}

constexpr u64 choose(u64 condition, u64 a, u64 b) {
    return (condition & a) | (~condition & b);
}

} // namespace

Handler bit_arithmetic(Arithmetic op) {
    switch (op) {
    case Arithmetic::And: return on_words([](u64 a, u64 b, u64) { return a & b; });
    case Arithmetic::Or: return on_words([](u64 a, u64 b, u64) { return a | b; });
    case Arithmetic::Xor:
    case Arithmetic::Ne: return on_words([](u64 a, u64 b, u64) { return a ^ b; });
    case Arithmetic::Eq: return on_words([](u64 a, u64 b, u64) { return ~(a ^ b); });
    case Arithmetic::Not: return on_words([](u64 a, u64, u64) { return ~a; });
    case Arithmetic::Select: return on_words([](u64 a, u64 b, u64 c) { return choose(a, b, c); });
    default: return nullptr;
    }
}

Next spread_bit(const Instruction& op, Machine& machine) {
    const u64 bits = 0 - machine.scalar(op.a);
    return for_each_word(op, machine, [&](u32) { return bits; });
}

Next copy_bits(const Instruction& op, Machine& machine) {
    return for_each_word(op, machine, [&](u32 word) { return machine.bits(op.a)[word]; });
}

Next blend_bits(const Instruction& op, Machine& machine) {
    return for_each_word(op, machine, [&](u32 word) {
        return choose(machine.mask(op.mask).words[word], machine.bits(op.a)[word],
                      machine.bits(op.result)[word]);
    });
}

Next compare_counter(const Instruction& op, Machine& machine) {
    const Threshold threshold = op.threshold;
    const u64 largest = low_bits(threshold.width);
    const u64 bias = threshold.is_signed ? largest / 2 + 1 : 0;
    const u64 start = machine.scalar(op.a) ^ bias;
    const u64 bound = machine.scalar(op.b) ^ bias;
    const u64 flip = threshold.negated ? ~u64{0} : 0;
    const auto passing_from = [&](u64 value) {
        return value > bound ? 0
                             : std::min<u64>(bound - value, machine.units) + (threshold.inclusive ? 1 : 0);
    };
    const u64 passing = passing_from(start);
    if (largest - start >= machine.units)
        return for_each_word(op, machine, [&](u32 word) { return units_before(passing, word) ^ flip; });

    // The counter starts again from its lowest value at this unit.
    const u64 wrap = largest - start + 1;
    return for_each_word(op, machine, [&](u32 word) {
        return flip ^ choose(units_before(wrap, word), units_before(passing, word),
                             units_before(wrap + passing_from(0), word));
    });
}

Next plane_mask(const Instruction& op, Machine& machine) {
    const Mask& mask = machine.mask(op.mask);
    const u32 plane = machine.plane;
    u64* result = machine.bits(op.result);
    for (u32 unit = mask.first * group_units & ~(plane - 1); unit < mask.last * group_units; unit += plane) {
        const u64 votes = machine.bits(op.a)[unit / word_units] & mask.words[unit / word_units];
        std::fill_n(result + unit, plane, (votes >> unit % word_units) & low_bits(plane));
    }
    return op.next();
}

} // namespace cuberef::interp
