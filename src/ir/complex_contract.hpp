#pragma once

#include "ir/kernel.hpp"

/// Which ops complex numbers have, and the words in which the others are refused.
namespace cuberef::ir {

/// A device advertises each by itself.
enum class ComplexClass : u8 { Core, Compare, Math };

bool has_complex(const Values& operands);
bool is_bitwise(Opcode code);
/// What the contract's messages call an op.
std::string_view contract_name(Opcode code);

bool is_outside_contract(Opcode code, const Values& operands);
std::string rejection(std::string_view name, const Values& operands);
/// The type that a rejected op's result would have had.
Type stand_in_type(Opcode code, const Values& operands);

/// What the op needs of a device, if it computes with complex numbers.
std::optional<ComplexClass> complex_class(const Op& op);
std::string missing_capability(const Op& op, ComplexClass needed);

} // namespace cuberef::ir
