#include "generate/contents.hpp"
#include "generate/generator.hpp"

#include <numeric>

namespace cuberef::generate {

using enum Flavour;
using enum ir::Builtin;
using enum Scalar;

Term Generator::position(Scalar type) {
    return builtin(
        choose_.among({UnitPos, UnitPos, UnitPos, AbsolutePos, AbsolutePos, AbsolutePos, UnitPosX, UnitPosX,
                       AbsolutePosX, UnitPosY, AbsolutePosY, UnitPosZ, AbsolutePosZ, UnitPosPlane, PlanePos}),
        type);
}

/// One side of a shape: a u32 from 1 up, known when the kernel is compiled or only when it runs.
Term Generator::extent() {
    const u32 size = choose_.one_in(2) ? 1U << choose_.below(7) : choose_.between(1, 70);
    return choose_.one_in(2) ? argument(U32, size) : number(size);
}

Term Generator::affine(Scalar type, int depth) {
    if (choose_.one_in(6)) return value(any_scalar(family::integer), Affine, depth - 1).cast(type);
    const Term base = value(type, Affine, depth - 1);
    const auto uniform = [&] { return second(type, Uniform, depth); };
    switch (choose_.below(9)) {
    case 0: return uniform() - base;
    case 1: return base - uniform();
    case 2: return base * uniform();
    case 3: return base << choose_.below(choose_.one_in(8) ? 34 : 4);
    case 4: return apply(Opcode::Add, {base * uniform(), position(type)});
    case 5: return base + value(type, Affine, depth - 1);
    case 6: return base - value(type, Affine, depth - 1);
    default: return base + uniform();
    }
}

/// What real kernels do to a position on its way to an index.
Term Generator::pattern(Scalar type, int depth) {
    const Term base = value(type, Affine, depth - 1);
    const auto size = [&] { return extent().cast(type); };
    switch (choose_.below(11)) {
    case 0: return base ^ (choose_.one_in(2) ? size() : number(1U << choose_.below(7), type));
    case 1: return base / size();
    case 2: return base % size();
    case 3: {
        const Term width = size();
        const Term row = base / width;
        const Term column = base % width;
        if (choose_.one_in(3)) return column * size() + row;
        return row * (width + choose_.below(3)) + column;
    }
    case 4: {
        // A neighbour in an image.
        const Term width = size();
        const Term y = builtin(AbsolutePosY, type);
        const Term row = (y + choose_.below(3)) * width;
        const Term x = builtin(AbsolutePosX, type);
        return row + (x - choose_.below(3));
    }
    case 5: return base & (choose_.one_in(2) ? size() - 1 : !(size() - 1));
    case 6: return base >> choose_.below(6);
    case 7: return base + few(Varying, 3).cast(type);
    case 8: {
        using enum Opcode;
        const Opcode code = choose_.among({Div, Rem, Min, Max, Or, And, Xor});
        return base.apply(code, second(type, Uniform, depth));
    }
    default: break;
    }
    // Indices that prove contiguous, equal or close together only at run time.
    const u32 stride = choose_.among({1U, 1U, 0U, 2U}), run = choose_.among({1U, 1U, 3U, 16U});
    const u32 odd_one = choose_.below(2 * geometry_.units());
    const Array table = add_input(U32, buffer_of(U32, buffer_length(), [&](std::size_t i) {
                                      return i == odd_one ? i + 40 : i * stride / run;
                                  }));
    return load(table, position()).cast(type);
}

/// Moved across an end of the array, or to where an offset in bytes would wrap. Units that differed still do.
Term Generator::stray(Term at, u32 length) {
    const u32 width = bit_width(at.scalar());
    const u64 offset = choose_.among<u64>(
        {length, 0, choose_.near_power_of_two(width), 0 - choose_.near_power_of_two(width)});
    const u64 moved = (offset - choose_.below(40)) & ir::value_mask(at.scalar());
    return at + (choose_.one_in(2) ? argument(at.scalar(), moved) : at.like(moved));
}

/// Mostly below `length`.
Term Generator::index(u32 length, Flavour flavour, int depth) {
    const Scalar type = choose_.one_in(6) && scope_.has(U64) ? U64 : U32;
    const Term at =
        flavour == Varying && choose_.one_in(2) ? pattern(type, depth) : value(type, flavour, depth);
    if (choose_.one_in(scope_.stray_rarity)) return stray(at, length);
    const u32 end = length + choose_.among({0U, 0U, 0U, 1U});
    const auto limit = [&](Scalar as, u32 bound) {
        return choose_.one_in(3) ? argument(as, bound) : number(bound, as);
    };
    switch (choose_.below(length < 16 || flavour == Uniform ? 5 : 8)) {
    case 0:
    case 1: return at % limit(type, end);
    case 2: return min(at, limit(type, end - 1));
    case 3: {
        const Term moved = at.cast(I32);
        return apply(Opcode::Clamp, {moved - choose_.below(4), number(0, I32), limit(I32, end - 1)})
            .cast(type);
    }
    default: return at;
    }
}

/// A u32 from 0 to `most`.
Term Generator::few(Flavour flavour, u32 most, int depth) {
    if (flavour == Uniform && choose_.one_in(2)) return argument(U32, choose_.below(most + 1));
    const Term any = value(U32, flavour, depth);
    return choose_.one_in(4) ? min(any, most) : any % (most + 1);
}

Own Generator::own_in_launch() {
    if (!in_scope_.owned.empty() && !choose_.one_in(4)) return in_scope_.owned.back();
    const u32 units = geometry_.units();
    const Dim3 cubes = geometry_.cubes, dim = geometry_.dim;
    switch (choose_.below(6)) {
    case 4: {
        const Term first = apply(Opcode::Mul, {builtin(CubePos), builtin(CubeDim)});
        return {first + builtin(UnitPos), units};
    }
    case 5: {
        if (cubes.z * dim.z > 1 || cubes.y * dim.y == 1) break;
        const bool transposed = choose_.one_in(2);
        const u32 pitch = transposed ? cubes.y * dim.y : cubes.x * dim.x;
        const Term outer = builtin(transposed ? AbsolutePosX : AbsolutePosY);
        const Term row = outer * (choose_.one_in(2) ? argument(U32, pitch) : number(pitch));
        return {row + builtin(transposed ? AbsolutePosY : AbsolutePosX), units};
    }
    default: break;
    }
    return {builtin(AbsolutePos, sample_.kernel.address), units};
}

/// Another index that no other unit has, in any round of a loop. Its count holds most of them.
Own Generator::spread(const Own& own) {
    const auto [at, count] = own;
    const u32 small = choose_.between(1, 4);
    const auto known = [&](u32 size) {
        return choose_.one_in(3) ? argument(at.scalar(), size) : at.like(size);
    };
    if (choose_.one_in(2 * scope_.stray_rarity)) return {stray(at, count), count};
    switch (choose_.below(20)) {
    case 10: return {at + known(small), count + small - 1};
    case 11: return {at - known(small), count};
    case 12: {
        const Term first = at * known(small);
        return {first + choose_.below(2), count * small};
    }
    case 13: {
        const Term first = at * small;
        return {first + few(any_flavour(), small - 1).cast(at.scalar()), count * small};
    }
    case 14: return {at ^ known(choose_.among({1U, 2U, 3U, 8U, 16U, 21U, 64U})), count};
    case 15: return {known(count - small) - at, count};
    case 16: {
        const Term moved = at + small;
        return {moved % known(count), count};
    }
    case 17: return {at.cast(scope_.has(U64) && at.scalar() == U32 ? U64 : U32), count};
    case 18: {
        const u32 size = choose_.among({4U, 10U, 16U, 33U});
        const Term width = known(size);
        const Term row = at / width * (size + small);
        return {row + at % width, (count / size + 1) * (size + small)};
    }
    case 19: {
        u32 step = choose_.among({1U, 7U, 31U});
        while (std::gcd(step, count) != 1)
            ++step;
        const auto scattered = [&](std::size_t i) { return (i * step + small) % own.count; };
        return {load(add_input(U32, buffer_of(U32, count, scattered)), at), count};
    }
    default: return own;
    }
}

/// Every number below the cube's size, one for each unit.
Own Generator::permuted_unit() {
    const u32 size = geometry_.cube_size();
    const Term unit = builtin(UnitPos);
    switch (choose_.below(8)) {
    case 4: return {size - 1 - unit, size};
    case 5: return {(unit + choose_.between(1, 5)) % size, size};
    case 6: return {unit ^ choose_.below(size & -size), size};
    case 7: {
        const u32 width = geometry_.dim.x;
        const Term column = builtin(UnitPosX) * (size / width);
        return {column + (geometry_.dim.z == 1 ? builtin(UnitPosY) : unit / width), size};
    }
    default: return {unit, size};
    }
}

} // namespace cuberef::generate
