#include "ir/complex_contract.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::ir {

bool has_complex(const Values& operands) {
    return std::ranges::any_of(operands, is_complex, &Value::scalar);
}

bool is_bitwise(Opcode code) {
    const OpInfo& op = info(code);
    return op.signature == Signature::Shift || op.signature == Signature::Count ||
           code == Opcode::ReverseBits || op.families == (family::integer | family::boolean);
}

std::string_view contract_name(Opcode code) {
    switch (code) {
    case Opcode::Neg: return "neg";
    case Opcode::Real: return "real_val";
    case Opcode::Imag: return "imag_val";
    case Opcode::ModFloor: return "remainder";
    case Opcode::Fmod: return "%";
    case Opcode::Expm1: return "exp_m1";
    case Opcode::Not: return "!";
    default: return is_bitwise(code) ? "bitwise" : info(code).spelling;
    }
}

bool is_outside_contract(Opcode code, const Values& operands) {
    return (info(code).families & family::complex) == 0 && is_under_complex_contract(code) &&
           operands.size() == info(code).arity && has_complex(operands);
}

std::string rejection(std::string_view name, const Values& operands) {
    std::string types;
    for (const Value operand : operands) {
        const std::string_view type = info(operand.scalar()).name;
        if (is_complex(operand.scalar()) && !types.contains(type))
            types += fmt::format("{}{}", types.empty() ? "" : ", ", type);
    }
    return fmt::format("Complex operation `{}` is not part of the v1 complex contract for `{}`.", name,
                       types);
}

Type stand_in_type(Opcode code, const Values& operands) {
    Type type = operands.front().type;
    for (const Value operand : operands)
        type.lanes = std::max(type.lanes, operand.type.lanes);
    switch (info(code).signature) {
    case Signature::Count: return type.with(Scalar::U32);
    case Signature::Test: return type.with(Scalar::Bool);
    case Signature::Across: return type.scalar;
    default: return type;
    }
}

std::optional<ComplexClass> complex_class(const Op& op) {
    if (!is_under_complex_contract(op.code) || !has_complex(op.operands)) return std::nullopt;
    if (info(op.code).signature == Signature::Test) return ComplexClass::Compare;
    const bool is_math =
        info(op.code).tier == Tier::Library || op.code == Opcode::Sqrt || op.code == Opcode::Abs;
    return is_math ? ComplexClass::Math : ComplexClass::Core;
}

std::string missing_capability(const Op& op, ComplexClass needed) {
    constexpr auto names = std::to_array<std::string_view>({"Core", "Compare", "Math"});
    return fmt::format(
        "Complex operation `{}` requires {} support for `{}`, but the active runtime does not advertise it.",
        contract_name(op.code), names[static_cast<std::size_t>(needed)],
        info(op.operands.front().scalar()).name);
}

} // namespace cuberef::ir
