#include "passes/native_halves.hpp"

#include "passes/counted_loop.hpp"
#include "passes/fold.hpp"
#include "passes/math/narrow_floats.hpp"
#include "passes/remove_dead_code.hpp"

namespace cuberef::passes {
namespace {

using namespace ir;

/// A formula as the passes leave it, which is taken from the lowering itself so that the two cannot drift
/// apart.
class Formula {
public:
    Formula(Scalar input, Term (*lower)(Term, Scalar)) {
        Builder builder(kernel_);
        const u32 source = builder.add_memory({.name = "source", .element = input});
        const Value result = lower({builder, builder.load(source, constant(Scalar::U32, 0))}, Scalar::F16);
        const u32 sink = builder.add_memory({.name = "sink", .element = result.type, .writable = true});
        builder.store(sink, constant(Scalar::U32, 0), result);
        builder.finish();
        fold(kernel_);
        definitions_ = definitions(kernel_);
    }

    /// The input from which the formula makes `value`, if it does.
    std::optional<Value> input_of(Value value, const Definitions& definitions) const {
        std::optional<Value> input;
        return matches(kernel_.body.ops.back().operands[1], value, definitions, input) ? input : std::nullopt;
    }

private:
    bool matches(Value wanted, Value found, const Definitions& definitions,
                 std::optional<Value>& input) const {
        if (wanted.is_constant || wanted.type != found.type) return wanted == found;
        const Op& step = *definitions_[wanted.id()];
        if (is_load(step.code)) return (input = input.value_or(found)) == found;
        const Op* op = made_by(definitions, found, step.code);
        if (op == nullptr || converts_half(*op)) return false;
        for (std::size_t i = 0; i < step.operands.size(); ++i)
            if (!matches(step.operands[i], op->operands[i], definitions, input)) return false;
        return true;
    }

    Kernel kernel_;
    Definitions definitions_;
};

} // namespace

void find_half_conversions(Kernel& kernel) {
    if (!contains(kernel.body, [](const Op& op) { return op.code == Opcode::Reinterpret; })) return;
    static const std::array<Formula, 2> formulas{Formula(Scalar::U32, math::decode_narrow),
                                                 Formula(Scalar::F32, math::encode_narrow)};
    const Definitions defined_by = definitions(kernel);
    bool found = false;
    walk(kernel.body, [&](Op& op) {
        if (op.code != Opcode::Reinterpret && op.code != Opcode::Select) return;
        for (const Formula& formula : formulas) {
            if (const std::optional<Value> input = formula.input_of(op.result(), defined_by)) {
                op = {.code = Opcode::Cast,
                      .type = Scalar::F16,
                      .location = op.location,
                      .operands = {*input},
                      .results = op.results};
                found = true;
            }
        }
    });
    if (found) remove_dead_code(kernel);
}

} // namespace cuberef::passes
