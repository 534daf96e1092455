#include "command.hpp"

#include <nlohmann/json.hpp>

namespace cuberef::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class CheckCommand : public Command {
protected:
    CheckCommand() {
        folder.write("a race.cube", R"(kernel k(out: mut [u32]) {
    out[UNIT_POS] = plane_sum(1);
    let v = out[0];
}
launch cubes(1) dim(4, 16) { out = zeros(64); })");
    }
};

TEST_F(CheckCommand, ACleanKernelPassesAndGivesItsResults) {
    EXPECT_EQ(output_of("check scale.cube --out checked"), "scale: no findings\n");
    output_of("run scale.cube --out plain");
    EXPECT_EQ(folder.read("checked/out.npy"), folder.read("plain/out.npy"));
}

TEST_F(CheckCommand, FindingsAsJsonAndSarif) {
    const Outcome outcome = cuberef("check 'a race.cube' --json --repeat 2 --sarif found.sarif");
    EXPECT_EQ(outcome.status, 1);
    const json report = json::parse(outcome.out);
    EXPECT_EQ(report["launch_us"].size(), 2);
    ASSERT_EQ(report["findings"].size(), 1);
    EXPECT_EQ(report["findings"][0]["kind"], "race");
    EXPECT_EQ(report["findings"][0]["lines"], json({2, 3}));
    EXPECT_EQ(report["findings"][0]["count"], 63);

    const json result = json::parse(folder.read("found.sarif"))["runs"][0]["results"][0];
    EXPECT_EQ(result["ruleId"], "race");
    EXPECT_EQ(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a%20race.cube");
    EXPECT_EQ(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 2);
}

TEST_F(CheckCommand, WritesThroughALink) {
    std::filesystem::create_symlink(folder.write("real.sarif", "old"), folder.path() / "link.sarif");
    EXPECT_EQ(cuberef("check 'a race.cube' --sarif link.sarif").status, 1);
    EXPECT_TRUE(std::filesystem::is_symlink(folder.path() / "link.sarif"));
    EXPECT_EQ(json::parse(folder.read("real.sarif"))["version"], "2.1.0");
}

TEST_F(CheckCommand, WaivesTracesAndSweeps) {
    EXPECT_EQ(output_of("check 'a race.cube' --waive race:2"), "k: no findings, 1 waived\n");
    EXPECT_THAT(output_of("check 'a race.cube' --waive race:3 --trace 0:1,2"), HasSubstr("=> out[9] = 32\n"));
    const Outcome outcome = cuberef("check 'a race.cube' --waive race:2 --sweep");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(
        outcome.out,
        HasSubstr("k: the result differs at plane width 64, 16, 8, 4 and 1; it differs under profile hip\n"));
}

TEST_F(CheckCommand, WrongFlags) {
    expect_failure("check scale.cube --waive races:2", 2, "KIND is one of out-of-bounds, ");
    expect_failure("check scale.cube --trace 3", 2, "--trace takes CUBE:UNIT");
    expect_failure("check scale.cube --trace 2:0", 2, "the launch has 2 cubes of 2 units");
    expect_failure("check scale.cube --sarif scale.cube/found.sarif", 2, "scale.cube");
    expect_failure("check scale.cube --engine jit", 3, "the checker runs on the interpreter");
}

} // namespace
} // namespace cuberef::test
