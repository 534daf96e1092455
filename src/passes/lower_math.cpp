#include "passes/lower_math.hpp"

#include "passes/math/real_functions.hpp"
#include "passes/rewriter.hpp"

namespace cuberef::passes {
namespace {

bool needs_lowering(const Op& op) {
    if (info(op.code).tier == Tier::Library) return op.result().type != Scalar::F64;
    return op.code == Opcode::Log1p || op.code == Opcode::Erf || op.code == Opcode::InverseSqrt ||
           op.code == Opcode::Rhypot || op.code == Opcode::Powi;
}

/// Every operand, an integer exponent too, is exact in f64.
Term in_f64(Builder& builder, Opcode code, const std::vector<Term>& operands) {
    Values wide;
    for (const Term operand : operands)
        wide.push_back(operand.cast(Scalar::F64));
    const Term x(builder, wide[0]);
    if (code == Opcode::Log1p) return math::log1p_f64(x);
    if (code == Opcode::Rhypot) return math::rhypot_f64(x, x.like(wide[1]));
    return x.like(builder.apply(code == Opcode::Powi ? Opcode::Powf : code, wide));
}

Value lower(Builder& builder, const Op& op, const std::vector<Term>& operands) {
    const Term x = operands[0];
    switch (op.code) {
    case Opcode::Exp: return math::exp_f32(x);
    case Opcode::Log: return math::log_f32(x);
    case Opcode::Sin: return math::sin_f32(x);
    case Opcode::Cos: return math::cos_f32(x);
    case Opcode::Tanh: return math::tanh_f32(x);
    case Opcode::Powf: return math::powf_f32(x, operands[1]);
    case Opcode::Atan2: return math::atan2_f32(x, operands[1]);
    case Opcode::Hypot: return math::hypot_f32(x, operands[1]);
    case Opcode::Fmod: return math::fmod_f32(x, operands[1]);
    case Opcode::Erf: return math::erf(x);
    case Opcode::InverseSqrt: return math::inverse_sqrt(x);
    default: return in_f64(builder, op.code, operands).cast(x.scalar());
    }
}

} // namespace

bool rests_on_f64_library(Opcode code, Scalar type) {
    const bool is_library = info(code).tier == Tier::Library && code != Opcode::Fmod;
    if (is_complex(type)) return is_library || code == Opcode::Abs || code == Opcode::Sqrt;
    const bool is_inline = code == Opcode::Exp || code == Opcode::Log || code == Opcode::Sin ||
                           code == Opcode::Cos || code == Opcode::Tanh;
    return code == Opcode::Powi || (is_library && (type == Scalar::F64 || !is_inline));
}

void lower_math(Kernel& kernel) {
    replace_ops(kernel, needs_lowering, lower);
}

} // namespace cuberef::passes
