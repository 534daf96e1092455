#pragma once

#include "ir/builder.hpp"

#include <cuberef/device.hpp>

namespace cuberef::math_test {

using ir::Opcode;

/// Buffers of equal length: element i of each belongs to case i.
using Columns = std::vector<RawBuffer>;

/// An element's bits, zero-extended. Neither is for c64.
u64 bits_at(const RawBuffer& column, std::size_t i);
RawBuffer column_of(Scalar type, const std::vector<u64>& bits);

/// The exact value of a real element.
long double value_at(const RawBuffer& column, std::size_t i);

/// The operands of case i, for a message.
std::string describe(const Columns& inputs, std::size_t i);

/// Builds a case's results from its operands.
using Formula = std::function<ir::Values(ir::Builder&, const ir::Values&)>;

/// A kernel in which unit i applies `formula` to element i of the first buffers and stores in the rest.
Kernel elementwise(const Columns& inputs, const Formula& formula);
Columns run(const Device& device, const Kernel& kernel, const Columns& inputs);

Columns evaluate(Engine engine, const Columns& inputs, const Formula& formula);
/// The formula that is one op.
Formula just(Opcode code);

} // namespace cuberef::math_test
