// Each case is a listing before a pass and the listing after it.
#include "passes/staged.hpp"

#include "passes/checked_io.hpp"
#include "passes/cse.hpp"
#include "passes/fold.hpp"
#include "passes/hoist.hpp"
#include "passes/lower_composites.hpp"
#include "passes/lower_exits.hpp"
#include "passes/promote_variables.hpp"
#include "passes/remove_dead_code.hpp"
#include "passes/split_lines.hpp"
#include "passes/unroll.hpp"

namespace cuberef::test {
namespace {

using namespace passes;
using Pass = std::function<void(ir::Kernel&)>;

std::string listing(const std::string& body, const Pass& pass) {
    ir::Kernel kernel = kernel_around(body);
    lower_exits(kernel);
    promote_variables(kernel);
    checked_io(kernel, Bounds::Checked);
    split_lines(kernel);
    lower_composites(kernel);
    pass(kernel);
    ir::verify(kernel);
    remove_dead_code(kernel);
    ir::verify(kernel);
    // Two spellings of one kernel name different values.
    kernel.value_names.clear();
    return text::print(kernel);
}

void nothing(ir::Kernel&) {}

void expect_rewrite(const Pass& pass, const std::string& before, const std::string& after) {
    EXPECT_EQ(listing(before, pass), listing(after, nothing));
}

void expect_unchanged(const Pass& pass, const std::string& body) {
    expect_rewrite(pass, body, body);
}

TEST(Fold, EvaluatesConstants) {
    expect_rewrite(fold, "let a = 6; out[0] = a * 7;", "out[0] = 42;");
    expect_rewrite(fold, "let a = 6; out[0] = a / 0;", "out[0] = 0xFFFFFFFF;");
    expect_rewrite(fold, "const t: [u32; 2] = [4, 5]; out[0] = t[1];", "out[0] = 5;");
}

TEST(Fold, MovesConstantsOutOfSums) {
    expect_rewrite(fold, "out[0] = (n + 3) * 4 + 1;", "out[0] = n * 4 + 13;");
    expect_rewrite(fold, "let a = n; let b = x[0]; out[0] = a + 1 + b;",
                   "let a = n; let b = x[0]; out[0] = a + b + 1;");
}

TEST(Fold, TurnsPowersOfTwoIntoShiftsAndMasks) {
    expect_rewrite(fold, "out[n / 8] = 1; out[n % 8] = 2;", "out[n >> 3] = 1; out[n & 7] = 2;");
    expect_unchanged(fold, "out[0] = (n as i32 / 8) as u32;");
}

TEST(Fold, KeepsFloatIdentitiesThatChangeBits) {
    expect_unchanged(fold, "g[0] = f[0] + 0.0; g[1] = f[1] * 1.0; g[2] = f[2] * 0.0; g[3] = f[3] / 3.0;");
    expect_unchanged(fold, "out[0] = !(f[0] < f[1]) as u32;");
}

TEST(Fold, SettlesOrFlattensBranches) {
    expect_rewrite(fold, "let a = 1; if a < 2 { out[0] = 1; } else { out[0] = 2; }", "out[0] = 1;");
    expect_rewrite(fold, "let a = n; let mut b = a; if a < 2 { b = a + 5; } out[0] = b;",
                   "let a = n; out[0] = select(a < 2, a + 5, a);");
    expect_unchanged(fold, "if n < 2 { out[0] = 1; }");
}

TEST(Exits, PutWhatFollowsUnderACondition) {
    expect_rewrite(fold, "let a = n; if a < 4 { return; } out[0] = 1;",
                   "let a = n; if 4 <= a { out[0] = 1; }");
}

void unroll_and_fold(ir::Kernel& kernel) {
    fold(kernel);
    unroll(kernel);
    fold(kernel);
}

TEST(Unroll, ExpandsLoopsThatConstantsDecide) {
    expect_rewrite(unroll_and_fold, "for i in 1..6 step 2 { out[i] = i; }",
                   "out[1] = 1; out[3] = 3; out[5] = 5;");
    expect_rewrite(unroll_and_fold, "let mut h = 4; while h > 0 { out[h] = 0; h /= 2; } out[9] = h;",
                   "out[4] = 0; out[2] = 0; out[1] = 0; out[9] = 0;");
    expect_rewrite(unroll_and_fold, "for i in 3..3 { out[i] = i; }", "");
}

TEST(Unroll, LeavesLongAndRunTimeLoops) {
    EXPECT_EQ(count(lowered("for i in 0..1000 { out[i] = i; }"), ir::Opcode::Loop), 1U);
    EXPECT_EQ(count(lowered("#[unroll] for i in 0..n { out[i] = i; }"), ir::Opcode::Loop), 1U);
    EXPECT_EQ(count(lowered("#[unroll] for i in 0..1000 { out[i] = i; }"), ir::Opcode::StoreLanes), 1000U);
    EXPECT_THROW(lowered("#[unroll] for i in 0..4000000000 { out[i] = i; }"), LaunchError);
}

Pass cse_with(bool aliased) {
    return [aliased](ir::Kernel& kernel) { cse(kernel, {.aliased = aliased}); };
}

TEST(Cse, ReusesLoadsUntilTheMemoryMayChange) {
    expect_rewrite(cse_with(false), "out[0] = x[1]; out[1] = x[1];", "let a = x[1]; out[0] = a; out[1] = a;");
    expect_unchanged(cse_with(true), "out[0] = x[1]; out[1] = x[1];");
    expect_unchanged(cse_with(false), "out[0] = out[2]; out[1] = out[2];");
    expect_unchanged(cse_with(false), "g[0] = out[2] as f32; sync_cube(); g[1] = out[2] as f32;");
    expect_unchanged(cse_with(false), "g[0] = out[2] as f32; loop { out[2] = out[2] + 1; }");
}

TEST(Cse, KeepsWhatOneBranchComputesToItself) {
    expect_unchanged(cse_with(false),
                     "let a = n; if a < 1 { out[0] = a * 3; } else { out[1] = a * 3; } out[2] = a * 3;");
}

TEST(DeadCode, RemovesOnlyWhatNothingDependsOn) {
    expect_rewrite(nothing, "shared s: [u32; 4]; let a = s[n] + 1; if a > 1 { let b = x[a]; } out[0] = 1;",
                   "out[0] = 1;");
    expect_rewrite(nothing, "let mut a = 0; for i in 0..n { a += x[i]; }", "for i in 0..n { }");
    EXPECT_EQ(count(lowered("loop { }"), ir::Opcode::Loop), 1U);
    EXPECT_EQ(count(lowered("let old = atomic_add(out[0], 1);"), ir::Opcode::AtomicAdd), 1U);
}

TEST(Hoist, MovesInvariantsButNotLoadsOfWrittenMemory) {
    const Pass pass = [](ir::Kernel& kernel) { hoist(kernel, {.dim = 64}); };
    expect_rewrite(pass, "let u = UNIT_POS; loop { out[u] = x[u] * 3; }",
                   "let u = UNIT_POS; let a = x[u] * 3; loop { out[u] = a; }");
    expect_unchanged(pass, "let u = UNIT_POS; loop { out[u] = out[0] * 3; }");
    expect_unchanged(pass, "let u = UNIT_POS; if u < 3 { out[u] = u * 3; }");
}

} // namespace
} // namespace cuberef::test
