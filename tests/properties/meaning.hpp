#pragma once

#include <cuberef/ops.hpp>

#include <functional>
#include <span>

/// What docs/operations.md says that ops give, on the bits of their operands. It shares no code with the
/// product, on purpose.
namespace cuberef::test {

/// The bits that a value of this type has.
inline u64 cut(Scalar type, u64 bits) {
    return bits & (~u64{0} >> (64 - bit_width(type)));
}

/// Booleans, integers, and the four IEEE floats.
bool has_meaning(Scalar type);

/// A lane-by-lane op that is exact or rounds once or twice. Its first operand has `type`.
u64 compute(ir::Opcode code, Scalar type, u64 a, u64 b = 0, u64 c = 0);

u64 convert(Scalar from, Scalar to, u64 bits);

/// A plane's values, where the inactive units have none.
using Plane = std::vector<std::optional<u64>>;

/// What a plane op gives in one lane, as a function of that lane and of its second operand there.
std::function<u64(u64 self, u64 operand)> across_plane(ir::Opcode code, Scalar type, const Plane& plane);

} // namespace cuberef::test
