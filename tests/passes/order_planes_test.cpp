// Units draw tickets around barriers that stand inside control flow. Between two barriers, a plane must draw
// all of its own before the next plane draws any.
#include "support/engines.hpp"

#include <cuberef/program.hpp>

#include <gmock/gmock.h>

namespace cuberef::test {
namespace {

constexpr u32 units = 12;
constexpr u32 plane = 4;

class PlaneOrder : public OnEachEngine {
protected:
    /// `draws` says how many tickets each unit draws from one barrier to the next.
    static void expect_phases(std::string body, const std::vector<u32>& draws) {
        for (std::size_t at = 0; (at = body.find("DRAW")) != std::string::npos;)
            body.replace(at, 4, "out[drawn * 12 + UNIT_POS] = atomic_add(next[0], 1); drawn += 1");
        std::vector<u32> expected;
        for (const u32 count : draws) {
            const auto first = static_cast<u32>(expected.size());
            for (u32 draw = 0; draw < count; ++draw)
                for (u32 unit = 0; unit < units; ++unit)
                    expected.push_back(first + (unit / plane * count + draw) * plane + unit % plane);
        }
        const Program program = Program::parse(
            "kernel k(two: u32, next: mut [u32], out: mut [u32]) { let mut drawn = 0; " + body + " }");
        std::vector<u32> next(1);
        std::vector<u32> out(expected.size());
        Device({.engine = GetParam(), .plane = plane}).launch(program.kernel(), 1, units, 2U, next, out);
        EXPECT_THAT(out, testing::ElementsAreArray(expected)) << body;
    }
};

TEST_P(PlaneOrder, HoldsRoundALoop) {
    expect_phases("for i in 0..two { DRAW; sync_cube(); DRAW; }", {1, 2, 1});
    expect_phases("for i in 0..2 { DRAW; sync_cube(); DRAW; }", {1, 2, 1});
    expect_phases("DRAW; for i in 0..two { DRAW; sync_cube(); } DRAW;", {2, 1, 1});
    expect_phases("DRAW; for i in 2..two { sync_cube(); } DRAW;", {2});
}

TEST_P(PlaneOrder, HoldsAcrossABreak) {
    expect_phases("let mut i = 0; loop { sync_cube(); DRAW; if i == two { break; } DRAW; i += 1; } DRAW;",
                  {2, 2, 2});
}

TEST_P(PlaneOrder, HoldsThroughBranches) {
    expect_phases("DRAW; if two > 5 { sync_cube(); } DRAW;", {2});
    expect_phases("DRAW; if two > 5 { sync_cube(); } else { DRAW; sync_cube(); DRAW; } DRAW;", {2, 2});
    expect_phases("for i in 0..two { for j in 0..two + 1 { DRAW; if j == i { sync_cube(); } } }", {1, 4, 1});
}

CUBEREF_ON_EACH_ENGINE(PlaneOrder);

} // namespace
} // namespace cuberef::test
