#include "passes/unroll.hpp"

#include "ir/diagnostic.hpp"
#include "ir/limits.hpp"
#include "ir/scalar_meaning.hpp"
#include "passes/rewriter.hpp"

#include <fmt/core.h>

namespace cuberef::passes {
namespace {

/// The most ops that unrolling may make of an innermost loop, unasked.
constexpr std::size_t short_loop_budget = 160;
/// The same for a loop that indexes a local array, which constant indices put in registers.
constexpr std::size_t local_array_budget = 2048;
/// No loop is unrolled unasked in a kernel that has grown to this many values.
constexpr std::size_t kernel_budget = 16384;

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
        const auto indexes_local = [&](const Op& op) {
            return is_access(op.code) && kernel().memories[op.target].space == Space::Local &&
                   !op.operands[0].is_constant;
        };
        if (contains(loop.regions[0], indexes_local)) return local_array_budget;
        return contains(loop.regions[0], [](const Op& op) { return op.code == Opcode::Loop; })
                   ? 0
                   : short_loop_budget;
    }

    void rewrite(const Op& op) override {
        if (op.code != Opcode::Loop) return copy(op);
        TripCounter counter(op);
        if (!counter.is_decided()) return copy(op);
        const std::size_t most = budget(op) / count_ops(op.regions[0]);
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
