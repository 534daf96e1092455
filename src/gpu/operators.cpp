#include "gpu/operators.hpp"

namespace cuberef::gpu {
namespace {

using ir::Arithmetic;
using ir::Opcode;

/// Empty where either language lacks it.
std::string_view vendor_name(Opcode code) {
    switch (code) {
    case Opcode::Powf: return "pow";
    case Opcode::InverseSqrt: return "rsqrt";
    case Opcode::Rhypot:
    case Opcode::Powi: return "";
    default: return info(code).spelling;
    }
}

/// PoCL's functions convert their operands to integers. For a NaN that the compiler can see, that is
/// undefined, and it drops the code around the call. So on a CPU it sees no operand.
Code vendor_call(std::string_view name, const ir::Op& op, std::vector<Code> x, const Target& target) {
    if (target.is_cpu)
        for (Code& operand : x)
            operand = called(typed("opaque", op.result().scalar()), {operand});
    return called(name, x);
}

Code math(const ir::Op& op, const std::vector<Code>& x, Module& module) {
    const bool is_library = info(op.code).tier == ir::Tier::Library && op.result().type == Scalar::F64;
    // Both languages promise an exact fmod.
    if (op.code == Opcode::Fmod) return vendor_call("fmod", op, x, module.target);
    if (is_library || (module.target.vendor_math && !vendor_name(op.code).empty())) {
        module.caveats.vendor_math = true;
        return vendor_call(vendor_name(op.code), op, x, module.target);
    }
    const Routine routine = routine_for(op);
    module.routines.emplace(routine.name(), routine);
    return called(routine.name(), x);
}

Code cast(const Code& value, Scalar from, Scalar to) {
    if (from == to) return value;
    if (to == Scalar::Bool) return binary(value, "!=", {"0"});
    if (is_float(from) && is_integer(to)) return called(typed(to_string(from) + "_to", to), {value});
    return converted(to, value);
}

} // namespace

Code operation(const ir::Op& op, const std::vector<Code>& x, Module& module) {
    if (is_math(op)) return math(op, x, module);
    const ir::Value last = op.operands.back();
    const Scalar type = last.scalar();
    const std::string_view spelling = info(op.code).spelling;
    const auto helper = [&] { return called(routine_for(op).name(), x); };
    const auto infix_if = [&](bool defined) { return defined ? binary(x[0], spelling, x[1]) : helper(); };
    const bool short_shift = last.is_constant && last.bits() < bit_width(type);
    const bool logical = type == Scalar::Bool;
    switch (as_arithmetic(op.code)) {
    case Arithmetic::Add:
    case Arithmetic::Sub:
    case Arithmetic::Mul: return infix_if(!is_signed(type));
    case Arithmetic::Div:
    case Arithmetic::Rem:
        return infix_if(is_float(type) ||
                        (last.is_constant && !last.is(0) && !last.is(ir::value_mask(type))));
    case Arithmetic::Shl: return infix_if(short_shift && !is_signed(type));
    case Arithmetic::Shr: return infix_if(short_shift);
    case Arithmetic::Neg: return is_signed(type) ? helper() : unary("-", x[0]);
    case Arithmetic::Abs:
        if (is_float(type)) return called("fabs", x);
        return is_signed(type) ? helper() : x[0];
    case Arithmetic::Min:
    case Arithmetic::Max: return is_float(type) ? helper() : called(spelling, x);
    case Arithmetic::MulHi:
    case Arithmetic::Canonical: return helper();
    case Arithmetic::Round: return vendor_call("rint", op, x, module.target);
    case Arithmetic::Floor:
    case Arithmetic::Ceil:
    case Arithmetic::Trunc: return vendor_call(spelling, op, x, module.target);
    case Arithmetic::Fma:
    case Arithmetic::Sqrt: return called(spelling, x);
    case Arithmetic::And: return binary(x[0], logical ? "&&" : "&", x[1]);
    case Arithmetic::Or: return binary(x[0], logical ? "||" : "|", x[1]);
    case Arithmetic::Xor: return binary(x[0], logical ? "!=" : "^", x[1]);
    case Arithmetic::Not: return unary(logical ? "!" : "~", x[0]);
    case Arithmetic::CountOnes:
    case Arithmetic::LeadingZeros: return called(typed(spelling, unsigned_of_size(size_of(type))), x);
    case Arithmetic::Eq:
    case Arithmetic::Ne: return binary(x[0], spelling, x[1]);
    case Arithmetic::Lt:
    case Arithmetic::Le:
        if (op.operands[0].is_constant) return binary(x[1], op.code == Opcode::Lt ? ">" : ">=", x[0]);
        return binary(x[0], spelling, x[1]);
    case Arithmetic::Select: return choice(x[0], x[1], x[2]);
    case Arithmetic::Cast: return cast(x[0], type, op.result().scalar());
    case Arithmetic::Reinterpret: return reinterpreted(x[0], type, op.result().scalar());
    }
    return {};
}

} // namespace cuberef::gpu
