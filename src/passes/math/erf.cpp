#include "passes/math/float_terms.hpp"
#include "passes/math/real_functions.hpp"

namespace cuberef::passes::math {
namespace {

/// erf in two pieces, with no exponential and no division. The square root of erfc suits a polynomial
/// better than erfc does; higher roots need fewer terms still, but magnify rounding past 1 ULP.
struct ErfPieces {
    /// erf(x) / x - 1 up to `boundary`, in x^2 - `centre`.
    std::span<const double> small;
    double centre;
    double boundary;
    /// sqrt(erfc(x)) from there to `saturated`, where erf rounds to 1, in x - 1.
    std::span<const double> large;
    double saturated;
};

constexpr std::array small_f32{0x1.4fdebp-5, -0x1.4c387ap-2, 0x1.8329aap-4,
                               -0x1.6ae1p-6, 0x1.161dacp-8,  -0x1.393704p-11};
constexpr std::array large_f32{0x1.9620d6p-2,   -0x1.0bf09p-1,  0x1.6cacc8p-3,  0x1.ef58b4p-5,
                               -0x1.811176p-5,  -0x1.c74714p-9, 0x1.307d78p-7,  -0x1.18589cp-9,
                               -0x1.f9eb9ap-13, 0x1.49557ep-13, -0x1.205b9cp-16};
constexpr ErfPieces pieces_f32{small_f32, 0.25, 0.921875, large_f32, 4};

constexpr std::array small_f64{0x1.ecdcb3fadb1c5p-10,  -0x1.350d94d118e26p-2,  0x1.62bad8f5b13a2p-4,
                               -0x1.498fcbc3d14e4p-6,  0x1.f8a20cbf094c4p-9,   -0x1.46ba7f89e38cp-11,
                               0x1.6db169f5a30d9p-14,  -0x1.6804442819c6ap-17, 0x1.3c253765ec893p-20,
                               -0x1.f4f074702717dp-24, 0x1.698315a83cdeap-27,  -0x1.dde219a289d0ep-31,
                               0x1.06274310bbed4p-34};
constexpr std::array large_f64{
    0x1.9620d66f585ccp-2,   -0x1.0bf098a417dcdp-1,  0x1.6cacc074f2bp-3,    0x1.efb7b0bbd3399p-5,
    -0x1.83de126df80d3p-5,  -0x1.3d6a62e5cff83p-9,  0x1.f4183373a40c3p-8,  -0x1.7c4eaf756c213p-11,
    -0x1.ac8a74c219af9p-11, 0x1.6514000042655p-13,  0x1.f9a5a99cb5c62p-15, -0x1.5b2be71316fbp-16,
    -0x1.531d9df70883ep-19, 0x1.3e60cee375eb4p-20,  0x1.23ef5f3e69414p-21, -0x1.d7379d1bc31e2p-22,
    0x1.969dee7e18052p-23,  -0x1.61ff5b306dbp-24,   0x1.21ba249c0ab14p-25, -0x1.740cce324dde1p-27,
    0x1.61c81727b057bp-29,  -0x1.ee6327b0ea2cfp-32, 0x1.f861f39f153b5p-35, -0x1.6f9ec35f53154p-38,
    0x1.6c61ed9ce3c6bp-42,  -0x1.b9be8f76aafcp-47,  0x1.efbf5657d798p-53};
constexpr ErfPieces pieces_f64{small_f64, 0.375, 1, large_f64, 6};

} // namespace

Term erf(Term x) {
    const ErfPieces& pieces = x.scalar() == Scalar::F32 ? pieces_f32 : pieces_f64;
    const Term small = fma(x, polynomial(fma(x, x, -pieces.centre), pieces.small), x);
    const Term magnitude = abs(x);
    const Term root = polynomial(at_most(magnitude, pieces.saturated) - 1, pieces.large);
    const Term positive = fma(-root, root, 1);
    return select(magnitude >= pieces.boundary, flip_sign(positive, bits_of(x)), small);
}

} // namespace cuberef::passes::math
