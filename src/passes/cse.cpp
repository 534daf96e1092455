#include "passes/cse.hpp"

#include "passes/rewriter.hpp"
#include "passes/shapes.hpp"

#include <algorithm>
#include <utility>

namespace cuberef::passes {
namespace {

/// All that decides the results of a pure op or a load.
struct Expression {
    Opcode code;
    Type type;
    Type result;
    bool guarded;
    u32 target;
    /// For a load, how many times its memory may have been written.
    u32 version;
    std::array<Value, 3> operands{};

    friend bool operator==(const Expression&, const Expression&) = default;
};

struct ExpressionHash {
    std::size_t operator()(const Expression& expression) const {
        u64 hash = static_cast<u64>(expression.code) + (u64{expression.target} << 8) +
                   (u64{expression.version} << 32);
        for (const Value operand : expression.operands)
            hash = (hash ^ operand.payload) * 0x9E3779B97F4A7C15 + (hash >> 32);
        return hash;
    }
};

class Cse final : public Rewriter {
public:
    Cse(Kernel& kernel, const Specialisation& specialisation)
        : Rewriter(kernel), specialisation_(specialisation), versions_(kernel.memories.size()) {}

private:
    void rewrite_ops(const Region& region) override {
        const std::size_t expressions = added_.size();
        const std::size_t outcomes = settled_.size();
        if (entering_) assume(entering_->first, &region == entering_->second);
        const auto entered = std::exchange(entering_, std::nullopt);
        Rewriter::rewrite_ops(region);
        entering_ = entered;
        for (; added_.size() > expressions; added_.pop_back())
            available_.erase(added_.back());
        for (; settled_.size() > outcomes; settled_.pop_back())
            outcomes_.erase(settled_.back());
    }

    void assume(Value condition, bool outcome) {
        if (!condition.is_constant && outcomes_.try_emplace(condition.id(), outcome).second)
            settled_.push_back(condition.id());
    }

    Values operands_of(const Op& op) const {
        Values operands = mapped(op.operands);
        for (Value& value : operands)
            if (value.type == Scalar::Bool && !value.is_constant)
                if (const auto found = outcomes_.find(value.id()); found != outcomes_.end())
                    value = boolean(found->second);
        return operands;
    }

    void note_writes(const Op& op) {
        const bool writes = is_store(op.code) || is_atomic(op.code);
        const bool synchronises = info(op.code).signature == Signature::Sync || is_atomic(op.code);
        if (writes) ++versions_[op.target];
        if (synchronises || (writes && specialisation_.aliased)) ++epoch_;
    }

    void rewrite(const Op& op) override {
        if (is_pure(op.code) || is_load(op.code)) return reuse(op);
        note_writes(op);
        // A later iteration sees what an earlier one wrote.
        if (op.code == Opcode::Loop) walk(op.regions[0], [&](const Op& inner) { note_writes(inner); });
        if (op.code == Opcode::If) entering_ = {mapped(op.operands[0]), op.regions.data()};
        copy(op);
        entering_.reset();
        if (op.code == Opcode::BreakIf) assume(mapped(op.operands[0]), false);
    }

    void reuse(const Op& op) {
        Op fresh = header_of(op);
        fresh.operands = operands_of(op);
        const bool changes = is_load(op.code) && may_change(kernel().memories[op.target], specialisation_);
        const bool typed = is_load(op.code) || op.code == Opcode::Length;
        Expression expression{op.code,          typed ? op.type : Type{},
                              op.result().type, op.guarded,
                              op.target,        changes ? versions_[op.target] + epoch_ : 0};
        std::ranges::copy(fresh.operands, expression.operands.begin());
        const auto order = [](Value value) { return std::pair(value.is_constant, value.payload); };
        if ((op.code == Opcode::Add || op.code == Opcode::Mul) && is_integer(op.result().scalar()))
            std::ranges::sort(std::span(expression.operands).first(2), {}, order);
        const auto [entry, is_new] = available_.try_emplace(expression);
        if (is_new) {
            added_.push_back(expression);
            entry->second = builder().append(std::move(fresh), Types(op.results.size(), op.result().type));
        }
        bind(op.results, entry->second);
    }

    const Specialisation& specialisation_;
    std::unordered_map<Expression, Values, ExpressionHash> available_;
    std::vector<Expression> added_;
    std::unordered_map<u32, bool> outcomes_;
    std::vector<u32> settled_;
    /// While an If's regions are being entered: its condition, and the region where that holds.
    std::optional<std::pair<Value, const Region*>> entering_;
    std::vector<u32> versions_;
    /// Counts the ops after which any memory may have changed.
    u32 epoch_ = 0;
};

} // namespace

void cse(Kernel& kernel, const Specialisation& specialisation) {
    Cse(kernel, specialisation).run();
}

} // namespace cuberef::passes
