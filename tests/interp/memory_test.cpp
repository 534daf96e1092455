#include "model.hpp"

#include "interp/interp.hpp"
#include "ir/typing.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace cuberef::interp::testing {
namespace {

using ir::Opcode;
using ir::Value;

/// Each kind of index, running off both ends of a buffer with as many lines as there are units.
Value make_index(Rig& rig, unsigned kind, Scalar type) {
    const Value unit = rig.build.cast(rig.unit(), type);
    const Value hidden = rig.apply(Opcode::Min, unit, 5000);
    const Value position = kind % 2 == 0 ? unit : hidden;
    switch (kind / 2) {
    case 0: return position;
    case 1: return rig.apply(Opcode::Sub, position, 3);
    case 2: return rig.apply(Opcode::Add, position, 17);
    case 3: return rig.apply(Opcode::Mul, rig.apply(Opcode::Shr, position, 4), 21);
    case 4: return rig.apply(Opcode::Mul, position, 3);
    case 5: return rig.apply(Opcode::Add, position, u64{1} << (bit_width(type) / 2));
    default: return rig.apply(Opcode::Add, rig.apply(Opcode::Mul, position, 0), 63);
    }
}
constexpr unsigned index_kinds = 14;

class InterpLines : public ::testing::TestWithParam<Scalar> {};

TEST_P(InterpLines, MoveAtEveryKindOfIndex) {
    constexpr u32 units = 64;
    Random random(1);
    for (const unsigned lanes : {1, 2, 3, 4, 8, 128}) {
        const Type type(GetParam(), lanes);
        for (const bool masked : {false, true}) {
            Rig rig(units);
            const u32 input = rig.buffer(type, random.bytes(units * type.bytes()), false);
            const Value active =
                rig.apply(Opcode::Ne, rig.apply(Opcode::Rem, rig.unit(), masked ? 23 : 1), 1);
            for (unsigned kind = 0; kind < (lanes > 8 ? 4 : 2 * index_kinds); ++kind) {
                const Type held = type.with(ir::widened(type.scalar));
                const u32 loaded = rig.buffer(held, Bytes(units * held.bytes()));
                const u32 stored = rig.buffer(type, Bytes(units * type.bytes(), std::byte{7}));
                rig.when(active, [&] {
                    const Value index =
                        make_index(rig, kind % index_kinds, kind < index_kinds ? Scalar::U32 : Scalar::U64);
                    rig.store(loaded, rig.unit(), rig.load(input, index));
                    rig.store(stored, index, rig.load(input, rig.unit()));
                });
            }
            const std::vector<Bytes> initial = rig.buffers;
            const std::vector<Bytes> expected = run_model(rig.finish(), initial, 1);
            on_each_target([&] {
                rig.buffers = initial;
                rig.run();
                for (std::size_t i = 0; i < expected.size(); ++i)
                    EXPECT_TRUE(rig.buffers[i] == expected[i]) << to_string(type) << ", buffer " << i;
            });
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Interp, InterpLines,
                         ::testing::Values(Scalar::I8, Scalar::U8, Scalar::I16, Scalar::U16, Scalar::F32,
                                           Scalar::I64),
                         [](const auto& test) { return to_string(test.param); });

TEST(InterpMemory, AnEmptyBufferReadsZeroAndTakesNothing) {
    Rig rig(20);
    const u32 empty = rig.buffer(Scalar::U32, {});
    const u32 out = rig.buffer(std::vector<u32>(20, 9));
    rig.store(empty, rig.unit(), {word(1)});
    const Value sum = rig.apply(Opcode::Add, rig.load(empty, rig.unit())[0], rig.load(empty, word(0))[0]);
    rig.store(out, rig.unit(),
              {rig.apply(Opcode::Add, sum, rig.atomic(Opcode::AtomicAdd, empty, {word(0), word(1)})[0])});
    rig.run();
    EXPECT_EQ(rig.contents<u32>(out), std::vector<u32>(20, 0));
}

TEST(InterpMemory, TheHighestActiveUnitWinsAnAddress) {
    Rig rig(100);
    const u32 out = rig.buffer(std::vector<u32>(4));
    rig.when(rig.apply(Opcode::Lt, rig.unit(), 71), [&] {
        rig.store(out, word(3), {rig.unit()});
        rig.store(out, rig.apply(Opcode::Rem, rig.unit(), 3), {rig.unit()});
    });
    rig.run();
    EXPECT_EQ(rig.contents<u32>(out), (std::vector<u32>{69, 70, 68, 70}));
}

TEST(InterpMemory, EachCubeStartsWithUnwrittenSharedMemory) {
    Rig rig(1);
    const u32 out = rig.buffer(std::vector<u32>(3));
    const u32 array = rig.shared(Scalar::U32, 5);
    rig.store(out, rig.build.builtin(ir::Builtin::CubePosX), rig.load(array, word(4)));
    rig.store(array, word(4), {word(1)});
    rig.run(3);
    EXPECT_EQ(rig.contents<u32>(out), std::vector<u32>(3, 0xFFFFFFFF));
}

TEST(InterpAtomics, FloatsAddInTheOrderOfUnitsAndMakeCanonicalNans) {
    Rig rig(3);
    const u32 terms = rig.buffer(std::vector<f32>{1, 1e8F, -1e8F}, false);
    const u32 cells = rig.buffer(std::vector<f32>{0, std::bit_cast<f32>(0xFFC00001)});
    for (const u32 cell : {0, 1})
        rig.atomic(Opcode::AtomicAdd, cells, {word(cell), rig.load(terms, rig.unit())[0]});
    rig.run();
    EXPECT_EQ(rig.contents<u32>(cells), (std::vector<u32>{0, 0x7FFFFFFF}));
}

TEST(InterpAtomics, CompareAndSwapComparesBits) {
    Rig rig(1);
    const u32 cells = rig.buffer(std::vector<f32>{-0.0F, std::bit_cast<f32>(0x7FC00001)});
    const Value replacement = ir::constant(Scalar::F32, 0x7F800002);
    rig.atomic(Opcode::AtomicCompareSwap, cells, {word(0), ir::constant(Scalar::F32, 0), replacement});
    rig.atomic(Opcode::AtomicCompareSwap, cells,
               {word(1), ir::constant(Scalar::F32, 0x7FC00001), replacement});
    rig.run();
    EXPECT_EQ(rig.contents<u32>(cells), (std::vector<u32>{0x80000000, 0x7F800002}));
}

/// Each of two threads counts in its own half of every group of `out`, and both in `total`.
TEST(InterpAtomics, ThreadsLoseNoUpdatesAndLeaveInactiveUnitsAlone) {
    constexpr u32 units = 32;
    constexpr u32 cubes = 20'000;
    Rig rig(units);
    const u32 out = rig.buffer(Scalar::U32, {});
    const u32 total = rig.buffer(Scalar::U32, {});
    const Value half = rig.apply(Opcode::Div, rig.build.builtin(ir::Builtin::CubePosX), cubes);
    rig.when(rig.apply(Opcode::Eq, rig.apply(Opcode::And, rig.unit(), 1), half), [&] {
        rig.store(out, rig.unit(), {rig.apply(Opcode::Add, rig.load(out, rig.unit())[0], 1)});
        rig.atomic(Opcode::AtomicAdd, total, {word(0), word(1)});
    });
    on_each_target([&] {
        const auto executable = compile(rig.finish());
        std::vector<u32> counts(units);
        u32 sum = 0;
        const std::array<engine::Binding, 2> bindings{
            {{reinterpret_cast<std::byte*>(counts.data()), 4 * units},
             {reinterpret_cast<std::byte*>(&sum), 4}}};
        const engine::Frame frame{bindings.data(), 2 * cubes};
        const auto work = [&](u64 first) {
            alignas(engine::scratch_alignment) std::array<std::byte, 8192> scratch;
            ASSERT_LE(executable->scratch_bytes(), scratch.size());
            executable->run(frame, scratch.data(), first, first + cubes);
        };
        std::thread other(work, cubes);
        work(0);
        other.join();
        EXPECT_EQ(counts, std::vector<u32>(units, cubes));
        EXPECT_EQ(sum, units * cubes);
    });
}

} // namespace
} // namespace cuberef::interp::testing
