#pragma once

#include "engine/executable.hpp"
#include "ir/limits.hpp"
#include "ir/math_library.hpp"
#include "ir/scalar_meaning.hpp"

#include <bit>
#include <cstring>
#include <forward_list>

namespace cuberef::interp {

static_assert(std::endian::native == std::endian::little);

/// Lane kernels take units in aligned groups of this many, whatever the CPU's vectors hold.
inline constexpr u32 group_units = 16;
inline constexpr u32 whole_group = 0xFFFF;
/// Masks and bools have one bit for each unit, in words.
inline constexpr u32 word_units = 64;
inline constexpr u32 word_groups = word_units / group_units;

constexpr u64 low_bits(u64 count) {
    return count >= 64 ? ~u64{0} : (u64{1} << count) - 1;
}

/// The bits in `word` of the units before `end`.
constexpr u64 units_before(u64 end, u64 word) {
    return end <= word * word_units ? 0 : low_bits(end - word * word_units);
}

template <class T>
T read(const void* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <class T>
void write(void* to, T value) {
    std::memcpy(to, &value, sizeof value);
}

/// A register. A scalar is zero-extended to a word, and lanes are padded to a multiple of `word_units`.
struct Operand {
    /// Its place in scratch memory, in words; until linking, its number. 0 is no register.
    u32 slot = 0;
    /// Bytes from one group to the next. A value that is the same in every group, as a uniform one is, may
    /// be a single group with a step of 0. So one lane kernel serves every mix of vectors and scalars.
    u16 step = 0;
    /// Bytes in a lane; 0 for bits.
    u16 size = 0;

    bool is_one_group() const { return step == 0 && size != 0; }
};

/// Which units are active. No instruction runs under a mask with none.
struct Mask {
    /// Every active unit is in the groups from `first` up to `last`, and the two at the ends have some.
    u32 first;
    u32 last;
    /// All the units of those groups are active.
    bool is_dense;
    std::array<u64, ir::limits::units_per_cube / word_units> words;

    u32 group(u32 number) const { return read<u16>(reinterpret_cast<const u16*>(words.data()) + number); }
    u32 first_word() const { return first / word_groups; }
    u32 last_word() const { return (last + word_groups - 1) / word_groups; }
    u32 lowest_unit() const { return first * group_units + std::countr_zero(group(first)); }
    u32 highest_unit() const { return (last - 1) * group_units + std::bit_width(group(last - 1)) - 1; }

    template <class Visitor>
    void for_each_unit(Visitor visit) const {
        for (u32 word = first_word(), end = last_word(); word < end; ++word)
            for (u64 rest = words[word]; rest != 0; rest &= rest - 1)
                visit(word * word_units + std::countr_zero(rest));
    }
};

/// How the indices of a group relate.
enum class Spacing : u8 { Contiguous, Equal, Scattered };

/// What an affine value adds to its base in each unit: `groups[unit / 16] + lanes[unit % 16]`.
struct Pattern {
    std::array<u64, group_units> lanes{};
    std::array<u32, group_units> narrow_lanes{};
    std::array<u64, ir::limits::units_per_cube / group_units> groups{};
    /// The value wraps to these bits.
    u64 value_mask = 0;
    Spacing spacing = Spacing::Scattered;
    /// It adds UNIT_POS.
    bool counts_units = false;
    /// Every group has the same values.
    bool repeats = false;

    u64 offset(u32 unit) const { return groups[unit / group_units] + lanes[unit % group_units]; }
};

/// A memory, counted in the type of some accesses.
struct View {
    std::byte* data;
    u64 count;
};

/// Where a `View` comes from.
struct ViewSource {
    ir::Space space;
    /// A parameter's number, or an array's offset among the arrays of its space.
    u64 place;
    /// An array's size.
    u64 bytes;
    u64 element_bytes;
    /// Elements past this many are beyond the index type.
    u64 reach;
};

class Observer;

/// The state of one `run`. It is at the start of scratch memory, and the registers follow it.
struct Machine {
    const engine::Frame* frame;
    const std::byte* constants;
    std::byte* shared;
    /// The position of the current cube, and how many are still to run, this one included.
    std::array<u32, 3> cube;
    u64 cubes_left;
    /// How many cubes the program runs side by side. They count as one everywhere else.
    u32 batch;
    u32 units;
    /// How many words hold a bit for each unit.
    u32 words;
    u32 plane;
    /// What `run` returns.
    u32 outcome;
    /// Null unless the kernel has probes.
    Observer* observer;

    std::byte* bytes(Operand reg) { return reinterpret_cast<std::byte*>(this) + sizeof(u64) * reg.slot; }
    template <class T>
    T& as(Operand reg) {
        return *reinterpret_cast<T*>(bytes(reg));
    }
    u64& scalar(Operand reg) { return as<u64>(reg); }
    u64* bits(Operand reg) { return &as<u64>(reg); }
    Mask& mask(Operand reg) { return as<Mask>(reg); }
    std::byte* group(Operand reg, std::size_t number) { return bytes(reg) + number * reg.step; }
    std::byte* lane(Operand reg, std::size_t unit) {
        return group(reg, unit / group_units) + unit % group_units * reg.size;
    }
    /// One unit's value, zero-extended. Not for bits.
    u64 get(Operand reg, u32 unit) {
        return reg.size == 4 ? read<u32>(lane(reg, unit)) : read<u64>(lane(reg, unit));
    }
    void set(Operand reg, u32 unit, u64 value) {
        if (reg.size == 4)
            write(lane(reg, unit), static_cast<u32>(value));
        else
            write(lane(reg, unit), value);
    }
};

/// A register's lanes, for a loop over single units.
template <class T>
class Lanes {
public:
    Lanes(Machine& machine, Operand reg)
        : data_(machine.bytes(reg)), wrap_(reg.step == 0 ? group_units - 1 : ~std::size_t{0}) {}

    std::byte* address(std::size_t unit) const { return data_ + (unit & wrap_) * sizeof(T); }
    T operator[](std::size_t unit) const { return read<T>(address(unit)); }

private:
    std::byte* data_;
    std::size_t wrap_;
};

/// The rest of a load, store or atomic. Its instruction has the view in `a` and the index in `b`.
struct Access {
    /// Moves a group's lines, which start at `address`, between memory and `values`.
    using GroupMove = void (*)(const Access&, Machine&, std::byte* address, u32 group);
    /// The same for the `active` units of a group, each with its own index.
    using UnitMove = void (*)(const Access&, Machine&, View, const u64* indices, u32 active, u32 group);

    ir::Opcode code;
    Type type;
    /// Null unless the index is affine.
    const Pattern* pattern = nullptr;
    /// One for each lane of the line, or an atomic's further operands.
    std::vector<Operand> values{};
    GroupMove move_contiguous = nullptr;
    /// Only for loads.
    GroupMove move_equal = nullptr;
    UnitMove move_scattered = nullptr;
    /// An atomic's arithmetic, if it has any.
    ir::ScalarFunction combine = nullptr;
    /// A probe keeps its operands in `values`, and this is its number.
    u32 probe = 0;
};

/// A comparison of an integer that counts the units with a uniform bound.
struct Threshold {
    u8 width;
    bool is_signed;
    /// `<=` in place of `<`.
    bool inclusive;
    bool negated;
};

struct Instruction;

/// The instruction to run next, or null at the end.
using Next = const Instruction*;
using Handler = Next (*)(const Instruction&, Machine&);

struct Instruction {
    Handler run = nullptr;
    Operand result{};
    Operand a{};
    Operand b{};
    Operand c{};
    Operand mask{};
    /// The distance to a branch's target.
    std::ptrdiff_t jump = 0;
    union {
        u64 immediate = 0;
        ir::ScalarFunction function;
        ir::LibraryFunction library;
        const Pattern* pattern;
        const Access* access;
        const ViewSource* source;
        Threshold threshold;
    };

    Next next() const { return this + 1; }
    Next jump_if(bool taken) const { return taken ? this + jump : this + 1; }
};

struct Program {
    /// Runs once, and loops over the cubes itself.
    std::vector<Instruction> code;
    /// The `Machine` and the registers. The shared arrays follow.
    std::size_t register_bytes = 0;
    std::size_t shared_bytes = 0;
    std::vector<std::byte> constants;

    // What instructions point to.
    std::forward_list<Pattern> patterns;
    std::forward_list<Access> accesses;
    std::forward_list<ViewSource> sources;
};

} // namespace cuberef::interp
