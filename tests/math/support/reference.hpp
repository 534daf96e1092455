#pragma once

#include "math/support/columns.hpp"

/// What results should be, from MPFR.
namespace cuberef::math_test {

inline constexpr std::array float_types{Scalar::F16, Scalar::BF16, Scalar::F32, Scalar::F64};

/// The functions that are within 1 ULP rather than exactly rounded.
std::vector<Opcode> math_functions();
/// Those of them with one operand, and the exactly rounded ones that have.
std::vector<Opcode> unary_functions();

struct WorstCase {
    /// In units of the last place at the exact result. Infinite for a wrong special value or sign of zero.
    double ulps = 0;
    std::string operands;
};

/// The largest error in `results`, by MPFR.
WorstCase worst_by_mpfr(Opcode code, const Columns& inputs, const RawBuffer& results);

/// The bits of a * b + c, rounded once to a float type.
u64 round_fma(Scalar type, long double a, long double b, long double c);

} // namespace cuberef::math_test
