#include "ir/math_library.hpp"
#include "math/on_each_engine.hpp"
#include "math/support/reference.hpp"
#include "math/support/samples.hpp"

#include <bit>
#include <cmath>
#include <map>

namespace cuberef::math_test {
namespace {

constexpr std::size_t sample_count = 10000;

using Accuracy = testing::TestWithParam<Opcode>;
INSTANTIATE_TEST_SUITE_P(Math, Accuracy, testing::ValuesIn(math_functions()),
                         [](const auto& test) { return std::string(ir::info(test.param).name); });

// The known answers below tie the JIT to these same results.
TEST_P(Accuracy, IsWithinOneUlpOfMpfr) {
    for (const Scalar type : float_types) {
        const Columns inputs = samples_for(GetParam(), type, sample_count);
        const WorstCase worst =
            worst_by_mpfr(GetParam(), inputs, evaluate(Engine::Interp, inputs, just(GetParam()))[0]);
        EXPECT_LT(worst.ulps, 1) << "at" << worst.operands;
    }
}

using Functions = OnEachEngine;
CUBEREF_ON_EACH_ENGINE(Functions);

// A change to any of these changes what users' kernels compute.
TEST_P(Functions, GiveTheirKnownAnswers) {
    const std::map<std::string_view, u64> hashes{
        {"exp", 0x0},   {"log", 0x0},          {"sin", 0x0},    {"cos", 0x0},   {"tanh", 0x0},
        {"erf", 0x0},   {"inverse_sqrt", 0x0}, {"expm1", 0x0},  {"log1p", 0x0}, {"tan", 0x0},
        {"sinh", 0x0},  {"cosh", 0x0},         {"asin", 0x0},   {"acos", 0x0},  {"atan", 0x0},
        {"asinh", 0x0}, {"acosh", 0x0},        {"atanh", 0x0},  {"atan2", 0x0}, {"powf", 0x0},
        {"powi", 0x0},  {"hypot", 0x0},        {"rhypot", 0x0},
    };
    for (const Opcode code : math_functions()) {
        u64 hash = 0;
        for (const Scalar type : float_types) {
            const RawBuffer results = evaluate(samples_for(code, type, sample_count), just(code))[0];
            for (std::size_t i = 0; i < results.size(); ++i)
                hash = (std::rotl(hash, 29) ^ bits_at(results, i)) * 0x9E3779B97F4A7C15;
        }
        const std::string_view name = ir::info(code).spelling;
        EXPECT_EQ(hash, hashes.at(name)) << "{\"" << name << "\", 0x" << std::hex << hash << "},";
    }
}

TEST_P(Functions, ConstantOperandsGiveTheSameBits) {
    for (const Scalar type : float_types)
        for (const double value : {-0.0, 0.7, -3.0, 1e15, std::nan("")}) {
            const Columns inputs{column_of(type, {encode_float(type, value)})};
            const Columns results = evaluate(inputs, [&](ir::Builder& builder, const ir::Values& loaded) {
                ir::Values values;
                for (const Opcode code : {Opcode::Exp, Opcode::Log, Opcode::Sin, Opcode::Tanh, Opcode::Erf,
                                          Opcode::InverseSqrt, Opcode::Log1p})
                    for (const ir::Value x : {loaded[0], ir::number(type, value)})
                        values.push_back(builder.apply(code, {x}));
                return values;
            });
            for (std::size_t k = 0; k < results.size(); k += 2)
                EXPECT_EQ(bits_at(results[k], 0), bits_at(results[k + 1], 0)) << k / 2 << describe(inputs, 0);
        }
}

TEST(MathLibrary, EveryVectorWidthGivesTheSameBitsInPlace) {
    for (std::size_t number = 0; number < ir::op_table.size(); ++number) {
        const auto code = static_cast<Opcode>(number);
        if (ir::info(code).tier != ir::Tier::Library) continue;
        const Columns inputs = samples_for(code, Scalar::F64, sample_count);
        const Buffer<f64> a(inputs.front());
        const Buffer<f64> b(inputs.back());
        const auto in_runs_of = [&](std::size_t run) {
            std::vector<f64> values(a.begin(), a.end());
            for (std::size_t i = 0; i < values.size(); i += run)
                ir::library_function(code)(&values[i], &b[i], &values[i], std::min(run, values.size() - i));
            std::vector<u64> bits(values.size());
            std::ranges::transform(values, bits.begin(), [](f64 x) { return encode_float(Scalar::F64, x); });
            return bits;
        };
        const std::vector<u64> singly = in_runs_of(1);
        for (const std::size_t run : {4, 205})
            EXPECT_TRUE(in_runs_of(run) == singly) << ir::info(code).name << " in runs of " << run;
    }
}

} // namespace
} // namespace cuberef::math_test
