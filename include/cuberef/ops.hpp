#pragma once

#include <cuberef/type.hpp>

namespace cuberef::ir {

enum class Opcode : std::uint8_t {
#define CUBEREF_OP(name, ...) name,
#include <cuberef/ops.def>
};

/// The pure ops that engines implement, as an enum of their own so that a switch can be exhaustive.
enum class Arithmetic : std::uint8_t {
#define CUBEREF_ARITHMETIC(name, ...) name,
#include <cuberef/ops.def>
};

/// How an op's types relate. T is a scalar or a line; the op's families constrain its element.
enum class Signature : std::uint8_t {
    Same,        ///< (T, ...) -> T
    Part,        ///< (T) -> T, or a complex T's component
    Shift,       ///< (T, T) -> T, the count read as unsigned
    Count,       ///< (T) -> u32 in each lane
    Test,        ///< (T, ...) -> bool in each lane
    Select,      ///< (bool in each lane, T, T) -> T
    Power,       ///< (T, i32 in each lane) -> T
    Complex,     ///< (T, T) -> complex T
    Convert,     ///< (T) -> the op's type
    Splat,       ///< (scalar) -> the op's type, a line of it
    Line,        ///< (scalar, ...) -> a line of them
    Extract,     ///< (T, u32) -> scalar; a stray lane gives 0
    Insert,      ///< (T, u32, scalar) -> T; a stray lane changes nothing
    Across,      ///< (T, ...) -> scalar
    Shuffle,     ///< (T, u32) -> T, among a plane's active units, like the next four
    Collective,  ///< (T) -> T
    Mask,        ///< (bool) -> u64
    Ballot,      ///< (bool) -> u32x4
    Elect,       ///< () -> bool
    Builtin,     ///< () -> u32 or the address type
    Length,      ///< () -> address type: how many of the op's type fit the memory
    Load,        ///< (index) -> the op's type
    Store,       ///< (index, the op's type)
    LoadLanes,   ///< (index) -> one scalar for each lane of the op's type
    StoreLanes,  ///< (index, one scalar for each lane of the op's type)
    Atomic,      ///< (index, the op's type, ...) -> the op's type
    AtomicStore, ///< (index, the op's type)
    Sync,
    Matrix,
    Async,
    Variable,
    Control,
};

enum class Tier : std::uint8_t { Arithmetic, Library, Core, Lowered };

struct OpInfo {
    std::string_view name;
    std::string_view spelling;
    Signature signature;
    unsigned arity;
    unsigned families;
    Tier tier;
};

namespace detail {
constexpr auto make_op_table() {
    using namespace family;
    return std::to_array<OpInfo>({
#define CUBEREF_ROW(tier, name, spelling, signature, arity, families)                                        \
    {#name, spelling, Signature::signature, arity, (families), Tier::tier},
#define CUBEREF_ARITHMETIC(...) CUBEREF_ROW(Arithmetic, __VA_ARGS__)
#define CUBEREF_LIBRARY(...) CUBEREF_ROW(Library, __VA_ARGS__)
#define CUBEREF_CORE(...) CUBEREF_ROW(Core, __VA_ARGS__)
#define CUBEREF_OP(...) CUBEREF_ROW(Lowered, __VA_ARGS__)
#include <cuberef/ops.def>
#undef CUBEREF_ROW
    });
}
} // namespace detail

/// Indexed by `Opcode`.
inline constexpr auto op_table = detail::make_op_table();

constexpr const OpInfo& info(Opcode code) {
    return op_table[static_cast<std::size_t>(code)];
}

constexpr bool is_arithmetic(Opcode code) {
    return info(code).tier == Tier::Arithmetic;
}
/// Only for an op that `is_arithmetic`.
constexpr Arithmetic as_arithmetic(Opcode code) {
    return static_cast<Arithmetic>(code);
}

/// Its result depends on which units of the plane are active, so it cannot move across control flow.
constexpr bool is_plane_op(Opcode code) {
    return info(code).signature >= Signature::Shuffle && info(code).signature <= Signature::Elect;
}
/// Its results depend on its operands and the launch alone, and it cannot fail.
constexpr bool is_pure(Opcode code) {
    return info(code).signature <= Signature::Length && !is_plane_op(code);
}
constexpr bool is_load(Opcode code) {
    return code == Opcode::Load || code == Opcode::LoadLanes;
}
constexpr bool is_store(Opcode code) {
    return code == Opcode::Store || code == Opcode::StoreLanes;
}
constexpr bool is_atomic(Opcode code) {
    return info(code).signature == Signature::Atomic || info(code).signature == Signature::AtomicStore;
}
/// It reads or writes memory at the index that is its first operand.
constexpr bool is_access(Opcode code) {
    return is_load(code) || is_store(code) || is_atomic(code);
}
constexpr bool is_cube_barrier(Opcode code) {
    return code == Opcode::SyncCube || code == Opcode::SyncStorage;
}

/// On complex numbers it needs a capability, or is a deferred error. The rest only move them, or have
/// ordinary type errors.
constexpr bool is_under_complex_contract(Opcode code) {
    const Signature signature = info(code).signature;
    return code != Opcode::Canonical &&
           (signature <= Signature::Test || signature == Signature::Power || signature == Signature::Across);
}

/// The arithmetic with which an atomic combines the cell and its operand, if it has any.
constexpr std::optional<Opcode> atomic_arithmetic(Opcode code) {
    switch (code) {
    case Opcode::AtomicAdd: return Opcode::Add;
    case Opcode::AtomicSub: return Opcode::Sub;
    case Opcode::AtomicMin: return Opcode::Min;
    case Opcode::AtomicMax: return Opcode::Max;
    case Opcode::AtomicAnd: return Opcode::And;
    case Opcode::AtomicOr: return Opcode::Or;
    case Opcode::AtomicXor: return Opcode::Xor;
    default: return std::nullopt;
    }
}

/// Each family is its flattened form followed by its three axes.
enum class Builtin : std::uint8_t {
    UnitPos,
    UnitPosX,
    UnitPosY,
    UnitPosZ,
    CubePos,
    CubePosX,
    CubePosY,
    CubePosZ,
    CubeDim,
    CubeDimX,
    CubeDimY,
    CubeDimZ,
    CubeCount,
    CubeCountX,
    CubeCountY,
    CubeCountZ,
    AbsolutePos,
    AbsolutePosX,
    AbsolutePosY,
    AbsolutePosZ,
    CubeClusterDim,
    CubeClusterDimX,
    CubeClusterDimY,
    CubeClusterDimZ,
    CubePosCluster,
    CubePosClusterX,
    CubePosClusterY,
    CubePosClusterZ,
    PlaneDim,
    PlanePos,
    UnitPosPlane,
};

/// Indexed by `Builtin`.
inline constexpr auto builtin_names = std::to_array<std::string_view>({
    "UNIT_POS",         "UNIT_POS_X",         "UNIT_POS_Y",         "UNIT_POS_Z",
    "CUBE_POS",         "CUBE_POS_X",         "CUBE_POS_Y",         "CUBE_POS_Z",
    "CUBE_DIM",         "CUBE_DIM_X",         "CUBE_DIM_Y",         "CUBE_DIM_Z",
    "CUBE_COUNT",       "CUBE_COUNT_X",       "CUBE_COUNT_Y",       "CUBE_COUNT_Z",
    "ABSOLUTE_POS",     "ABSOLUTE_POS_X",     "ABSOLUTE_POS_Y",     "ABSOLUTE_POS_Z",
    "CUBE_CLUSTER_DIM", "CUBE_CLUSTER_DIM_X", "CUBE_CLUSTER_DIM_Y", "CUBE_CLUSTER_DIM_Z",
    "CUBE_POS_CLUSTER", "CUBE_POS_CLUSTER_X", "CUBE_POS_CLUSTER_Y", "CUBE_POS_CLUSTER_Z",
    "PLANE_DIM",        "PLANE_POS",          "UNIT_POS_PLANE",
});

/// These have the kernel's address type; the others are u32.
constexpr bool is_address_sized(Builtin builtin) {
    return builtin == Builtin::CubePos || builtin == Builtin::CubeCount || builtin == Builtin::AbsolutePos;
}

/// In D = A * B + C, A is m x k, B is k x n, and the accumulators C and D are m x n.
enum class MatrixRole : std::uint8_t { A, B, Accumulator };
enum class MatrixLayout : std::uint8_t { RowMajor, ColMajor };
/// The units that hold a fragment together.
enum class MatrixScope : std::uint8_t { Plane, Cube };

/// How a kernel views a tensor of lines, which must not straddle its rows unless they are packed and
/// `Linear`.
enum class LineUse : std::uint8_t { Unchecked, Linear, Rows };

struct MatrixShape {
    u32 m = 0, n = 0, k = 0;
    friend constexpr bool operator==(MatrixShape, MatrixShape) = default;
};

} // namespace cuberef::ir
