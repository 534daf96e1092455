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
        {"exp", 0xE6B362B54037FF6F},          {"log", 0x2594A86B47288C79},    {"sin", 0xE638B77A22BFE1B8},
        {"cos", 0x81DAB262C65167C9},          {"tanh", 0x058633AAEF1AEB98},   {"erf", 0x33DA37AE9FD0D165},
        {"inverse_sqrt", 0x94C071000DC20A8B}, {"expm1", 0x67A6A53823CC2DFB},  {"log1p", 0xBA6918CB5A8756CB},
        {"tan", 0xF6455837EECB9679},          {"sinh", 0xF970A351F4966BB3},   {"cosh", 0x39BA126758F8D2DB},
        {"asin", 0xCEED21DFE5640EC0},         {"acos", 0x6F3FDF0FA9A988EC},   {"atan", 0x386C222618E1A580},
        {"asinh", 0x7E983ABADE681061},        {"acosh", 0x63236ABEE60D589D},  {"atanh", 0x7467AA7114D0E648},
        {"atan2", 0xD0FD82345A10898C},        {"powf", 0x1A22AA77BE6D624D},   {"powi", 0x94A3D00BD723079C},
        {"hypot", 0x01B73F007DAF7342},        {"rhypot", 0x72A5A79194707A96},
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
