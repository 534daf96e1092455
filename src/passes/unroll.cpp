#include "passes/unroll.hpp"

#include "ir/diagnostic.hpp"
#include "ir/limits.hpp"
#include "ir/scalar_meaning.hpp"
#include "passes/rewriter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace cuberef::passes {
namespace {

/// The most code that unrolling may make of an innermost loop, unasked.
constexpr std::size_t short_loop_budget = 160;
/// The same for a loop that indexes a local array, which constant indices put in registers.
constexpr std::size_t local_array_budget = 2048;
/// No loop is unrolled unasked in a kernel that has grown to this many values.
constexpr std::size_t kernel_budget = 16384;

/// Roughly the core ops that it will become.
std::size_t code_size(const Region& region) {
    constexpr std::size_t function_size = 16;
    std::size_t size = 0;
    walk(region, [&](const Op& op) {
        if (is_access(op.code))
            size += op.type.lanes == 1 ? 1 : 4 * op.type.lanes;
        else
            size += is_pure(op.code) && !op.operands.empty() && !is_arithmetic(op.code) ? function_size : 1;
    });
    return size;
}

/// Runs the part of a loop that decides when it ends.
class TripCounter {
public:
    explicit TripCounter(const Op& loop) : loop_(loop), body_(loop.regions[0]) {}

    /// Whether the loop has an exit, and arithmetic on constants decides them all.
    bool is_decided() {
        std::unordered_map<u32, const Op*> defined_by;
        std::unordered_map<u32, std::size_t> argument_places;
        Values pending;
        for (std::size_t i = 0; i < body_.arguments.size(); ++i)
            argument_places[body_.arguments[i].id()] = i;
        for (const Op& op : body_.ops) {
            for (const Value result : op.results)
                defined_by[result.id()] = &op;
            if (op.code == Opcode::BreakIf) pending.push_back(op.operands[0]);
        }
        if (pending.empty()) return false;
        while (!pending.empty()) {
            const Value value = pending.back();
            pending.pop_back();
            if (value.is_constant || !known_.try_emplace(value.id()).second) continue;
            if (const auto place = argument_places.find(value.id()); place != argument_places.end()) {
                if (!loop_.operands[place->second].is_constant) return false;
                known_[value.id()] = loop_.operands[place->second].bits();
                carried_.push_back(place->second);
                pending.push_back(body_.yields[place->second]);
                continue;
            }
            const auto found = defined_by.find(value.id());
            if (found == defined_by.end() || scalar_function(*found->second) == nullptr) return false;
            pending.insert(pending.end(), found->second->operands.begin(), found->second->operands.end());
        }
        return true;
    }

    /// How many BreakIfs are passed before one is taken, unless that takes more than `most` iterations.
    std::optional<std::size_t> exits_passed(std::size_t most) {
        std::size_t passed = 0;
        std::vector<u64> next(carried_.size());
        for (std::size_t iteration = 0; iteration <= most; ++iteration) {
            for (const Op& op : body_.ops) {
                const auto operand = [&](std::size_t i) {
                    return i < op.operands.size() ? bits(op.operands[i]) : 0;
                };
                if (op.code == Opcode::BreakIf) {
                    if (operand(0) != 0) return passed;
                    ++passed;
                } else if (!op.results.empty() && known_.contains(op.result().id())) {
                    known_[op.result().id()] = scalar_function(op)(operand(0), operand(1), operand(2));
                }
            }
            for (std::size_t i = 0; i < next.size(); ++i)
                next[i] = bits(body_.yields[carried_[i]]);
            for (std::size_t i = 0; i < next.size(); ++i)
                known_[body_.arguments[carried_[i]].id()] = next[i];
        }
        return std::nullopt;
    }

private:
    u64 bits(Value value) const { return value.is_constant ? value.bits() : known_.at(value.id()); }

    const Op& loop_;
    const Region& body_;
    std::unordered_map<u32, u64> known_;
    std::vector<std::size_t> carried_;
};

class Unroller final : public Rewriter {
public:
    using Rewriter::Rewriter;
    bool changed() const { return changed_; }

private:
    std::size_t budget(const Op& loop) const {
        if (loop.unroll) return limits::ops;
        if (kernel().value_count > kernel_budget) return 0;
        const auto is_loop = [](const Op& op) { return op.code == Opcode::Loop; };
        if (!moves_in_local_array(loop)) return contains(loop.regions[0], is_loop) ? 0 : short_loop_budget;
        // Inner loops go first, so that the size is known.
        const auto will_grow = [&](const Op& op) {
            return is_loop(op) && moves_in_local_array(op) && TripCounter(op).is_decided();
        };
        return contains(loop.regions[0], will_grow) ? 0 : local_array_budget;
    }

    bool moves_in_local_array(const Op& loop) const {
        std::unordered_set<u32> moving;
        const auto moves = [&](Value value) { return !value.is_constant && moving.contains(value.id()); };
        for (const Value argument : loop.regions[0].arguments)
            moving.insert(argument.id());
        return contains(loop.regions[0], [&](const Op& op) {
            if (is_pure(op.code) && std::ranges::any_of(op.operands, moves)) moving.insert(op.result().id());
            if (op.code == Opcode::Loop)
                for (std::size_t i = 0; i < op.operands.size(); ++i)
                    if (moves(op.operands[i])) moving.insert(op.regions[0].arguments[i].id());
            return is_access(op.code) && kernel().memories[op.target].space == Space::Local &&
                   moves(op.operands[0]);
        });
    }

    void rewrite(const Op& op) override {
        if (op.code != Opcode::Loop) return copy(op);
        TripCounter counter(op);
        if (!counter.is_decided()) return copy(op);
        const std::size_t most =
            std::max<std::size_t>(1, budget(op) / (op.unroll ? count_ops : code_size)(op.regions[0]));
        if (const std::optional<std::size_t> passed = counter.exits_passed(most)) return expand(op, *passed);
        if (op.unroll)
            throw LaunchError(diagnostic(
                kernel(), op.location,
                fmt::format("unrolling more than {} iterations of this loop would pass the limit of {} ops; "
                            "remove `#[unroll]`",
                            most, limits::ops)));
        copy(op);
    }

    void expand(const Op& loop, std::size_t exits_to_pass) {
        changed_ = true;
        const Region& body = loop.regions[0];
        for (Values carried = mapped(loop.operands);; carried = mapped(body.yields)) {
            bind(body.arguments, carried);
            for (const Op& op : body.ops) {
                builder().set_location(op.location);
                if (op.code != Opcode::BreakIf)
                    rewrite(op);
                else if (exits_to_pass-- == 0)
                    return bind(loop.results, mapped(Values(op.operands.begin() + 1, op.operands.end())));
            }
        }
    }

    bool changed_ = false;
};

} // namespace

bool unroll(Kernel& kernel) {
    if (!contains(kernel.body, [](const Op& op) { return op.code == Opcode::Loop; })) return false;
    Unroller unroller(kernel);
    unroller.run();
    return unroller.changed();
}

} // namespace cuberef::passes
