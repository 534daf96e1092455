#include "passes/fold.hpp"

#include "ir/scalar_meaning.hpp"
#include "ir/typing.hpp"
#include "passes/identities.hpp"
#include "passes/rewriter.hpp"

#include <algorithm>
#include <cstring>

namespace cuberef::passes {
namespace {

/// Up to this many ops, running both sides of a branch is cheaper than testing which is needed.
constexpr std::size_t speculation_budget = 8;

bool is_cheap(const Op& op) {
    return is_pure(op.code) && info(op.code).tier != Tier::Library && op.code != Opcode::Div &&
           op.code != Opcode::Rem && op.code != Opcode::Sqrt;
}

class Folder final : public Rewriter {
public:
    explicit Folder(Kernel& kernel) : Rewriter(kernel), identities_(builder()) {}

private:
    void rewrite(const Op& op) override {
        if (op.code == Opcode::If) return branch(op);
        if (op.code == Opcode::Loop) return loop(op);
        if (op.code == Opcode::BreakIf && mapped(op.operands[0]).is(0)) return;
        if (op.code == Opcode::LoadLanes && load_constant(op)) return;
        // A guarded Reinterpret carries a promise that emitting it anew would lose.
        if (scalar_function(op) == nullptr || (op.guarded && !mapped(op.operands[0]).is_constant))
            return copy(op);
        bind(op.result(), identities_.emit(op.code, mapped(op.operands), op.result().scalar()));
    }

    bool load_constant(const Op& op) {
        const Memory& memory = kernel().memories[op.target];
        const Value index = mapped(op.operands[0]);
        if (memory.space != Space::Constant || !index.is_constant ||
            index.bits() >= memory.bytes() / op.type.bytes())
            return false;
        const std::byte* lane = memory.data.data() + index.bits() * op.type.bytes();
        for (const Value result : op.results) {
            u64 bits = 0;
            std::memcpy(&bits, lane, size_of(op.type.scalar));
            bind(result, constant(result.scalar(),
                                  is_signed(op.type.scalar) ? sign_extend(op.type.scalar, bits) : bits));
            lane += size_of(op.type.scalar);
        }
        return true;
    }

    Values inlined(const Region& region) {
        rewrite_ops(region);
        return mapped(region.yields);
    }

    Value select(Value condition, Value a, Value b) {
        return identities_.emit(Opcode::Select, {condition, a, b}, a.scalar());
    }

    void branch(const Op& op) {
        const Value condition = mapped(op.operands[0]);
        if (condition.is_constant) return bind(op.results, inlined(op.regions[condition.is(0) ? 1 : 0]));

        const auto cheap = [](const Region& region) { return std::ranges::all_of(region.ops, is_cheap); };
        if (op.regions[0].ops.size() + op.regions[1].ops.size() <= speculation_budget &&
            std::ranges::all_of(op.regions, cheap)) {
            const Values taken = inlined(op.regions[0]);
            const Values other = inlined(op.regions[1]);
            for (std::size_t i = 0; i < taken.size(); ++i)
                bind(op.results[i], select(condition, taken[i], other[i]));
            return;
        }

        const u32 first_inner = kernel().value_count;
        Region then = rewrite_region(op.regions[0]);
        Region otherwise = rewrite_region(op.regions[1]);
        builder().set_location(op.location);
        const Values taken = then.yields;
        const Values other = otherwise.yields;
        const Values results = builder().if_(condition, std::move(then), std::move(otherwise));
        builder().region().ops.back().guarded = op.guarded;
        const auto outer = [&](Value value) { return value.is_constant || value.id() < first_inner; };
        for (std::size_t i = 0; i < results.size(); ++i)
            bind(op.results[i],
                 outer(taken[i]) && outer(other[i]) ? select(condition, taken[i], other[i]) : results[i]);
    }

    /// A carried value that never changes is replaced by its initial value, for dead code to collect.
    void loop(const Op& op) {
        const Region& body = op.regions[0];
        Op fresh = header_of(op);
        fresh.operands = mapped(op.operands);
        const Values arguments = builder().open(types_of(body.arguments));
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const bool invariant = body.yields[i] == body.arguments[i] || body.yields[i] == op.operands[i];
            bind(body.arguments[i], invariant ? fresh.operands[i] : arguments[i]);
        }
        fresh.regions.push_back(builder().close(inlined(body)));
        builder().set_location(op.location);
        bind(op.results, builder().append(std::move(fresh), types_of(op.results)));
    }

    Identities identities_;
};

} // namespace

void fold(Kernel& kernel) {
    Folder(kernel).run();
}

} // namespace cuberef::passes
