#include "gpu/routines.hpp"

#include "gpu/library.hpp"
#include "ir/typing.hpp"
#include "passes/canonicalise_nans.hpp"
#include "passes/lower_math.hpp"
#include "passes/rewriter.hpp"

#include <algorithm>
#include <cctype>

namespace cuberef::gpu {
namespace {

using namespace passes;

bool is_outlined(const Op& op) {
    const Signature signature = info(op.code).signature;
    const bool by_lane = signature == Signature::Same || signature == Signature::Part ||
                         signature == Signature::Test || signature == Signature::Power ||
                         op.code == Opcode::Cast;
    if (!by_lane || op.code == Opcode::Normalize) return false;
    const std::array ends{op.operands[0].scalar(), op.result().scalar()};
    // A call's NaN counts as computed, but that of a cast to tf32 has bits of its own.
    const auto is_awkward = [](Scalar type) {
        return is_in(type, family::complex | family::packed) || is_f32_alias(type);
    };
    return std::ranges::any_of(ends, [](Scalar type) { return is_float(type) && size_of(type) < 4; }) &&
           std::ranges::none_of(ends, is_awkward);
}

} // namespace

std::string Routine::name() const {
    if (code == Opcode::Cast) return typed(to_string(operands[0]) + "_to", result);
    std::string stem(info(code).spelling);
    if (std::isalpha(stem[0]) == 0) {
        stem = info(code).name;
        stem[0] = static_cast<char>(std::tolower(stem[0]));
    }
    return typed(stem, operands[0].scalar);
}

Kernel Routine::body() const {
    Kernel kernel{.name = name()};
    Builder builder(kernel);
    Callees ends;
    const Values inputs = ends.call(builder, {"operands"}, {}, operands);
    for (std::size_t i = 0; i < inputs.size(); ++i)
        kernel.value_names[inputs[i].id()] = std::string(1, "xyz"[i]);
    ends.call(builder, {"result"},
              {code == Opcode::Cast ? builder.cast(inputs[0], result) : builder.apply(code, inputs)}, {});
    builder.finish();

    // A narrow function calls the one for f32.
    if (size_of(operands[0].scalar) >= 4) lower_math(kernel);
    kernel = lower(std::move(kernel), {}, {.for_gpu = true}).kernel;
    canonicalise_nans(kernel);
    Region& region = kernel.body;
    region.arguments = region.ops.front().results;
    region.ops.erase(region.ops.begin());
    return kernel;
}

Routine routine_for(const Op& op) {
    Routine routine{op.code, {}, op.result().scalar()};
    for (const Value operand : op.operands)
        routine.operands.emplace_back(operand.scalar());
    return routine;
}

bool is_math(const Op& op) {
    return is_pure(op.code) && (info(op.code).tier == Tier::Library || info(op.code).tier == Tier::Lowered);
}

void outline_narrow_floats(Kernel& kernel, Callees& callees, Routines& routines) {
    replace_ops(kernel, is_outlined, [&](Builder& builder, const Op& op, const std::vector<Term>& operands) {
        const Routine routine = routine_for(op);
        routines.emplace(routine.name(), routine);
        Values lanes;
        for (u32 lane = 0; lane < op.result().type.lanes; ++lane) {
            Values parts;
            for (const Term operand : operands)
                parts.push_back(operand.value().type.is_line()
                                    ? operand.apply(Opcode::Extract, constant(Scalar::U32, lane))
                                    : operand);
            lanes.push_back(callees.call(builder, {routine.name()}, parts, {routine.result})[0]);
        }
        return lanes.size() == 1 ? lanes[0] : builder.apply(Opcode::MakeLine, lanes);
    });
}

} // namespace cuberef::gpu
