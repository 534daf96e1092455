#include "command.hpp"

#include <cuberef/device.hpp>

#include <nlohmann/json.hpp>

namespace cuberef::test {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

TEST_F(Command, SummarisesEachMutableBuffer) {
    const std::string text = output_of("run scale.cube --engine interp --arg 'calls=iota(9)'");
    EXPECT_THAT(text, StartsWith("scale on interp: compiled in "));
    EXPECT_THAT(text, HasSubstr("\nout: [f32; 4] = [2.0, 4.0, 6.0, -8.0]\n    min -8.0, max 6.0, checksum "));
    EXPECT_THAT(text,
                HasSubstr("\ncalls: [u32; 9] = [4, 1, 2, 3, 4, 5, 6, 7, ...]\n    min 1, max 8, checksum "));
}

TEST_F(Command, WritesOutputsAndReadsThemBack) {
    output_of("run scale.cube --out 'a b/(c)' --repeat 3 --no-cache --threads 2 --timeout 60");
    EXPECT_THAT(folder.entries(),
                ElementsAre("a b", "a b/(c)", "a b/(c)/calls.npy", "a b/(c)/out.npy", "scale.cube"));
    EXPECT_EQ(data_in("a b/(c)/calls.npy"), bytes_of<u32>({12}));
    output_of("run --arg 'x=a b/(c)/out.npy' --arg a=7 --arg a=-0.5 scale.cube --out='a b/(c)'");
    EXPECT_EQ(data_in("a b/(c)/out.npy"), bytes_of<f32>({-1, -2, -3, 4}));
}

TEST_F(Command, FlagsReachTheDevice) {
    folder.write("show.cube",
                 "kernel show(x: [u32], out: mut [u32]) {"
                 "out[0] = CUBE_COUNT_Y; out[1] = CUBE_DIM_Z; out[2] = PLANE_DIM; out[3] = x[7]; }");
    const auto shown = [&](const std::string& flags) {
        output_of("run show.cube --out . --arg 'x=[8, 9]' --arg 'out=zeros(4)' " + flags);
        return data_in("out.npy");
    };
    EXPECT_EQ(shown("--cubes 1,010 --dim '1, 1, 3'"), bytes_of<u32>({10, 3, 32, 0}));
    EXPECT_EQ(shown("--cubes 1 --dim 1 --plane 8 --bounds clamp"), bytes_of<u32>({1, 1, 8, 9}));
    EXPECT_EQ(shown("--cubes 1 --dim 1 --profile hip"), bytes_of<u32>({1, 1, 64, 0}));
    EXPECT_EQ(shown("--cubes 0 --dim 1"), bytes_of<u32>({0, 0, 0, 0}));
}

TEST_F(Command, JsonHoldsTimesAndSummaries) {
    const Json result =
        Json::parse(output_of("run scale.cube --json --engine interp --repeat 3 --arg 'x=[nan, inf, 1]'"));
    EXPECT_EQ(result["engine"], "interp");
    EXPECT_GT(result["compile_ms"].get<double>(), 0);
    EXPECT_THAT(result["launch_us"].get<std::vector<double>>(),
                testing::AllOf(testing::SizeIs(3), testing::Each(testing::Gt(0))));
    Json out = result["buffers"][0];
    EXPECT_NE(out["checksum"], Json::parse(output_of("run scale.cube --json"))["buffers"][0]["checksum"]);
    out.erase("checksum");
    EXPECT_EQ(out,
              Json::parse(R"({"name": "out", "type": "f32", "count": 4, "first": ["nan", "inf", 2.0, 0.0],
                                   "min": 0.0, "max": "inf", "nans": 1})"));
}

TEST_F(Command, SummariesOrderEveryType) {
    folder.write("idle.cube",
                 "kernel idle(a: mut [i8], b: mut [u64], c: mut [f16], d: mut [c32], e: mut [f64]) {}"
                 "launch cubes(1) dim(1) { a = [3, -7, -1]; b = [u64::MAX, 2]; c = [-0.5, -2, -1];"
                 "d = [c32(1, nan)]; e = []; }");
    const Json result = Json::parse(output_of("run idle.cube --json"));
    std::vector<std::string> ranges;
    for (const Json& buffer : result["buffers"])
        ranges.push_back(buffer["min"].dump() + " " + buffer["max"].dump());
    EXPECT_THAT(ranges, ElementsAre("-7 3", "2 18446744073709551615", "-2.0 -0.5", "null null", "null null"));
}

TEST_F(Command, JsonReportsErrorsToo) {
    folder.write("latin1.cube", "kernel \xE9");
    for (const auto& [arguments, status] :
         std::vector<std::pair<std::string, int>>{{"run latin1.cube --json", 2},
                                                  {"run --threads x --json", 2},
                                                  {"run scale.cube --json --dim 2000", 3}}) {
        const Outcome outcome = cuberef(arguments);
        const Json result = Json::parse(outcome.out);
        EXPECT_EQ(outcome.status, status);
        EXPECT_EQ(result["status"], status);
        EXPECT_THAT(result["error"].get<std::string>(), HasSubstr("error: "));
    }
}

TEST_F(Command, HelpAndVersion) {
    EXPECT_THAT(output_of("--version"), testing::MatchesRegex("cuberef [0-9]+\\.[0-9]+\\.[0-9]+\n"));
    EXPECT_THAT(output_of("--help"), HasSubstr("emit"));
    EXPECT_THAT(output_of("run --help"), HasSubstr("--repeat"));
}

TEST_F(Command, EmittedIrKeepsOverridesAndRunsInAnotherFolder) {
    folder.write("x.npy", npy_bytes("<f4", "(3,)", bytes_of<f32>({5, 6, 7})));
    const std::string flags = "emit scale.cube --to ir --cubes 3 --dim 1 --arg a=3 --arg x=x.npy";
    folder.write("elsewhere/copy.cube", output_of(flags));
    EXPECT_EQ(Json::parse(output_of(flags + " --json"))["text"], folder.read("elsewhere/copy.cube"));
    EXPECT_EQ(cuberef("run copy.cube --out .", "cd elsewhere").status, 0);
    EXPECT_EQ(data_in("elsewhere/out.npy"), bytes_of<f32>({15, 18, 21, 0}));
}

TEST_F(Command, UsesTheJit) {
    if (!is_available(Engine::Jit)) GTEST_SKIP() << "this build has no JIT";
    EXPECT_EQ(Json::parse(output_of("run scale.cube --json --engine jit --out ."))["engine"], "jit");
    EXPECT_EQ(data_in("out.npy"), bytes_of<f32>({2, 4, 6, -8}));
    EXPECT_THAT(output_of("emit scale.cube --to llvm"), HasSubstr("define "));
    EXPECT_THAT(output_of("emit scale.cube --to asm"), HasSubstr(".text"));
}

TEST_F(Command, EmittedBenchmarkKernelsGiveTheSameBits) {
    const auto buffers = [&](const std::string& file) {
        return Json::parse(output_of("run --json --engine interp " + file))["buffers"];
    };
    int kernels = 0;
    for (const auto& entry : std::filesystem::directory_iterator(CUBEREF_SOURCE_DIR "/bench/kernels")) {
        if (entry.path().extension() != ".cube") continue;
        const std::string original = "'" + entry.path().string() + "' --cubes 2,2";
        const Json expected = buffers(original);
        for (const char* form : {"", " --lowered"}) {
            folder.write("emitted.cube", output_of("emit --to ir " + original + form));
            EXPECT_EQ(buffers("emitted.cube"), expected) << original << form;
        }
        ++kernels;
    }
    EXPECT_GE(kernels, 18);
}

} // namespace
} // namespace cuberef::test
