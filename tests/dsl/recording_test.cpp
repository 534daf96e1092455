#include "ir/kernel.hpp"
#include "ir/limits.hpp"

#include <cuberef/cuberef.hpp>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cfenv>
#include <thread>

namespace cuberef {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

std::string error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "no error";
}

std::string error_in(const std::function<void(ArrayMut<u32>)>& body) {
    return error_of([&] { kernel("k", body); });
}

std::vector<std::string> listing(const Kernel& recorded, u32 first_line) {
    std::vector<std::string> ops;
    ir::walk(recorded.ir().body, [&](const ir::Op& op) {
        EXPECT_EQ(recorded.ir().sources.at(op.location.source).path, __FILE__);
        ops.push_back(fmt::format("{} {}", op.location.line - first_line, ir::info(op.code).name));
    });
    return ops;
}

TEST(DslRecording, EveryOpHasTheUsersLine) {
    const u32 first = __LINE__;
    const Kernel recorded = kernel("k", [](Array<u32> x, ArrayMut<u32> out) {
        const auto i = UNIT_POS;
        const auto loaded = x[i];
        Var<u32> a = 2 * loaded;
        Var<u32> b = a;
        a = b;
        a <<= 1;
        out[0] = x[1];
        const auto small = i < 3;
        const auto large = !small;
        if_(large, [&] {
            atomic_add(out[1], min(i, 4));
            sync_plane();
        });
        for_(range(0, i), [&](auto k) {
            out[k] += cast<u32>(Line<i32, 2>(1, 2)[k]);
            break_();
        });
    });
    EXPECT_THAT(listing(recorded, first),
                ElementsAre("2 Builtin", "3 Load", "4 Mul", "4 Declare", "5 Get", "5 Declare", "6 Get",
                            "6 Set", "7 Get", "7 Shl", "7 Set", "8 Load", "8 Store", "9 Lt", "10 Not",
                            "11 If", "12 Min", "12 AtomicAdd", "13 SyncPlane", "15 For", "16 MakeLine",
                            "16 Extract", "16 Cast", "16 Load", "16 Add", "16 Store", "17 Break"));
}

TEST(DslRecording, ParametersAreDeducedAndNamed) {
    const auto body = [](Value<f16>, const Array<Line<u8, 4>>&, ArrayMut<c64>&) {};
    const auto describe = [](const Kernel& recorded) {
        std::string text;
        for (const Parameter& p : recorded.parameters())
            text += fmt::format("{} {} {} {}; ", p.name, to_string(p.type), p.is_buffer, p.is_mutable);
        return text;
    };
    EXPECT_EQ(describe(kernel("k", body)),
              "arg0 f16 false false; arg1 u8x4 true false; arg2 c64 true true; ");
    EXPECT_EQ(describe(kernel("k", {"a", "x", "z"}, body)),
              "a f16 false false; x u8x4 true false; z c64 true true; ");
    EXPECT_EQ(describe(kernel("k", [] {})), "");
    EXPECT_THAT(error_of([&] { kernel("k", {"a"}, body); }),
                EndsWith("it has 3 parameters, but names for 1"));
    EXPECT_THAT(error_of([&] { kernel("k", {"a", "x", "a"}, body); }),
                EndsWith("two parameters are named `a`"));
}

/// The bits that `number` gets as a T, or why it cannot be one.
template <class T, class N>
std::string as(N number) {
    u64 bits = 0;
    const std::string error = error_in([&](const ArrayMut<u32>&) { bits = Value<T>(number).handle().id; });
    return error == "no error" ? fmt::format("{:X}", bits) : error.substr(error.rfind(": ") + 2);
}

TEST(DslRecording, NumbersMustFit) {
    const u32 line = __LINE__ + 1;
    const std::string error = error_of([] { kernel("scale", [](ArrayMut<u8> x) { x[0] *= 300; }); });
    EXPECT_EQ(error, fmt::format("{}:{}: error: kernel \"scale\": 300 does not fit u8", __FILE__, line));

    EXPECT_EQ(as<u8>(255), "FF");
    EXPECT_EQ(as<u32>(-1), "-1 does not fit u32");
    EXPECT_EQ(as<i8>(-128), "80");
    EXPECT_EQ(as<i8>(-129), "-129 does not fit i8");
    EXPECT_EQ(as<i8>(128), "128 does not fit i8");
    EXPECT_EQ(as<i64>(~u64{0}), "18446744073709551615 does not fit i64");
    EXPECT_EQ(as<f16>(65504), "7BFF");
    EXPECT_EQ(as<f16>(70000), "70000 does not fit f16");
    EXPECT_EQ(as<f32>(1e39), "1e+39 does not fit f32");
    EXPECT_EQ(as<f32>(-std::numeric_limits<double>::infinity()), "FF800000");
    EXPECT_EQ(as<e4m3>(500), "500 does not fit e4m3");
}

TEST(DslRecording, NumbersRoundOnceToNearestInAnyHostMode) {
    for (const int mode : {FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST}) {
        ASSERT_EQ(std::fesetround(mode), 0);
        EXPECT_EQ(as<f32>(0.1), "3DCCCCCD");
        // Just above a tie, by less than a double can hold.
        EXPECT_EQ(as<f32>((u64{1} << 60) + (u64{1} << 36) + 1), "5D800001");
        EXPECT_EQ(as<f64>((u64{1} << 53) + 1), "4340000000000000");
        EXPECT_EQ(as<f64>((u64{1} << 53) + 3), "4340000000000002");
    }
}

TEST(DslRecording, ValuesStayInTheirBlock) {
    EXPECT_THAT(error_in([](const ArrayMut<u32>& x) {
                    std::vector<Value<u32>> leaked;
                    if_(true, [&] { leaked.push_back(x[0] + 1); });
                    x[1] = leaked[0];
                }),
                EndsWith("a value is used outside the block that made it; carry it out in a Var"));
    EXPECT_THAT(error_in([](const ArrayMut<u32>&) {
                    std::vector<Var<u32>> leaked;
                    if_(true, [&] { leaked.emplace_back(); }).else_([&] { leaked[0] = 1; });
                }),
                EndsWith("a Var is used outside the block that made it; declare it before that block"));
}

TEST(DslRecording, ValuesStayInTheirKernel) {
    EXPECT_THAT(error_in([](const ArrayMut<u32>& x) {
                    const auto outer = x[0];
                    kernel("inner", [&](ArrayMut<u32> y) { y[0] = outer; });
                }),
                EndsWith("kernel \"inner\": a value of another kernel is used here"));
    EXPECT_THAT(error_in([](const ArrayMut<u32>& x) { kernel("inner", [&] { x[0] = 1; }); }),
                EndsWith("an array of another kernel is used here"));
}

TEST(DslRecording, KernelCodeNeedsAKernelOnItsOwnThread) {
    const std::string place = fmt::format("{}:{}: ", __FILE__, __LINE__ + 1);
    const std::string error = error_of([] { sync_cube(); });
    EXPECT_THAT(error, HasSubstr(place + "error: kernel code is used outside a kernel"));
    std::string elsewhere;
    kernel("k", [&] { std::jthread([&] { elsewhere = error_of([] { UNIT_POS + 1; }); }); });
    EXPECT_THAT(elsewhere, HasSubstr("kernel code is used outside a kernel"));
}

TEST(DslRecording, NestsAndSurvivesExceptions) {
    const Kernel outer = kernel("outer", [](ArrayMut<u32> x) {
        EXPECT_EQ(ir::count_ops(kernel("inner", [] { sync_cube(); }).ir().body), 1);
        EXPECT_THROW(kernel("failing", [] { loop_([] { throw std::range_error("host"); }); }),
                     std::range_error);
        const auto abandoned = [&] {
            x[1] = 1;
            throw std::range_error("host");
        };
        EXPECT_THROW(if_(true, abandoned), std::range_error);
        x[0] = 1;
    });
    EXPECT_EQ(ir::count_ops(outer.ir().body), 1);
    EXPECT_THROW(sync_cube(), InputError);
}

TEST(DslRecording, ThreadsRecordSideBySide) {
    std::array<std::size_t, 4> counts{};
    const auto record = [&](u32 thread) {
        const auto body = [&](ArrayMut<u32> x) {
            for (u32 i = 0; i < 500 + thread; ++i) {
                x[i] = thread;
                std::this_thread::yield();
            }
        };
        counts[thread] = ir::count_ops(kernel("k", body).ir().body);
    };
    {
        std::array<std::jthread, 4> threads;
        for (u32 thread = 0; thread < threads.size(); ++thread)
            threads[thread] = std::jthread(record, thread);
    }
    EXPECT_THAT(counts, ElementsAre(500, 501, 502, 503));
}

void nest(unsigned depth) {
    if (depth > 0) if_(true, [&] { nest(depth - 1); });
}

TEST(DslRecording, NestingIsLimited) {
    EXPECT_EQ(error_in([](const ArrayMut<u32>&) { nest(ir::limits::nesting); }), "no error");
    EXPECT_THAT(error_in([](const ArrayMut<u32>&) { nest(~0U); }),
                EndsWith("blocks nest more than 256 deep"));
}

TEST(DslRecording, ExitsNeedSomewhereToGo) {
    EXPECT_THAT(error_in([](const ArrayMut<u32>&) { if_(true, [] { break_(); }); }),
                EndsWith("`break_` is outside any loop"));
    const auto leaves = [] {
        continue_();
        return true;
    };
    EXPECT_THAT(error_in([&](const ArrayMut<u32>&) { loop_([&] { and_(true, leaves); }); }),
                EndsWith("`continue_` cannot leave a condition"));
}

TEST(DslRecording, OperandsWhoseOrderWouldShowAreRefused) {
    const auto unordered = HasSubstr("C++ does not say which comes first");
    EXPECT_THAT(error_in([](const ArrayMut<u32>& x) { atomic_add(x[0], 1) - atomic_add(x[0], 1); }),
                unordered);
    EXPECT_THAT(error_in([](const ArrayMut<u32>& x) { max(x[0] * 2, 1 + atomic_swap(x[0], 1)); }), unordered);
    EXPECT_EQ(error_in([](const ArrayMut<u32>& x) {
                  const auto first = atomic_add(x[0], 1);
                  x[atomic_add(x[0], 1)] += first - atomic_add(x[0], x[1] + x[2]);
              }),
              "no error");
}

TEST(DslRecording, OtherMistakesAreNamed) {
    EXPECT_THAT(error_in([](const ArrayMut<u32>& x) {
                    auto cases = switch_(x[0]);
                    x[0] = 1;
                    cases.default_([] {});
                }),
                EndsWith("a branch must directly follow its `if_` or `switch_`"));
    EXPECT_THAT(error_in([](const ArrayMut<u32>& x) {
                    auto cases = switch_(x[0]);
                    cases.default_([&] { x[0] = 1; });
                    cases.default_([&] { x[0] = 2; });
                }),
                EndsWith("already has its last branch"));
    EXPECT_THAT(error_in([](const ArrayMut<u32>& x) { switch_(x[0]).case_(1, [] {}).case_(1, [] {}); }),
                EndsWith("two cases have the same value"));
    EXPECT_THAT(error_in([](const ArrayMut<u32>&) { ConstantArray<Line<i32, 2>>({1, 2, 3}); }),
                EndsWith("3 scalars do not fill whole lines of i32x2"));
    EXPECT_THAT(error_of([] { kernel<u64>("k", [] { ABSOLUTE_POS + 1; }); }),
                EndsWith("write `absolute_pos<u64>`"));
    EXPECT_THAT(error_of([] { kernel<u64>("k", [](Array<u8> x) { len(x); }); }),
                EndsWith("write `len<u64>(array)`"));
}

} // namespace
} // namespace cuberef
