#include "gpu/recipes.hpp"

#include <cuberef/type.hpp>

namespace cuberef::gpu {

using namespace family;

std::span<const Recipe> cuda_recipes() {
    static constexpr auto recipes = std::to_array<Recipe>({
        {0, "typedef signed char i8;"},
        {0, "typedef short i16;"},
        {0, "typedef int i32;"},
        {0, "typedef long long i64;"},
        {0, "typedef unsigned char u8;"},
        {0, "typedef unsigned short u16;"},
        {0, "typedef unsigned int u32;"},
        {0, "typedef unsigned long long u64;"},
        {0, "typedef float f32;"},
        {0, "typedef double f64;"},
        {0, "#define UNIT_POS threadIdx.x"},
        {0, "#define CUBE_POS_X blockIdx.x"},
        {0, "#define CUBE_POS_Y blockIdx.y"},
        {0, "#define CUBE_POS_Z blockIdx.z"},
        {0, "#define CUBE_COUNT_X gridDim.x"},
        {0, "#define CUBE_COUNT_Y gridDim.y"},
        {0, "#define CUBE_COUNT_Z gridDim.z"},
        {0, "#define sync_cube() __syncthreads()"},
        {0, "bool cube_any(bool holds) { return __syncthreads_or(holds); }"},
        {0, "u32 bits_of_f32(f32 x) { return __float_as_uint(x); }"},
        {0, "u64 bits_of_f64(f64 x) { return (u64)__double_as_longlong(x); }"},
        {0, "f32 bits_as_f32(u32 x) { return __uint_as_float(x); }"},
        {0, "f64 bits_as_f64(u64 x) { return __longlong_as_double((i64)x); }"},
        {0, "u32 count_ones_u32(u32 x) { return __popc(x); }"},
        {0, "u32 count_ones_u64(u64 x) { return __popcll(x); }"},
        {0, "u32 leading_zeros_u32(u32 x) { return __clz((i32)x); }"},
        {0, "u32 leading_zeros_u64(u64 x) { return __clzll((i64)x); }"},
        {0, "i32 mul_hi_i32(i32 a, i32 b) { return __mulhi(a, b); }"},
        {0, "u32 mul_hi_u32(u32 a, u32 b) { return __umulhi(a, b); }"},
        {0, "i64 mul_hi_i64(i64 a, i64 b) { return __mul64hi(a, b); }"},
        {0, "u64 mul_hi_u64(u64 a, u64 b) { return __umul64hi(a, b); }"},
    });
    return recipes;
}

std::span<const Recipe> opencl_recipes() {
    static constexpr auto recipes = std::to_array<Recipe>({
        {0, "typedef char i8;"},
        {0, "typedef short i16;"},
        {0, "typedef int i32;"},
        {0, "typedef long i64;"},
        {0, "typedef uchar u8;"},
        {0, "typedef ushort u16;"},
        {0, "typedef uint u32;"},
        {0, "typedef ulong u64;"},
        {0, "typedef float f32;"},
        {0, "typedef double f64;"},
        {0, "#define UNIT_POS ((u32)get_local_id(0))"},
        {0, "#define CUBE_POS_X ((u32)get_group_id(0))"},
        {0, "#define CUBE_POS_Y ((u32)get_group_id(1))"},
        {0, "#define CUBE_POS_Z ((u32)get_group_id(2))"},
        {0, "#define CUBE_COUNT_X ((u32)get_num_groups(0))"},
        {0, "#define CUBE_COUNT_Y ((u32)get_num_groups(1))"},
        {0, "#define CUBE_COUNT_Z ((u32)get_num_groups(2))"},
        {0, "#define sync_cube() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"},
        {0, "u32 bits_of_f32(f32 x) { return as_uint(x); }"},
        {0, "u64 bits_of_f64(f64 x) { return as_ulong(x); }"},
        {0, "f32 bits_as_f32(u32 x) { return as_float(x); }"},
        {0, "f64 bits_as_f64(u64 x) { return as_double(x); }"},
        {floating, "$T opaque_$T(volatile $T x) { return x; }"},
        {unsigned_int, "u32 count_ones_$T($T x) { return (u32)popcount(x); }"},
        {unsigned_int, "u32 leading_zeros_$T($T x) { return (u32)clz(x); }"},
        {integer, "$T mul_hi_$T($T a, $T b) { return mul_hi(a, b); }"},
    });
    return recipes;
}

std::span<const Recipe> resuming_recipes() {
    static constexpr auto recipes = std::to_array<Recipe>({
        {0, "#define sync_cube() resume_at = __LINE__; goto meet; case __LINE__:"},
    });
    return recipes;
}

std::span<const Recipe> warp_recipes() {
    static constexpr auto recipes = std::to_array<Recipe>({
        {0, "void sync_plane(u32 active) { __syncwarp(active); }"},
        {0, "u32 plane_mask(u32 active, bool holds) { return __ballot_sync(active, holds); }"},
        {real | boolean, R"($T plane_shuffle_$T(u32 active, $T x, u32 source) {
    const $U found = __shfl_sync(active, $BITS(x), source % PLANE_DIM);
    return $VALUE(active >> source % PLANE_DIM & 1 ? found : 0);
})"},
    });
    return recipes;
}

std::span<const Recipe> exchange_recipes() {
    static constexpr auto recipes = std::to_array<Recipe>({
        // Turns alternate between two sets of slots, so that one cannot overwrite what a unit still reads.
        {real | boolean,
         "#define publish_$T(x) plane_slots[++plane_turn % 2 * CUBE_DIM + UNIT_POS] = $BITS(x); sync_cube()"},
        {0, "#define vote(holds) ++plane_turn; "
            "if (holds) plane_slots[2 * CUBE_DIM + plane_turn % 2] = plane_turn; sync_cube()"},
        {0,
         "bool any_voted($SHARED u64* slots, u64 turn) { return slots[2 * CUBE_DIM + turn % 2] == turn; }"},
        {0, R"(u64 plane_mask($SHARED u64* slots, u64 turn) {
    const u32 first = UNIT_POS / PLANE_DIM * PLANE_DIM;
    u64 mask = 0;
    for (u32 lane = 0; lane < PLANE_DIM && first + lane < CUBE_DIM; ++lane)
        mask |= slots[turn % 2 * CUBE_DIM + first + lane] << lane;
    return mask;
})"},
        {real | boolean, R"($T plane_shuffle_$T($SHARED u64* slots, u64 turn, u32 source) {
    const u32 unit = UNIT_POS / PLANE_DIM * PLANE_DIM + source % PLANE_DIM;
    return $VALUE(unit < CUBE_DIM ? ($U)slots[turn % 2 * CUBE_DIM + unit] : 0);
})"},
    });
    return recipes;
}

std::span<const Recipe> arithmetic_recipes() {
    static constexpr auto recipes = std::to_array<Recipe>({
        {signed_int, "$T add_$T($T a, $T b) { return ($T)(($U)a + ($U)b); }"},
        {signed_int, "$T sub_$T($T a, $T b) { return ($T)(($U)a - ($U)b); }"},
        {signed_int, "$T mul_$T($T a, $T b) { return ($T)(($U)a * ($U)b); }"},
        {signed_int, "$T neg_$T($T a) { return ($T)(0 - ($U)a); }"},
        {signed_int, "$T abs_$T($T a) { return a < 0 ? neg_$T(a) : a; }"},
        {signed_int, "$T div_$T($T a, $T b) { return b == 0 ? -1 : b == -1 ? neg_$T(a) : a / b; }"},
        {signed_int, "$T rem_$T($T a, $T b) { return b == 0 ? -1 : b == -1 ? 0 : a % b; }"},
        {unsigned_int, "$T div_$T($T a, $T b) { return b == 0 ? ~($T)0 : a / b; }"},
        {unsigned_int, "$T rem_$T($T a, $T b) { return b == 0 ? ~($T)0 : a % b; }"},
        {integer, "$T shl_$T($T a, $T count) { return ($U)count > $TOP ? 0 : ($T)(($U)a << count); }"},
        {signed_int, "$T shr_$T($T a, $T count) { return a >> (($U)count > $TOP ? $TOP : count); }"},
        {unsigned_int, "$T shr_$T($T a, $T count) { return count > $TOP ? 0 : a >> count; }"},
        {floating, "$T canonical_$T($T x) { return bits_as_$T(x != x ? ~($U)0 >> 1 : bits_of_$T(x)); }"},
        {floating, R"($T min_$T($T a, $T b) {
    if (a == b) return bits_as_$T(bits_of_$T(a) | bits_of_$T(b));
    return a < b || b != b ? a : b;
})"},
        {floating, R"($T max_$T($T a, $T b) {
    if (a == b) return bits_as_$T(bits_of_$T(a) & bits_of_$T(b));
    return a > b || b != b ? a : b;
})"},
    });
    return recipes;
}

} // namespace cuberef::gpu
