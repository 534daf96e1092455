#include "passes/lower_complex.hpp"

#include "passes/math/complex_functions.hpp"
#include "passes/rewriter.hpp"

#include <algorithm>
#include <stdexcept>

namespace cuberef::passes {
namespace {

using math::Complex;

bool has_parts(Type type) {
    return is_complex(type.scalar);
}

/// A function of f64 parts; one of one operand ignores `w`.
Complex wide_function(Opcode code, Complex z, Complex w) {
    switch (code) {
    case Opcode::Div: return math::divide(z, w);
    case Opcode::Powf: return math::complex_pow(z, w);
    case Opcode::Sqrt: return math::complex_sqrt(z);
    case Opcode::Exp: return math::complex_exp(z);
    case Opcode::Log: return math::complex_log(z);
    case Opcode::Sin: return math::complex_sin(z);
    case Opcode::Cos: return math::complex_cos(z);
    case Opcode::Tanh: return math::complex_tanh(z);
    default: throw std::logic_error(std::string(info(code).name) + " has no lowering on complex numbers");
    }
}

Values both(Complex z) {
    return {z.re, z.im};
}

Values function(Opcode code, Complex z, Complex w) {
    switch (code) {
    case Opcode::Real: return {z.re};
    case Opcode::Imag: return {z.im};
    case Opcode::Conj: return {z.re, -z.im};
    case Opcode::Neg: return {-z.re, -z.im};
    case Opcode::Add:
    case Opcode::Sub: return {z.re.apply(code, w.re), z.im.apply(code, w.im)};
    case Opcode::Mul: return both(math::multiply(z, w));
    case Opcode::Abs: return {z.re.apply(Opcode::Hypot, z.im)};
    case Opcode::Eq:
    case Opcode::Ne: {
        const Term re = z.re.apply(code, w.re);
        return {re.apply(code == Opcode::Eq ? Opcode::And : Opcode::Or, z.im.apply(code, w.im))};
    }
    default: {
        const Complex wide = z.cast(Scalar::F64);
        return both(wide_function(code, wide, w.cast(Scalar::F64)).cast(z.re.scalar()));
    }
    }
}

class ComplexSplitter final : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Types convert(Type type) const override {
        return Types(has_parts(type) ? 2 : 1, component_of(type.scalar));
    }

    void rewrite(const Op& op) override {
        if (has_parts(op.type) && (is_access(op.code) || op.code == Opcode::Length)) {
            Op on_parts = op;
            on_parts.type = {component_of(op.type.scalar), 2U * op.type.lanes};
            return copy(on_parts);
        }
        const bool involved = std::ranges::any_of(op.operands, has_parts, &Value::type) ||
                              std::ranges::any_of(op.results, has_parts, &Value::type);
        if (!involved || info(op.code).signature == Signature::Control) return copy(op);
        bind(op.result(), lowered(op));
    }

    Complex pair(Value old) {
        const Values values = parts(old);
        return {term(values[0]), term(values[1])};
    }

    Values lowered(const Op& op) {
        switch (op.code) {
        case Opcode::MakeComplex: return mapped(op.operands);
        case Opcode::Cast: return cast(op.operands[0], component_of(op.type.scalar));
        case Opcode::Select: {
            const Complex z = pair(op.operands[1]);
            const Complex w = pair(op.operands[2]);
            return {select(operand(op, 0), z.re, w.re), select(operand(op, 0), z.im, w.im)};
        }
        case Opcode::PlaneShuffle: {
            const Complex z = pair(op.operands[0]);
            return {z.re.apply(op.code, operand(op, 1)), z.im.apply(op.code, operand(op, 1))};
        }
        default: return function(op.code, pair(op.operands.front()), pair(op.operands.back()));
        }
    }

    Values cast(Value old, Scalar part) {
        if (has_parts(old.type)) return both(pair(old).cast(part));
        return {builder().cast(mapped(old), part), constant(part, 0)};
    }
};

} // namespace

void lower_complex(Kernel& kernel) {
    if (uses_type(kernel, has_parts)) ComplexSplitter(kernel).run();
}

} // namespace cuberef::passes
