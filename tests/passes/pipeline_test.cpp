// What the whole pipeline leaves for the engines.
#include "passes/split_loops.hpp"
#include "passes/staged.hpp"

#include "passes/defer_atomics.hpp"
#include "passes/native_halves.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>

namespace cuberef::test {
namespace {

using ir::Opcode;

std::size_t guards(const std::string& body, Bounds bounds = Bounds::Checked) {
    const passes::Lowered result = lowered(body, {.dim = 64, .bounds = bounds});
    return count(result.kernel.body, [&](const ir::Op& op) {
        return is_access(op.code) && op.guarded &&
               result.kernel.memories[op.target].space != ir::Space::Argument;
    });
}

TEST(Guards, GoWhereTheIndexIsProvedInRange) {
    EXPECT_EQ(guards("shared s: [u32; 64]; s[UNIT_POS] = 1;"), 0U);
    EXPECT_EQ(guards("shared s: [u32; 64]; s[n % 64] = 1; s[min(n, 63)] = 1;"), 0U);
    EXPECT_EQ(guards("shared s: [u32; 64]; if UNIT_POS >= 1 { s[UNIT_POS - 1] = 1; }"), 0U);
    EXPECT_EQ(guards("shared s: [u32; 500]; for i in 0..500i32 { s[i as u32] = 1; }"), 0U);
    EXPECT_EQ(guards("let i = ABSOLUTE_POS; if i >= len(out) { return; } out[i] = 1;"), 0U);
    EXPECT_EQ(guards("for i in n..len(out) { out[i] = 1; }"), 0U);
}

TEST(Guards, StayWhereItIsNot) {
    EXPECT_EQ(guards("shared s: [u32; 63]; s[UNIT_POS] = 1;"), 1U);
    EXPECT_EQ(guards("shared s: [u32; 64]; s[UNIT_POS - 1] = 1;"), 1U);
    EXPECT_EQ(guards("shared s: [u32; 64]; if (n as i32) < 64 { s[n] = 1; }"), 1U);
    EXPECT_EQ(guards("shared s: [u32; 64]; s[5 % n] = 1;"), 1U);
    EXPECT_EQ(guards("if n <= len(out) { out[n] = 1; }"), 1U);
    EXPECT_EQ(guards("if n < len(x) { out[n] = 1; }"), 1U);
    EXPECT_EQ(guards("if n < len(out) { } else { out[n] = 1; }"), 1U);
    EXPECT_EQ(guards("if n < len(out) { view::<u64>(out)[n] = 1; }"), 1U);
}

TEST(Guards, FollowTheMode) {
    EXPECT_EQ(guards("out[n] = x[n];", Bounds::Unchecked), 0U);
    EXPECT_EQ(guards("out[n] = x[n];", Bounds::Clamp), 2U);
    EXPECT_EQ(count(lowered("out[n] = x[n];", {.bounds = Bounds::Clamp}), Opcode::Min), 2U);
}

TEST(Locals, WithConstantIndicesLeaveMemory) {
    const std::string uses = "for i in 0..4 { a[i] = x[i]; } out[0] = a[3];";
    EXPECT_EQ(lowered("local a: [u32; 4];" + uses).kernel.memories.size(), 5U);
    EXPECT_EQ(lowered("local a: [u32; 4];" + uses + "out[1] = a[n];").kernel.memories.back().bytes(),
              4U * 4 * 64);
}

TEST(Nans, AreMadeCanonicalOnlyWhereTheyShow) {
    const auto canonicals = [](const std::string& body) { return count(lowered(body), Opcode::Canonical); };
    EXPECT_EQ(canonicals("g[0] = f[0]; g[1] = select(n < 1, f[1], 2.0); g[2] = n as f32;"), 0U);
    EXPECT_EQ(canonicals("out[0] = (f[0] * f[1] < 1.0) as u32;"), 0U);
    EXPECT_EQ(canonicals("g[0] = f[0] * f[1] + f[2];"), 1U);
    EXPECT_EQ(canonicals("let mut a = 0.0; for i in 0..n { a += f[i]; } g[0] = a;"), 1U);
    EXPECT_EQ(canonicals("shared s: [f32; 4]; s[0] = f[0] * 2.0; sync_cube(); g[0] = s[n] + 1.0;"), 1U);
    EXPECT_EQ(canonicals("out[0] = reinterpret::<u32>(-f[0]);"), 1U);
}

TEST(Division, ByASharedValueBecomesAMultiply) {
    EXPECT_EQ(count(lowered("out[UNIT_POS / n] = UNIT_POS % n;"), Opcode::MulHi), 1U);
    EXPECT_EQ(count(lowered("out[0] = n / UNIT_POS;"), Opcode::MulHi), 0U);
}

TEST(AtomicOrder, IsKeptOnlyWhereItCanShow) {
    const auto order = [](const std::string& body) {
        const passes::AtomicOrder found = lowered(body).order;
        return std::pair(found.planes, found.cubes);
    };
    EXPECT_EQ(order("atomic_add(out[0], 1); atomic_sub(out[1], 1);"), std::pair(false, false));
    EXPECT_EQ(order("atomic_add(out[0], 1); atomic_max(out[1], 1);"), std::pair(true, true));
    EXPECT_EQ(order("g[0] = atomic_add(out[0], 1) as f32;"), std::pair(true, true));
    EXPECT_EQ(order("atomic_add(g[0], 1.0);"), std::pair(true, true));
    EXPECT_EQ(order("shared s: [u32; 1]; out[UNIT_POS] = atomic_add(s[0], 1);"), std::pair(true, false));
}

TEST(AtomicOrder, IsKeptByALogWhereNothingCanSeeTheDelay) {
    const auto defers = [](const std::string& body) {
        passes::Lowered result = lowered("let v = plane_sum(f[UNIT_POS]);" + body);
        const bool logs = passes::defer_atomics(result).has_value();
        ir::verify_core(result.kernel);
        return logs;
    };
    EXPECT_TRUE(defers("atomic_add(g[0], v); atomic_max(out[0], 1);"));
    EXPECT_FALSE(defers("atomic_add(out[0], v as u32);"));
    EXPECT_FALSE(defers("out[0] = atomic_add(g[0], v) as u32;"));
    EXPECT_FALSE(defers("atomic_add(g[0], v); sync_cube(); out[0] = g[0] as u32;"));
    EXPECT_FALSE(defers("for i in 0..n { atomic_add(g[0], v); }"));
    EXPECT_FALSE(defers("atomic_swap(g[0], v);"));
}

TEST(Halves, AreFoundInTheirFormulas) {
    passes::Lowered result = lowered("g[0] = (view::<f16>(x)[n] * f[0] as f16) as f32;");
    passes::find_half_conversions(result.kernel);
    EXPECT_EQ(count(result.kernel.body, passes::converts_half), 5U);
}

TEST(Rows, ArePaddedUnlessUnitsCooperate) {
    const auto row = [](const std::string& more, Dim3 dim) {
        const passes::Lowered padded = passes::with_whole_rows(
            lowered("out[UNIT_POS_Y * n + UNIT_POS_X] = 1;" + more, {.dim = dim}), 16);
        ir::verify_core(padded.kernel);
        return padded.specialisation.dim.x;
    };
    EXPECT_EQ(row("", {10, 10}), 16U);
    EXPECT_EQ(row("", {20, 4, 2}), 32U);
    EXPECT_EQ(row("", {8, 8}), 8U);
    EXPECT_EQ(row("", {10, 100}), 10U);
    EXPECT_EQ(row("sync_cube();", {10, 10}), 10U);
}

TEST(Pipeline, LeavesValidCodeAfterEveryPassOnEveryBenchmarkKernel) {
    std::size_t kernels = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(CUBEREF_SOURCE_DIR "/bench")) {
        if (entry.path().extension() != ".cube") continue;
        std::ostringstream source;
        source << std::ifstream(entry.path()).rdbuf();
        for (const bool optimise : {true, false}) {
            const passes::PipelineOptions options{
                optimise, [&](std::string_view pass, const ir::Kernel& kernel) {
                    EXPECT_NO_THROW(ir::verify(kernel)) << entry.path() << " after " << pass;
                }};
            EXPECT_NO_THROW(ir::verify_core(
                passes::lower(text::parse_kernel(source.str()), {.dim = {16, 16}}, options).kernel))
                << entry.path();
        }
        ++kernels;
    }
    EXPECT_GE(kernels, 18U);
}

std::size_t loops_after_splitting(const std::string& addend, u32 registers) {
    passes::Lowered result = lowered("local s: [f32; 16]; for i in 0..16 { s[i] = 0.0; }"
                                     "for k in 0..n { #[unroll] for i in 0..16 {"
                                     "    s[i] = fma(f[k + i / 4], f[UNIT_POS + k * 64 + i % 4], " +
                                     addend +
                                     "); } }"
                                     "#[unroll] for i in 0..16 { g[UNIT_POS * 16 + i] = s[i]; }");
    passes::split_loops(result, 8, registers);
    ir::verify_core(result.kernel);
    EXPECT_EQ(count(result, ir::Opcode::Fma), 16);
    return count(result, ir::Opcode::Loop);
}

TEST(SplitLoops, SplitsOnlyIndependentSumsThatLackRegisters) {
    EXPECT_EQ(loops_after_splitting("s[i]", 16), 2);
    EXPECT_EQ(loops_after_splitting("s[i]", 32), 1);
    EXPECT_EQ(loops_after_splitting("s[(i + 8) % 16]", 16), 1);
}

} // namespace
} // namespace cuberef::test
