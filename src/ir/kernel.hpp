#pragma once

#include <cuberef/ops.hpp>

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace cuberef::ir {

/// The low `bit_width(scalar)` bits.
constexpr u64 value_mask(Scalar scalar) {
    return bit_width(scalar) >= 64 ? ~u64{0} : (u64{1} << bit_width(scalar)) - 1;
}

/// `bits` of an integer type, read as two's complement.
constexpr i64 sign_extend(Scalar scalar, u64 bits) {
    const unsigned spare = 64 - bit_width(scalar);
    return static_cast<i64>(bits << spare) >> spare;
}

/// An SSA value: a constant, or the numbered result of an op or argument of a region.
/// Constants are real scalars; lines and complex numbers are built by ops.
struct Value {
    /// A constant's bits, zero-extended; otherwise the number, below `Kernel::value_count`.
    u64 payload = 0;
    Type type;
    bool is_constant = true;

    u64 bits() const { return payload; }
    u32 id() const { return static_cast<u32>(payload); }
    Scalar scalar() const { return type.scalar; }
    bool is(u64 constant_bits) const { return is_constant && payload == constant_bits; }
    friend bool operator==(const Value&, const Value&) = default;
};

using Values = std::vector<Value>;
using Types = std::vector<Type>;

constexpr Value constant(Scalar type, u64 bits) {
    return {bits & value_mask(type), type, true};
}
constexpr Value boolean(bool value) {
    return constant(Scalar::Bool, value ? 1 : 0);
}
/// `value` in a real type: rounded for a float, and whole and in range for the others.
Value number(Scalar type, double value);

/// Line and column count from 1, the column in bytes; 0 is unknown. `source` indexes `Kernel::sources`.
struct Location {
    u32 source = 0;
    u32 line = 0;
    u32 column = 0;
};

struct Source {
    std::string path;
    /// Null when only the path is known.
    std::shared_ptr<const std::string> text;
};

enum class Space : u8 {
    Argument, ///< A scalar parameter: one read-only element, loaded at index 0.
    Global,   ///< A buffer parameter. Its length comes with the launch, and it may overlap another.
    Shared,   ///< One for each cube.
    Local,    ///< One for each unit.
    Constant, ///< Part of the kernel.
};

enum class Holds : u8 {
    Elements,
    TensorMap,    ///< Elements of a tensor whose metadata ends with a description for TMA.
    Barriers,     ///< Barrier objects, which count as one u64 each and which only `Async` ops take.
    BarrierState, ///< The words that those are lowered to.
};

/// Something that a kernel indexes. Arrays live as long as their cube or unit, and start as 0xFF bytes.
struct Memory {
    std::string name;
    Space space = Space::Global;
    Type element;
    /// In elements; unused for a buffer.
    u64 length = 0;
    bool writable = false;
    /// A constant array's contents.
    std::vector<std::byte> data{};
    Location location{};
    Holds holds = Holds::Elements;
    /// For a shared array, in bytes; 0 is its element's own. It only counts towards the limit.
    u32 alignment = 0;
    /// What the launch requires of a tensor. Rank 0 is any.
    u32 rank = 0;
    LineUse line_use = LineUse::Unchecked;

    bool is_parameter() const { return space == Space::Argument || space == Space::Global; }
    u64 bytes() const { return length * element.bytes(); }
};

/// A mutable scalar or line of one unit. It is visible from its `Declare` to the end of that region.
struct Variable {
    std::string name;
    Type type;
    /// It was declared without a value, so its `Declare` gives it 0xFF bytes.
    bool starts_unwritten = false;
};

/// A matrix that belongs to a plane or cube. Like an array, it starts as 0xFF bytes and lasts for the kernel.
struct Fragment {
    std::string name;
    MatrixRole role = MatrixRole::Accumulator;
    MatrixShape shape;
    Scalar element = Scalar::F32;
    Location location{};
    MatrixScope scope = MatrixScope::Plane;

    u32 rows() const { return role == MatrixRole::B ? shape.k : shape.m; }
    u32 columns() const { return role == MatrixRole::A ? shape.k : shape.n; }
};

struct Op;

/// Ops in order. A value is visible from its definition to the end of its region.
struct Region {
    Values arguments;
    std::vector<Op> ops;
    Values yields;
};

/// One operation. Engines see these control ops:
///
///     results = If(condition) { ...; yields } { ...; yields }
///
///     results = Loop(initial values) { arguments      <--+   arguments start as the initial values
///                   ...                                  |
///                   BreakIf(condition, results) ---------|--> the only way out; any number of them,
///                   ...                                  |    each directly in the loop's region
///                   yields }                       ------+   the next arguments
///
/// Front ends may also use these, with variables in place of results:
///
///     For(start, end, step) { index; ... }     runs while index < end; the operands are read once
///     Switch(selector, case constants...) { ... } for each case, then { ... } for the default
///     Break, Continue                          of the innermost Loop or For, from any depth
///     Return                                   ends the unit
struct Op {
    Opcode code = Opcode::Add;
    /// What a conversion or Splat makes, or what an access or Length counts in. An index is in units
    /// of this type, whatever the memory's own element is. LoadLanes and StoreLanes may hold an 8- or
    /// 16-bit integer lane in the 32-bit integer of the same signedness.
    Type type{};
    /// For an access: a stray index reads 0 and writes nothing. Without it, none strays or checks are off.
    /// For a Reinterpret of a float: which NaN it is cannot show, so it need not be the canonical one.
    /// For a Loop: it is sure to end soon. For an If: it chooses between versions (passes/interior.hpp).
    bool guarded = false;
    /// For a loop: `#[unroll]`.
    bool unroll = false;
    /// For neighbouring accesses that the JIT merged: the bytes in one step of the index. Otherwise 0.
    u8 index_bytes = 0;
    /// For an access: the author has opted out of `Bounds::Clamp` and `Bounds::Validate`.
    bool unchecked = false;
    /// For an access: it is one of this many pieces of a wider line, and strays when that line does.
    u8 unroll_factor = 1;
    /// The memory's, variable's or fragment's number, or the `Builtin`.
    u32 target = 0;
    Location location{};
    Values operands{};
    Values results{};
    std::vector<Region> regions{};

    Value result() const { return results.front(); }
    Builtin builtin() const { return static_cast<Builtin>(target); }
};

struct Kernel {
    std::string name;
    /// U32 or U64: the type of lengths and of the flattened positions. An index may be either.
    Scalar address = Scalar::U32;
    /// The parameters come first, in order.
    std::vector<Memory> memories;
    std::vector<Variable> variables;
    Region body;
    u32 value_count = 0;
    /// What the author called some values, by number. Passes drop these.
    std::unordered_map<u32, std::string> value_names;
    std::vector<Source> sources;
    Location location;
    /// Cubes in a cluster.
    Dim3 cluster{};
    std::vector<Fragment> fragments{};
    /// Those of the `Print` ops.
    std::vector<std::string> formats{};
};

/// Calls `visit` on every op in order, each before those of its regions.
void walk(const Region& region, const std::function<void(const Op&)>& visit);
void walk(Region& region, const std::function<void(Op&)>& visit);
/// Whether `matches` holds for an op of the region, at any depth.
bool contains(const Region& region, const std::function<bool(const Op&)>& matches);
/// Whether `matches` holds for this op or one inside it.
bool contains(const Op& op, const std::function<bool(const Op&)>& matches);
std::size_t count_ops(const Region& region);

/// For each value's number, the op that defines it; for a region's argument, the op that owns the region.
std::vector<const Op*> definitions(const Kernel& kernel);
/// For each value's number, how many operands and yields name it.
std::vector<u32> use_counts(const Kernel& kernel);

} // namespace cuberef::ir
