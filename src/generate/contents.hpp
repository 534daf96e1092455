#pragma once

#include "generate/choices.hpp"

#include <cuberef/buffer.hpp>

/// The values of constants and inputs. Every buffer made here counts as written.
namespace cuberef::generate {

/// The bits of a real scalar at which ops tend to go wrong: a limit, a tie, a subnormal, a NaN.
u64 edge_value(const Choices& choose, Scalar type);
/// The bits of a real scalar of modest size.
u64 ordinary_value(const Choices& choose, Scalar type);

RawBuffer buffer_of(Scalar type, std::span<const std::byte> bytes);
/// `count` scalars from the bits of each; a complex number asks twice.
RawBuffer buffer_of(Scalar type, std::size_t count, const std::function<u64(std::size_t)>& bits);
RawBuffer zeros(Scalar type, std::size_t count);
RawBuffer iota(Scalar type, std::size_t count);
/// Ordinary values, edge values, any bits, or a mixture.
RawBuffer any_contents(const Choices& choose, Scalar type, std::size_t count);

/// The shortest launch value that gives exactly these bytes.
std::string spell_contents(const RawBuffer& contents, bool is_buffer);

} // namespace cuberef::generate
