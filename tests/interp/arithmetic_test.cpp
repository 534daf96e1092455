#include "rig.hpp"

#include "interp/lanes.hpp"
#include "ir/float_environment.hpp"
#include "ir/float_format.hpp"
#include "ir/math_library.hpp"
#include "ir/scalar_meaning.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace cuberef::interp::testing {
namespace {

using ir::Opcode;
using ir::Value;

const std::vector core_types{Scalar::Bool, Scalar::I32, Scalar::U32, Scalar::I64,
                             Scalar::U64,  Scalar::F32, Scalar::F64};

/// Every pair of samples meets: one varies with the unit, the other with the cube.
constexpr u32 sample_count = 120;

std::vector<u64> edges(Scalar type) {
    std::vector<u64> values;
    if (is_float(type)) {
        const ir::FloatFormat format = ir::float_format(type);
        values = {1, format.largest(), format.infinity(), format.infinity() + 1, format.canonical_nan() - 1};
        for (const double number :
             {0.0, 0.5, 1.0, 1.5, 2.5, 0x1p23 - 0.5, 0x1p31 - 0.5, 0x1p32 - 0.5, 0x1p52 - 0.5})
            values.push_back(encode_float(type, number));
        for (const double number : {0.5, 0x1p23, 0x1p31, 0x1p32, 0x1p52, 0x1p63, 0x1p64})
            for (const int ulps : {-1, 0, 1})
                values.push_back(encode_float(type, number) + ulps);
        for (const u64 bits : std::vector(values))
            values.push_back(bits | format.sign_bit());
        return values;
    }
    values = {0, 3, 7, 10, 641, 0x1FFFFFF, 0x80000081, 0x8000000000000401, 0x7FFFFFC0, 0xFFFFFF80};
    for (const int power : {1, 5, 6, 16, 24, 31, 32, 53, 63})
        for (const int offset : {-1, 0, 1})
            values.push_back((u64{1} << power) + offset);
    for (const u64 bits : std::vector(values))
        values.push_back(0 - bits);
    return values;
}

std::vector<u64> samples(Scalar type, u64 seed) {
    Random random(seed);
    std::vector<u64> values = edges(type);
    while (values.size() < sample_count) {
        const u64 bits = random.bits();
        if (values.size() % 2 == 0)
            values.push_back(bits);
        else if (is_float(type))
            values.push_back(encode_float(type, std::ldexp(static_cast<i64>(bits), -30 - random.below(40))));
        else
            values.push_back(bits >> random.below(64));
    }
    for (u64& bits : values)
        bits &= ir::value_mask(type);
    return values;
}

enum class Form : u8 { ByUnit, ByCube, Uniform };

/// Bools travel as u32.
Scalar stored(Scalar type) {
    return type == Scalar::Bool ? Scalar::U32 : type;
}

/// Runs one op with its operands in the given forms, and compares each result with `meaning`'s.
void check(Opcode code, Scalar type, Scalar cast_to, const std::vector<Form>& forms,
           const std::function<u64(u64, u64, u64)>& meaning) {
    Rig rig(sample_count);
    std::array<std::vector<u64>, 3> inputs;
    inputs.fill(std::vector<u64>(sample_count));
    ir::Values operands;
    const Value cube = rig.build.builtin(ir::Builtin::CubePosX);
    for (u32 i = 0; i < forms.size(); ++i) {
        const Scalar given = code == Opcode::Select && i == 0 ? Scalar::Bool : type;
        inputs[i] = samples(given, i);
        if (i == 2) std::ranges::reverse(inputs[i]);
        Bytes bytes(sample_count * size_of(stored(given)));
        for (u32 at = 0; at < sample_count; ++at)
            set_element(bytes, at, size_of(stored(given)), inputs[i][at]);
        Value index = forms[i] == Form::ByUnit ? rig.unit() : cube;
        if (forms[i] == Form::ByCube) // Equal in all lanes, but not provably so.
            index = rig.apply(Opcode::Add, cube,
                              rig.apply(Opcode::Div, rig.unit(), rig.apply(Opcode::Add, cube, 500)));
        const Value loaded = rig.load(rig.buffer(stored(given), bytes, false), index)[0];
        operands.push_back(given == Scalar::Bool ? rig.apply(Opcode::Ne, loaded, 0) : loaded);
    }
    const Value result = rig.build.append({.code = code, .type = cast_to, .operands = operands})[0];
    const Scalar made = stored(result.scalar());
    const u32 cubes = std::ranges::count(forms, Form::ByUnit) == std::ssize(forms) ? 1 : sample_count;
    const u32 out = rig.buffer(made, Bytes(cubes * sample_count * size_of(made)));
    rig.store(out, rig.apply(Opcode::Add, rig.apply(Opcode::Mul, cube, sample_count), rig.unit()),
              {result.type == made ? result : rig.build.apply(Opcode::Select, {result, word(1), word(0)})});
    rig.run(cubes);

    const bool nan_is_free =
        is_float(made) && code != Opcode::Canonical && code != Opcode::Select && code != Opcode::Reinterpret;
    const ir::DefaultFloatEnvironment environment;
    for (u32 at = 0; at < cubes * sample_count; ++at) {
        const auto input = [&](std::size_t i) {
            return inputs[i][i < forms.size() && forms[i] == Form::ByUnit ? at % sample_count
                                                                          : at / sample_count];
        };
        const u64 expected = meaning(input(0), input(1), input(2));
        const u64 actual = element_at(rig.buffers[out], at, size_of(made));
        if (actual == expected) continue;
        if (nan_is_free && std::isnan(decode_float(made, expected)) && std::isnan(decode_float(made, actual)))
            continue;
        FAIL() << to_string(type) << " to " << to_string(made) << std::hex << " of " << input(0) << ", "
               << input(1) << ", " << input(2) << " gave " << actual << ", not " << expected;
    }
}

std::vector<std::vector<Form>> forms_for(unsigned arity) {
    using enum Form;
    if (arity == 1) return {{ByUnit}, {Uniform}};
    if (arity == 2) return {{ByUnit, ByCube}, {ByUnit, Uniform}, {Uniform, ByUnit}, {Uniform, Uniform}};
    return {{ByUnit, ByCube, ByUnit}, {Uniform, ByUnit, ByCube}, {ByUnit, Uniform, Uniform}};
}

std::vector<Opcode> ops_of(ir::Tier tier) {
    std::vector<Opcode> codes;
    for (std::size_t i = 0; i < ir::op_table.size(); ++i)
        if (ir::op_table[i].tier == tier) codes.push_back(static_cast<Opcode>(i));
    return codes;
}

std::string op_name(const ::testing::TestParamInfo<Opcode>& test) {
    return std::string(info(test.param).name);
}

class LaneArithmetic : public ::testing::TestWithParam<Opcode> {};

TEST_P(LaneArithmetic, HasTheScalarMeaning) {
    const Opcode code = GetParam();
    const bool converts = info(code).signature == ir::Signature::Convert;
    for (const Scalar type : core_types) {
        for (const Scalar to : converts ? core_types : std::vector{type}) {
            const ir::ScalarFunction meaning = ir::scalar_function(ir::as_arithmetic(code), type, to);
            if (meaning == nullptr || !is_in(type, info(code).families)) continue;
            if (code == Opcode::Reinterpret && size_of(type) != size_of(to)) continue;
            for (const auto& forms : forms_for(info(code).arity))
                on_each_target([&] { check(code, type, to, forms, meaning); });
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Interp, LaneArithmetic, ::testing::ValuesIn(ops_of(ir::Tier::Arithmetic)), op_name);

class LaneLibrary : public ::testing::TestWithParam<Opcode> {};

TEST_P(LaneLibrary, CallsTheLibraryOnEachLane) {
    const Opcode code = GetParam();
    for (const auto& forms : forms_for(info(code).arity))
        check(code, Scalar::F64, Scalar::F64, forms, [&](u64 a, u64 b, u64) {
            std::array<f64, 2> values{std::bit_cast<f64>(a), std::bit_cast<f64>(b)};
            ir::library_function(code)(&values.front(), &values.back(), values.data(), 1);
            return std::bit_cast<u64>(values[0]);
        });
}

INSTANTIATE_TEST_SUITE_P(Interp, LaneLibrary, ::testing::ValuesIn(ops_of(ir::Tier::Library)), op_name);

TEST(InterpTargets, EachHasItsOwnKernels) {
    std::set<Handler> seen;
    on_each_target(
        [&] { EXPECT_TRUE(seen.insert(lane_arithmetic(ir::Arithmetic::Lt, Scalar::F32)).second); });
    EXPECT_GE(seen.size(), 1);
}

TEST(InterpCounter, ComparesAcrossTheWrap) {
    constexpr u32 units = 150;
    for (const Scalar type : {Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64}) {
        const u64 top = ir::value_mask(type);
        const std::vector<u64> points{0,       5,           149,       150,     top / 2 - 70,
                                      top / 2, top / 2 + 9, top - 149, top - 3, top};
        for (const Opcode code : {Opcode::Lt, Opcode::Le}) {
            Rig rig(units);
            const u32 out = rig.buffer(std::vector<u32>(2 * points.size() * points.size() * units));
            const ir::ScalarFunction meaning =
                ir::scalar_function(ir::as_arithmetic(code), type, Scalar::Bool);
            std::vector<u32> expected;
            for (std::size_t i = 0; i < 2 * points.size() * points.size(); ++i) {
                const bool swapped = i % 2 != 0;
                const u64 start = points[i / 2 % points.size()];
                const Value bound = ir::constant(type, points[i / 2 / points.size()]);
                const Value counter = rig.apply(Opcode::Add, rig.build.cast(rig.unit(), type), start);
                const Value test =
                    swapped ? rig.apply(code, bound, counter) : rig.apply(code, counter, bound);
                rig.store(out, rig.apply(Opcode::Add, rig.unit(), i * units),
                          {rig.build.cast(test, Scalar::U32)});
                for (u32 unit = 0; unit < units; ++unit) {
                    const u64 value = (start + unit) & top;
                    expected.push_back(swapped ? meaning(bound.bits(), value, 0)
                                               : meaning(value, bound.bits(), 0));
                }
            }
            rig.run();
            EXPECT_EQ(rig.contents<u32>(out), expected) << to_string(type) << ' ' << info(code).name;
        }
    }
}

} // namespace
} // namespace cuberef::interp::testing
