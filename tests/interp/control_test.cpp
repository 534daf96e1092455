#include "rig.hpp"

#include "interp/interp.hpp"
#include "ir/limits.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace cuberef::interp::testing {
namespace {

using ir::Opcode;
using ir::Value;

TEST(InterpControl, RunsARangeOfCubesAlongAllAxes) {
    Rig rig(1);
    const u32 out = rig.buffer(Scalar::U32, {});
    const auto builtin = [&](ir::Builtin which) { return rig.build.builtin(which); };
    using enum ir::Builtin;
    const Value row = rig.apply(Opcode::Add, rig.apply(Opcode::Mul, builtin(CubePosZ), builtin(CubeCountY)),
                                builtin(CubePosY));
    const Value position =
        rig.apply(Opcode::Add, rig.apply(Opcode::Mul, row, builtin(CubeCountX)), builtin(CubePosX));
    rig.store(out, position, {builtin(CubeCountZ)});
    // Short rows run cube by cube, and long ones in batches.
    for (const u32 width : {2, 9, 257, 600}) {
        rig.buffers[out] = Bytes(sizeof(u32) * (12 * width + 1));
        rig.run({width, 3, 4}, 9);
        std::vector<u32> expected(9, 0);
        expected.resize(12 * width, 4);
        expected.push_back(0);
        EXPECT_EQ(rig.contents<u32>(out), expected) << width;
    }
}

TEST(InterpControl, ASmallCubeSeesWhatEarlierOnesWrote) {
    Rig rig(1);
    const u32 out = rig.buffer(std::vector<u32>(1));
    rig.store(out, word(0), {rig.apply(Opcode::Add, rig.load(out, word(0))[0], 1)});
    rig.run(1000);
    EXPECT_EQ(rig.contents<u32>(out)[0], 1000);
}

TEST(InterpControl, UnitsLeaveALoopWithTheirOwnResults) {
    constexpr u32 units = 333;
    Rig rig(units);
    const u32 out = rig.buffer(std::vector<u32>(units));
    const ir::Values pair = rig.build.open({Scalar::U32, Scalar::U32});
    rig.build.break_if(rig.apply(Opcode::Eq, pair[1], 0), {pair[0]});
    ir::Region euclid = rig.build.close({pair[1], rig.apply(Opcode::Rem, pair[0], pair[1])});
    rig.store(out, rig.unit(), rig.build.loop({word(2520), rig.unit()}, std::move(euclid)));
    on_each_target([&] {
        rig.run();
        for (u32 unit = 0; unit < units; ++unit)
            EXPECT_EQ(rig.contents<u32>(out)[unit], std::gcd(2520U, unit));
    });
}

TEST(InterpControl, AStoppedLaunchNamesTheLoop) {
    Rig rig(64);
    rig.build.set_location({.line = 41});
    rig.build.open();
    rig.build.loop({}, rig.build.close());
    rig.stopped = true;
    EXPECT_EQ(rig.run(), 42);
}

TEST(InterpControl, PlanesTakeTurnsBetweenBarriers) {
    Rig rig(6, 4);
    rig.lowered.order = {.planes = true};
    const u32 log = rig.buffer(std::vector<u32>(18));
    const u32 next = rig.shared(Scalar::U32, 1);
    const auto record = [&](u32 tag) {
        const Value ticket = rig.atomic(Opcode::AtomicAdd, next, {word(0), word(1)})[0];
        rig.store(log, rig.apply(Opcode::Add, ticket, 1), {rig.apply(Opcode::Add, rig.unit(), tag)});
    };
    record(10);
    record(20);
    rig.build.statement(Opcode::SyncCube);
    record(30);
    rig.run();
    EXPECT_EQ(rig.contents<u32>(log),
              (std::vector<u32>{10, 11, 12, 13, 20, 21, 22, 23, 14, 15, 24, 25, 30, 31, 32, 33, 34, 35}));
}

TEST(InterpControl, ShufflesGiveZeroForInactiveAndAbsentUnits) {
    Rig rig(7, 4);
    const u32 out = rig.buffer(std::vector<u32>(7, 99));
    rig.when(rig.apply(Opcode::Ne, rig.unit(), 1), [&] {
        const Value value = rig.apply(Opcode::Add, rig.unit(), 10);
        rig.store(out, rig.unit(),
                  {rig.apply(Opcode::PlaneShuffle, value, rig.apply(Opcode::Add, rig.unit(), 1))});
    });
    on_each_target([&] {
        rig.run();
        EXPECT_EQ(rig.contents<u32>(out), (std::vector<u32>{0, 99, 13, 10, 15, 16, 0}));
    });
}

TEST(InterpControl, TakesTheDeepestNesting) {
    Rig rig(4);
    const u32 out = rig.buffer(std::vector<u32>(4));
    const Value odd = rig.apply(Opcode::Eq, rig.apply(Opcode::And, rig.unit(), 1), 1);
    for (unsigned depth = 1; depth < ir::limits::lowered_nesting; ++depth)
        rig.build.open();
    rig.store(out, rig.unit(), {word(5)});
    while (rig.build.depth() > 0) {
        if (rig.build.depth() % 2 == 0) {
            rig.build.if_(odd, rig.build.close());
        } else {
            rig.build.break_if(ir::boolean(true));
            rig.build.loop({}, rig.build.close());
        }
    }
    rig.run();
    EXPECT_EQ(rig.contents<u32>(out), (std::vector<u32>{0, 5, 0, 5}));
}

TEST(InterpRegisters, ALongChainNeedsFewOfThem) {
    constexpr u32 units = 1024;
    constexpr u32 length = 5000;
    Rig rig(units);
    const u32 out = rig.buffer(std::vector<u32>(units, 1));
    Value value = rig.load(out, rig.unit())[0];
    for (u32 i = 0; i < length; ++i)
        value = rig.apply(Opcode::Add, value, rig.apply(Opcode::Mul, rig.unit(), i % 100));
    rig.store(out, rig.unit(), {value});
    rig.run();
    EXPECT_EQ(rig.contents<u32>(out)[units - 1], 1 + (units - 1) * 4950 * (length / 100));
    EXPECT_LT(compile(rig.finish())->scratch_bytes(), 96 * 1024);
}

} // namespace
} // namespace cuberef::interp::testing
