#include "command.hpp"

#include <nlohmann/json.hpp>

namespace cuberef::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;
using testing::StartsWith;

TEST_F(Command, PrintsWhatValidationFinds) {
    const std::string run = "run scale.cube --bounds validate --arg 'x=[1, 2, 3]'";
    const std::string line = "[VALIDATION scale]: Encountered OOB read in x at 3, length is 3";
    EXPECT_THAT(output_of(run), StartsWith(line + "\nscale on "));
    EXPECT_THAT(output_of(run + " --repeat 1002"), HasSubstr(line + "\n... and 2 more\nscale on "));
    const Json result = Json::parse(output_of(run + " --json --repeat 1002"));
    EXPECT_EQ(result["messages"], Json(std::vector(1000, line)));
    EXPECT_EQ(result["omitted_messages"], 2);
    EXPECT_EQ(output_of("emit scale.cube --to ir --lowered --bounds validate"),
              output_of("emit scale.cube --to ir --lowered"));
}

TEST_F(Command, PrintsAKernelsLinesAlsoOncePrinted) {
    folder.write("say.cube", R"(
kernel say(out: mut [u32]) {
    out[0] = 4;
    if UNIT_POS == 1 { print("é\t\"%u\" \\ %d %.1f\n", out[0], -2, 0.5f64); }
}
launch cubes(1) dim(2) { out = [0]; })");
    const std::string line = "é\t\"4\" \\ -2 0.5";
    EXPECT_EQ(Json::parse(output_of("run say.cube --json"))["messages"], Json::array({line}));
    folder.write("again.cube", output_of("emit say.cube --to ir"));
    EXPECT_THAT(output_of("run again.cube"), StartsWith(line + "\nsay on "));
    folder.write("again.cube", output_of("emit say.cube --to ir --lowered"));
    EXPECT_THAT(output_of("run again.cube"), StartsWith("say on "));
}

} // namespace
} // namespace cuberef::test
