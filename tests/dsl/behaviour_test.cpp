#include "support/engines.hpp"

#include <cuberef/cuberef.hpp>

#include <gmock/gmock.h>

#include <cmath>

namespace {

using namespace cuberef;
using testing::ElementsAre;

class Dsl : public test::OnEachEngine {
protected:
    /// Runs `body` in one cube of `units`.
    template <class F, class... Args>
    void run(u32 units, F body, Args&&... arguments) {
        Device({.engine = GetParam()}).launch(kernel("k", body), 1, units, std::forward<Args>(arguments)...);
    }

    /// Checks that each of 37 units returns from `body` what `model` does for its position.
    void expect_same(Value<u32> (*body)(const Value<u32>&), u32 (*model)(const u32&)) {
        std::vector<u32> out(37);
        run(out.size(), [&](ArrayMut<u32> result) { result[UNIT_POS] = body(UNIT_POS); }, out);
        for (u32 i = 0; i < out.size(); ++i)
            EXPECT_EQ(out[i], model(i)) << "unit " << i;
    }
};
CUBEREF_ON_EACH_ENGINE(Dsl);

template <class U>
U mix(const U& i) {
    return (((i * 2654435761U + 7) ^ (i << 3)) - (1000 / (i + 1))) | ((~i >> 28) & (i % 5)) | (1 << (i & 7));
}

TEST_P(Dsl, OperatorsMatchCpp) {
    expect_same(mix<Value<u32>>, mix<u32>);
}

template <class Mutable, class U>
U update(const U& i) {
    Mutable v = i;
    v += 90;
    v *= i + 3;
    v -= 5;
    v <<= 4;
    v /= 3;
    v ^= i;
    v |= 64;
    v >>= i & 1;
    v &= 0xFFF7;
    v %= 1001;
    return v;
}

TEST_P(Dsl, CompoundAssignmentsMatchCpp) {
    expect_same(update<Var<u32>, Value<u32>>, update<u32, u32>);
}

TEST_P(Dsl, ComparisonsMatchCpp) {
    expect_same(
        [](const Value<u32>& i) {
            const auto bit = [](const Value<bool>& flag, u32 weight) { return select(flag, weight, 0U); };
            return bit(i < 9, 1) + bit(9 <= i, 2) + bit(i > 20, 4) + bit(20 >= i, 8) + bit(3 == i, 16) +
                   bit(i != i % 4, 32) + bit(!(i < 5), 64) + bit(-cast<i32>(i) < -30, 128);
        },
        [](const u32& i) {
            return (i < 9 ? 1U : 2U) + (i > 20 ? 4 : 8) + (i == 3 ? 16 : 0) + (i >= 4 ? 32 : 0) +
                   (i >= 5 ? 64 : 0) + (i > 30 ? 128 : 0);
        });
}

TEST_P(Dsl, LoopsAndExitsMatchCpp) {
    expect_same(
        [](const Value<u32>& i) -> Value<u32> {
            Var<u32> n = i + 1;
            Var<u32> sum;
            while_([&] { return n != 1; },
                   [&] {
                       if_(n % 2 == 0, [&] { n /= 2; }).else_([&] { n = 3 * n + 1; });
                       if_(n > 100, [] { continue_(); });
                       sum += n;
                   });
            for_(range(i, 50).step(3), [&](auto k) {
                if_(k == 40, [] { break_(); });
                sum ^= k;
            });
            for_(range<i32>(-2, 3).unroll(), [&](auto k) { sum = sum * 3 + cast<u32>(k); });
            loop_([&] {
                sum += 1;
                if_(sum % 7 == 0, [] { break_(); });
            });
            return sum;
        },
        [](const u32& i) {
            u32 sum = 0;
            for (u32 n = i + 1; n != 1;) {
                n = n % 2 == 0 ? n / 2 : 3 * n + 1;
                if (n <= 100) sum += n;
            }
            for (u32 k = i; k < 50 && k != 40; k += 3)
                sum ^= k;
            for (i32 k = -2; k < 3; ++k)
                sum = sum * 3 + static_cast<u32>(k);
            return (sum / 7 + 1) * 7;
        });
}

TEST_P(Dsl, SwitchTakesOneCaseAndReturnEndsTheUnit) {
    std::vector<i32> out(6);
    run(
        6,
        [](ArrayMut<i32> result) {
            const auto i = UNIT_POS;
            switch_(cast<i32>(i) - 1)
                .case_(-1, [&] { result[i] = 10; })
                .case_(2, [&] { result[i] = 20; })
                .case_(3, [] { return_(); })
                .default_([&] { result[i] = 30; });
            auto cases = switch_(i);
            for (const int k : {1, 2})
                cases.case_(k, [&] { result[i] += 5 * k; });
            result[i] += 1;
        },
        out);
    EXPECT_THAT(out, ElementsAre(11, 36, 41, 21, 0, 31));
}

TEST_P(Dsl, OnlyUnitsThatReachAConditionEvaluateIt) {
    std::vector<u32> out(8);
    std::vector<u32> evaluated(4);
    run(
        8,
        [](ArrayMut<u32> result, ArrayMut<u32> counts) {
            const auto i = UNIT_POS;
            const auto counted = [&](u32 slot, const Value<bool>& condition) {
                atomic_add(counts[slot], 1);
                return condition;
            };
            if_(i < 2, [&] { result[i] = 1; })
                .else_if_(counted(0, i < 5), [&] { result[i] = 2; })
                .else_if_(counted(1, i == 6), [&] { result[i] = 3; })
                .else_([&] { result[i] = 4; });
            if_(and_(
                    i > 2, [&] { return counted(2, i < 6); }, [&] { return i != 4; }),
                [&] { result[i] += 10; });
            if_(or_(i > 0, [&] { return counted(3, false); }), [&] { result[i] += 100; });
        },
        out, evaluated);
    EXPECT_THAT(out, ElementsAre(1, 101, 102, 112, 102, 114, 103, 104));
    EXPECT_THAT(evaluated, ElementsAre(6, 3, 5, 1));
}

TEST_P(Dsl, IfsInOneExpressionAreIndependent) {
    std::vector<u32> out(1);
    run(1, [](ArrayMut<u32> x) { if_(true, [&] { x[0] += 1; }), if_(true, [&] { x[0] += 2; }); }, out);
    EXPECT_THAT(out, ElementsAre(3));
}

TEST_P(Dsl, ANamedElementKeepsWhatWasRead) {
    std::vector<i32> data{1, 2, 0};
    run(
        1,
        [](ArrayMut<i32> x) {
            auto first = x[0];
            const auto& second = x[1];
            x[1] = first;
            x[0] = second;
            x[2] = first * 10 + second;
        },
        data);
    EXPECT_THAT(data, ElementsAre(2, 1, 12));
}

TEST_P(Dsl, VariablesCopyLikeThoseOfCpp) {
    std::vector<i32> out(6);
    run(
        1,
        [](ArrayMut<i32> x) {
            Var a = 1;
            auto copy = a;
            const Value snapshot = a;
            a = 2;
            copy += 10;
            Var b = 3;
            std::swap(a, b);
            std::vector<Var<i32>> several(2);
            several.emplace_back(a);
            several[0] = b;
            several[2] += 4;
            u32 i = 0;
            for (const Value<i32>& value :
                 std::vector<Value<i32>>{copy, snapshot, a, b, several[0], several[2]})
                x[i++] = value;
        },
        out);
    EXPECT_THAT(out, ElementsAre(11, 1, 3, 2, 2, 7));
}

TEST_P(Dsl, StructsOfVariablesAssignEachMember) {
    struct Best {
        Var<i32> value;
        Var<u32> index;
    };
    std::vector<i32> data{4, 9, 2, 7};
    run(
        1,
        [](ArrayMut<i32> x) {
            Best best;
            for_(range(0, len(x)), [&](auto i) {
                const Best candidate{x[i], i};
                if_(candidate.value > best.value, [&] { best = candidate; });
            });
            x[best.index] = -best.value;
            best = Best{1, 0};
            x[best.index] = best.value;
        },
        data);
    EXPECT_THAT(data, ElementsAre(1, -9, 2, 7));
}

TEST_P(Dsl, LinesBroadcastAndGiveTheirLanes) {
    using F4 = Line<f32, 4>;
    std::vector<f32> data{1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0};
    run(
        1,
        [](Value<f32> a, ArrayMut<F4> x) {
            const F4 v = x[0];
            Var<F4> w = a * v + 1;
            w[UNIT_POS + 1] = v[3];
            w[0] += w[2];
            x[1] = select(w == a + 2, F4(-1), w);
            x[2] = F4(dot(v, v), vector_sum(v), v[7], 0.5);
            x[0] = a;
        },
        2.0F, data);
    EXPECT_THAT(data, ElementsAre(2, 2, 2, 2, 10, -1, 7, 9, 30, 10, 0, 0.5F));
}

TEST_P(Dsl, ArraysOfEverySpaceAndTheirViews) {
    std::vector<u32> out(5);
    run(
        4,
        [](ArrayMut<u32> result) {
            const auto i = UNIT_POS;
            const ConstantArray<u8> table({1, 2, 3, 4});
            SharedArray<u32> shared(4);
            LocalArray<u32> local(2);
            shared[i] = cast<u32>(table[i]);
            sync_cube();
            local[i % 2] = shared[3 - i];
            local[1 - i % 2] = len(view<u16>(shared));
            result[i] = local[0] * 10 + local[1];
            view<Line<u8, 4>>(result)[4] = view<Line<u8, 4>>(table)[0] + 16;
        },
        out);
    EXPECT_THAT(out, ElementsAre(48, 83, 28, 81, 0x14131211));
}

TEST_P(Dsl, NumbersTakeTheTypeThatTheyMeet) {
    std::vector<f64> wide(1);
    std::vector<f16> half{f16(1.5)};
    std::vector<e4m3> tiny(1);
    std::vector<c32> turned{{1, 2}};
    std::vector<i8> small{-100};
    std::array<bool, 1> flag{};
    run(
        1,
        [](ArrayMut<f64> d, ArrayMut<f16> h, ArrayMut<e4m3> e, ArrayMut<c32> z, ArrayMut<i8> s,
           ArrayMut<bool> b) {
            d[0] += 0.1;
            h[0] = h[0] * 3 + f16(0.25);
            e[0] = -448;
            z[0] = z[0] * c64(0, 1) + 2 + make_complex(0, reinterpret<f32>(0x40000000U));
            s[0] -= 28LL;
            b[0] = true;
        },
        wide, half, tiny, turned, small, flag);
    EXPECT_EQ(wide[0], 0.1);
    EXPECT_EQ(static_cast<double>(half[0]), 4.75);
    EXPECT_EQ(tiny[0].bits, 0xFE);
    EXPECT_EQ(turned[0], c32(0, 3));
    EXPECT_EQ(small[0], -128);
    EXPECT_TRUE(flag[0]);
}

TEST_P(Dsl, PlaneOpsAndAtomics) {
    std::vector<u32> out(4);
    std::vector<u32> cells{0, 5, 0};
    run(
        4,
        [](ArrayMut<u32> result, ArrayMut<u32> cell) {
            const auto i = UNIT_POS;
            result[atomic_add(cell[0], 1)] =
                plane_inclusive_sum(i) * 100 + plane_shuffle_xor(i, 1) * 10 + plane_sum(1U);
            if_(plane_elect(), [&] {
                atomic_compare_and_swap(cell[1], 5, 6);
                atomic_store(cell[2], atomic_load(cell[1]) + plane_ballot(true)[0]);
            });
        },
        out, cells);
    EXPECT_THAT(out, ElementsAre(14, 104, 334, 624));
    EXPECT_THAT(cells, ElementsAre(4, 6, 7));
}

TEST_P(Dsl, WideAddresses) {
    const Kernel wide = kernel<u64>("wide", [](ArrayMut<u64> out) {
        const auto i = absolute_pos<u64>;
        out[i] = (len<u64>(out) << 40) + cube_count<u64> * 100 + cube_pos<u64> * 10 + i;
        out[u64{1} << 32] = 0;
    });
    std::vector<u64> out(4);
    Device({.engine = GetParam()}).launch(wide, 2, 2, out);
    const u64 base = (u64{4} << 40) + 200;
    EXPECT_THAT(out, ElementsAre(base, base + 1, base + 12, base + 13));
}

TEST_P(Dsl, NamesLiveBesideThoseOfTheStandardLibrary) {
    std::vector<f32> data{9, -4, 0, 0};
    run(
        1,
        [](ArrayMut<f32> x) {
            using namespace std;
            const auto a = x[0];
            const auto b = x[1];
            x[2] = min(a, b) + max(a, b) * clamp(a, b, b) + sqrt(a) * sqrt(4.0) + abs(b) + min(1, 2);
            x[3] = real(make_complex(a, b) * complex<f32>(0, 1)) + floor(a / 2) + powf(a, 0);
        },
        data);
    EXPECT_THAT(data, ElementsAre(9, -4, -29, 9));
}

} // namespace
