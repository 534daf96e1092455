#include "model/support.hpp"

#include <fmt/core.h>

#include <numeric>
#include <random>

namespace cuberef::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class Barriers : public OnDevice {
protected:
    /// `x` counts up from 0. The body starts on line 2.
    static std::vector<u32> run(const std::string& body, u32 units, std::size_t outputs, u32 cubes = 1,
                                u32 threads = 1) {
        std::vector<u32> x(4096);
        std::iota(x.begin(), x.end(), 0);
        std::vector<u32> out(outputs);
        Device({.engine = GetParam(), .threads = threads, .timeout = std::chrono::minutes(1)})
            .launch(reprinted("kernel k(x: [u32], out: mut [u32]) {\n" + body + "\n}"), cubes, units, x, out);
        return out;
    }

    static std::string failure(const std::string& body, u32 units, u32 cubes = 1, u32 threads = 1) {
        const Kernel kernel(text::parse_kernel("kernel k(x: [u32], out: mut [u32]) {\n" + body + "\n}"));
        std::vector<u32> x(64), out(64);
        const Device device({.engine = GetParam(), .threads = threads, .timeout = std::chrono::minutes(1)});
        return failure_of<LaunchError>([&] { device.launch(kernel, cubes, units, x, out); });
    }
};
CUBEREF_ON_EACH_ENGINE(Barriers);

TEST_P(Barriers, AProducerPlaneFeedsConsumersThroughARing) {
    // The producer comes last, so every consumer has to wait for it, and it for them.
    const std::string body = R"(
        shared full: [barrier; 2]; shared empty: [barrier; 2]; shared ring: [u32; 128];
        if UNIT_POS < 2 { barrier_init(full[UNIT_POS], 1); barrier_init(empty[UNIT_POS], 64); }
        sync_cube();
        let mut sum = 0;
        for step in 0..7 {
            let slot = step % 2;
            if PLANE_POS == 2 {
                if plane_elect() {
                    barrier_wait_parity(empty[slot], (step / 2 + 1) % 2);
                    barrier_arrive_tx(full[slot], 1, 256);
                    memcpy_async_tx(full[slot], x[(CUBE_POS * 7 + step) * 64], ring[slot * 64], 64);
                }
                sum += plane_sum(1);
            } else {
                barrier_wait_parity(full[slot], step / 2 % 2);
                sum = sum * 3 + plane_sum(ring[slot * 64 + UNIT_POS]);
                barrier_arrive(empty[slot]);
            }
        }
        out[ABSOLUTE_POS] = sum;)";
    std::vector<u32> expected(std::size_t{5} * 96);
    for (u32 i = 0; i < expected.size(); ++i)
        for (u32 step = 0; step < 7; ++step) {
            const u32 plane = i % 96 / 32;
            const u32 first = (i / 96 * 7 + step) * 64 + plane * 32;
            expected[i] = plane == 2 ? expected[i] + 32 : expected[i] * 3 + 32 * first + 31 * 16;
        }
    for (const u32 threads : {1, 7})
        EXPECT_EQ(run(body, 96, expected.size(), 5, threads), expected);
}

TEST_P(Barriers, UnitsOfOnePlaneWaitForEachOther) {
    EXPECT_THAT(run(R"(shared turn: [barrier; 5];
        barrier_init(turn[UNIT_POS], 1);
        sync_cube();
        if UNIT_POS < 4 { barrier_wait(turn[UNIT_POS + 1], 0); }
        out[UNIT_POS] = atomic_add(out[5], 1);
        barrier_arrive(turn[UNIT_POS]);
        sync_plane();
        out[UNIT_POS] += 10 * plane_sum(1);)",
                    5, 6),
                ElementsAre(54, 53, 52, 51, 50, 5));
}

TEST_P(Barriers, OneOpMayEndSeveralPhases) {
    EXPECT_THAT(run("shared b: barrier; if UNIT_POS == 0 { barrier_init(b, 2); } sync_cube();"
                    "let token = barrier_arrive(b); barrier_wait(b, token); out[UNIT_POS] = token;",
                    6, 6),
                ElementsAre(0, 0, 1, 1, 2, 2));
}

TEST_P(Barriers, CopiesLand) {
    EXPECT_THAT(run(R"(shared s: [u32; 16]; shared b: barrier; local own: [barrier; 2];
        if UNIT_POS == 0 { barrier_init(b, CUBE_DIM); }
        sync_cube();
        memcpy_async_cooperative(b, x[10..17], s);
        if UNIT_POS == 1 { copy_async(x[20], s[8], 4, 3); copy_async(x[30..32], s[12..], 2); commit_copy_async(b); }
        if UNIT_POS == 2 { barrier_expect_tx(b, 0); sync_async_proxy_shared(); }
        barrier_arrive_and_wait(b);
        for i in 0..2 {
            memcpy_async(own[i], view::<u32x2>(s)[UNIT_POS * 2 + i], view::<u32x2>(out)[UNIT_POS * 2 + i], 1);
            barrier_arrive_and_wait(own[i]);
        })",
                    4, 16),
                ElementsAre(10, 11, 12, 13, 14, 15, 16, ~0U, 20, 21, 22, 0, 30, 31, ~0U, ~0U));
    EXPECT_THAT(run("shared s: [u32; 2]; if UNIT_POS == 63 { s[0] = 5; atomic_store(s[1], 2); }"
                    "out[UNIT_POS] = workgroup_uniform_load(s[0]) + workgroup_uniform_load_atomic(s[1]);",
                    64, 64),
                Each(7));
}

TEST_P(Barriers, ADeadlockSaysWhoWaitsWhere) {
    const std::string body = R"(shared full: [barrier; 2]; shared empty: barrier;
        if UNIT_POS == 0 { barrier_init(full[1], 33); barrier_init(empty, 1); }
        sync_cube();
        if CUBE_POS % 50 != 37 { return; }
        if PLANE_POS < 1 { barrier_arrive_and_wait(full[1]); }
        if UNIT_POS == 32 { barrier_wait(empty, barrier_arrive_tx(empty, 1, 128 + CUBE_POS)); }
        sync_cube();)";
    const std::string message = failure(body, 128, 400);
    EXPECT_THAT(message, AllOf(HasSubstr(":6:28: error: deadlock in cube 37: plane 0 waits at barrier "
                                         "`full[1]`, whose phase 0 still needs 1 of 33 arrivals\n"),
                               HasSubstr(":7:29: error: deadlock in cube 37: unit 32 waits at barrier "
                                         "`empty`, whose phase 0 still needs 0 of 1 arrival and 165 bytes\n"),
                               HasSubstr(":8:9: error: deadlock in cube 37: units 33-127 wait at `sync_cube` "
                                         "for the rest of the cube\n")));
    for (const u32 threads : {2, 7})
        EXPECT_EQ(failure(body, 128, 400, threads), message);
}

TEST_P(Barriers, MisuseFailsTheLaunch) {
    const auto message = [](const std::string& body) {
        return failure("shared b: barrier; shared s: [u32; 16];" + body, 1);
    };
    EXPECT_THAT(message("barrier_wait_parity(b, 0);"), HasSubstr("`b`, which nothing has initialised"));
    EXPECT_THAT(message("barrier_init(b, 1); barrier_arrive_and_wait(b[1 << 30]);"),
                HasSubstr("past the end of `b`, which has 1"));
    EXPECT_THAT(message("barrier_init(b, 1); memcpy_async_tx(b, x[0..8], s); barrier_arrive_and_wait(b);"),
                HasSubstr("has received 32 bytes more than it expects"));
    EXPECT_THAT(message("barrier_init(b, x[0]);"),
                HasSubstr("unit 0 of cube 0: a barrier expects 1 to 1048575 arrivals"));
    EXPECT_THAT(message("local own: barrier; barrier_wait(own, 0);"),
                HasSubstr("waits at its own barrier `own`"));
    EXPECT_THAT(message("memcpy_async_tx(b, x[1..5], s);"), HasSubstr("multiples of 16 bytes"));
    EXPECT_THAT(message("copy_async(x[0], s[1], 2);"), HasSubstr("aligned to 8"));
}

TEST_P(Barriers, ASpinOnAFlagLetsLaterPlanesRun) {
    for (const std::string flag : {"s[0]", "out[4]"})
        for (const std::string poll :
             {"atomic_load(F) != me", "atomic_add(F, 0) != me", "atomic_compare_and_swap(F, me, me) != me"}) {
            std::string body = R"(shared s: [u32; 2];
                if UNIT_POS == 0 { F = 0; }
                sync_cube();
                let me = 3 - PLANE_POS;
                if plane_elect() {
                    while )" + poll +
                               R"( { s[1] += 1; }
                    out[PLANE_POS] = atomic_add(out[5], 1);
                    atomic_add(F, 1);
                })";
            for (std::size_t at = 0; (at = body.find('F')) != std::string::npos;)
                body.replace(at, 1, flag);
            EXPECT_THAT(run(body, 128, 6), ElementsAre(3, 2, 1, 0, testing::_, 4)) << body;
        }
}

TEST_P(Barriers, ALockIsTakenByEachUnitInTurn) {
    EXPECT_THAT(run("while atomic_swap(out[0], 1) != 0 {} out[1] += ABSOLUTE_POS; atomic_store(out[0], 0);",
                    40, 2, 3, 2),
                ElementsAre(0, 119 * 60));
}

TEST_P(Barriers, ALoopThatEndsByItselfKeepsThePlanesInOrder) {
    EXPECT_THAT(run("let mut i = 0; while atomic_load(out[0]) == 0 { i += 1;"
                    "if i == 100 - 50 * PLANE_POS { atomic_store(out[0], 1 + PLANE_POS); } }",
                    64, 1),
                ElementsAre(1));
}

TEST_P(Barriers, AFlagThatNobodySetsIsADeadlock) {
    EXPECT_THAT(
        failure("if CUBE_POS == 1 { atomic_store(out[9], 1); } while atomic_load(out[9]) == 0 {}", 64, 2),
        HasSubstr("deadlock in cube 0: planes 0-1 wait for `out[9]` to change"));
}

/// Statements that each unit runs in order, with no notion of planes but `sync_plane`.
class Script {
public:
    static constexpr u32 units = 22, plane = 8;

    explicit Script(u32 seed) {
        std::mt19937 random(seed);
        const auto below = [&](std::size_t count) { return static_cast<u32>(random() % count); };
        const auto insert = [&](Kind kind, u32 barrier) {
            const u32 first = below(units);
            const u32 count = kind < Kind::SyncCube ? 1 + below(std::min(units - first, 7U)) : units;
            steps_.insert(steps_.begin() + below(steps_.size() + 1),
                          {kind, barrier, count < units ? first : 0, count});
            return count;
        };
        for (u32 barrier = 0; barrier < 4; ++barrier) {
            expected_.push_back(insert(Kind::Arrive, barrier));
            insert(Kind::Wait, barrier);
        }
        if (below(3) == 0) insert(Kind::SyncCube, 0);
        if (below(2) == 0) insert(Kind::SyncPlane, 0);
    }

    std::string source() const {
        std::string text = "kernel k(n: u32, out: mut [u32]) { shared b: [barrier; 4];\n";
        for (u32 i = 0; i < expected_.size(); ++i)
            text += fmt::format("if UNIT_POS == 0 {{ barrier_init(b[{}], {}); }}\n", i, expected_[i]);
        text += "sync_cube(); for round in 0..n {\n";
        for (const Step& step : steps_) {
            const std::array<std::string, 4> calls{fmt::format("barrier_arrive(b[{}])", step.barrier),
                                                   fmt::format("barrier_wait(b[{}], round)", step.barrier),
                                                   "sync_cube()", "sync_plane()"};
            text += fmt::format("if UNIT_POS - {} < {} {{ {}; }} out[UNIT_POS] += 1;\n", step.first,
                                step.count, calls[static_cast<std::size_t>(step.kind)]);
        }
        return text + "} }";
    }

    /// How many steps each unit gets past, which no schedule can change.
    std::vector<u32> progress(u32 rounds) const {
        std::vector<u32> done(units), arrived(expected_.size());
        for (bool moved = true; std::exchange(moved, false);)
            for (u32 unit = 0; unit < units; ++unit)
                for (; done[unit] < length(rounds) && passes(unit, done, arrived); moved = true)
                    ++done[unit];
        return done;
    }

    u32 length(u32 rounds) const { return rounds * static_cast<u32>(steps_.size()); }

private:
    enum class Kind : u8 { Arrive, Wait, SyncCube, SyncPlane };
    struct Step {
        Kind kind;
        u32 barrier, first, count;
    };

    bool passes(u32 unit, const std::vector<u32>& done, std::vector<u32>& arrived) const {
        const Step& step = steps_[done[unit] % steps_.size()];
        if (unit - step.first >= step.count) return true;
        if (step.kind == Kind::Arrive) ++arrived[step.barrier];
        if (step.kind == Kind::Wait)
            return arrived[step.barrier] / expected_[step.barrier] > done[unit] / steps_.size();
        for (u32 other = 0; other < units; ++other)
            if (done[other] < done[unit] && (step.kind == Kind::SyncCube ||
                                             (step.kind == Kind::SyncPlane && other / plane == unit / plane)))
                return false;
        return true;
    }

    std::vector<Step> steps_;
    std::vector<u32> expected_;
};

TEST_P(Barriers, GetAsFarAsIndependentUnitsWould) {
    const Device narrow = device("default", Script::plane);
    const u32 cases = GetParam() == Engine::Jit ? 12 : 200;
    u32 deadlocks = 0;
    for (u32 seed = 0; seed < cases; ++seed) {
        const Script script(seed);
        std::vector<u32> out(Script::units);
        const std::string failure = failure_of<LaunchError>(
            [&] { narrow.launch(Kernel(text::parse_kernel(script.source())), 1, Script::units, 3U, out); });
        const std::vector<u32> expected = script.progress(3);
        const bool finishes = std::ranges::min(expected) == script.length(3);
        ASSERT_EQ(out, expected) << script.source();
        ASSERT_THAT(failure, HasSubstr(finishes ? "nothing was thrown" : "deadlock in cube 0"))
            << script.source();
        deadlocks += finishes ? 0 : 1;
    }
    EXPECT_GT(deadlocks, cases / 10);
    EXPECT_LT(deadlocks, cases - cases / 10);
}

TEST(AsyncOps, AreCheckedWhileParsing) {
    for (const auto& [body, message] : std::vector<std::pair<std::string, std::string>>{
             {"barrier_arrive(s);", "expected the name of a `barrier`"},
             {"barrier_arrive(many);", "`many` is an array of barriers; write `many[i]`"},
             {"barrier_init(b);", "`barrier_init` takes 2 operands, not 1"},
             {"barrier_wait(b, 1u64);", "the token must be u32, not u64"},
             {"let v = b[0];", "`b` holds barriers, not data"},
             {"memcpy_async(b, many, view::<u64>(s));", "`many` holds barriers, not data"},
             {"barrier_expect_tx(own, 16);", "`own` must be a shared barrier"},
             {"memcpy_async(b, x[0], s[0]);", "give a count"},
             {"memcpy_async(b, s, x);", "`x` is read-only"},
             {"memcpy_async(b, x, view::<u8>(s));", "the source holds f32, but the destination u8"},
             {"copy_async(s[0], s[1], 1);", "the source, `s`, must be a buffer"},
             {"copy_async(x[0], s[0], 3);", "4, 8 or 16 bytes, not 3 of f32"},
             {"tma_load(b, x, s, 0);", "`x` is not a tensor map"},
             {"tma_load(b, m, s);", "1 to 5 coordinates, not 0"},
             {"tma_load(b, m, s, UNIT_POS);", "each coordinate must be i32, not u32"},
             {"tma_load(b, m, view::<u8>(s), 0);", "`m` holds f32, but `s` holds u8"},
             {"tma_load_im2col(b, m, s, 0, 0, 0);", "two fewer offsets"},
             {"tma_store(s, m, 0);", "`m` is read-only"},
             {"tma_wait_group(UNIT_POS);", "must be a constant"},
         })
        EXPECT_THAT(
            parse_error("kernel k(x: [f32], m: TensorMap<f32>) { shared s: [f32; 8]; shared b: barrier;"
                        "shared many: [barrier; 2]; local own: barrier;" +
                        body + "}"),
            HasSubstr(message));
}

} // namespace
} // namespace cuberef::test
