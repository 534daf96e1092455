#include "runtime/on_device.hpp"

#include <random>

namespace cuberef::test {
namespace {

CUBEREF_ON_DEVICE(Atomics);

constexpr u32 cubes = 61;
constexpr u32 units = 45;
constexpr u32 cell_count = 5;

template <class T>
struct Model {
    std::string_view call;
    T (*next)(T cell, T operand);
};

template <class T>
std::vector<Model<T>> models() {
    std::vector<Model<T>> all{
        {"atomic_load(CELL)", [](T cell, T) { return cell; }},
        {"atomic_swap(CELL, v)", [](T, T v) { return v; }},
        {"atomic_add(CELL, v)", [](T cell, T v) -> T { return cell + v; }},
        {"atomic_sub(CELL, v)", [](T cell, T v) -> T { return cell - v; }},
        {"atomic_min(CELL, v)", [](T cell, T v) { return std::min(cell, v); }},
        {"atomic_max(CELL, v)", [](T cell, T v) { return std::max(cell, v); }},
        {"atomic_compare_and_swap(CELL, 3, v)", [](T cell, T v) { return cell == 3 ? v : cell; }},
    };
    if constexpr (std::is_integral_v<T>) {
        all.push_back({"atomic_and(CELL, !(1 << (v & 31)))",
                       [](T cell, T v) -> T { return cell & ~(T{1} << (v & 31)); }});
        all.push_back(
            {"atomic_or(CELL, 1 << (v & 31))", [](T cell, T v) -> T { return cell | (T{1} << (v & 31)); }});
        all.push_back({"atomic_xor(CELL, v)", [](T cell, T v) -> T { return cell ^ v; }});
    }
    return all;
}

/// Each op has cells of its own. With `keep_old`, each unit also reports what each op returned.
template <class T>
Kernel all_ops(bool keep_old) {
    const std::vector<Model<T>> ops = models<T>();
    std::string parameters, body;
    for (std::size_t op = 0; op < ops.size(); ++op) {
        std::string call(ops[op].call);
        call.replace(call.find("CELL"), 4, fmt::format("cells{}[slot]", op));
        parameters += fmt::format(", cells{}: mut [{}]", op, to_string(scalar_of<T>));
        body += keep_old ? fmt::format("old[ABSOLUTE_POS * {} + {}] = {};\n", ops.size(), op, call)
                         : call + ";\n";
    }
    return parse(fmt::format("kernel k(slots: [u32], operands: [{0}], old: mut [{0}]{1}) {{\n"
                             "let slot = slots[ABSOLUTE_POS]; let v = operands[ABSOLUTE_POS];\n{2}}}",
                             to_string(scalar_of<T>), parameters, body));
}

template <class T>
void expect_ascending_order(Engine engine, bool keep_old) {
    const std::vector<Model<T>> ops = models<T>();
    std::mt19937 random(1);
    std::vector<u32> slots;
    std::vector<T> operands;
    for (u32 i = 0; i < cubes * units; ++i) {
        slots.push_back(random() % cell_count);
        // Thirds, so that a float sum depends on its order.
        operands.push_back(static_cast<T>(static_cast<i32>(random() % 200001) - 100000) / 3);
    }

    const std::vector<std::vector<T>> initial(ops.size(),
                                              {3, 3, 0, static_cast<T>(-1), static_cast<T>(1000)});
    auto expected_cells = initial;
    std::vector<T> expected_old(slots.size() * ops.size());
    for (std::size_t i = 0; i < slots.size(); ++i)
        for (std::size_t op = 0; op < ops.size(); ++op) {
            T& cell = expected_cells[op][slots[i]];
            if (keep_old) expected_old[i * ops.size() + op] = cell;
            cell = ops[op].next(cell, operands[i]);
        }

    const Kernel kernel = all_ops<T>(keep_old);
    for (const unsigned threads : {1, 2, 7}) {
        auto cells = initial;
        std::vector<T> old(expected_old.size());
        std::vector<Argument> arguments{slots, operands, old};
        arguments.insert(arguments.end(), cells.begin(), cells.end());
        Device({.engine = engine, .threads = threads}).launch(kernel, cubes, units, arguments);
        EXPECT_EQ(cells, expected_cells) << to_string(scalar_of<T>) << " on " << threads << " threads";
        EXPECT_EQ(old, expected_old) << to_string(scalar_of<T>) << " on " << threads << " threads";
    }
}

template <class... T>
void expect_ascending_order_for(Engine engine, bool keep_old) {
    (expect_ascending_order<T>(engine, keep_old), ...);
}

TEST_P(Atomics, ReturnOldValuesInAscendingOrder) {
    expect_ascending_order_for<i32, u32, i64, u64, f32, f64>(GetParam(), true);
}

TEST_P(Atomics, KeepThatOrderWhenResultsAreUnused) {
    expect_ascending_order_for<i32, u64, f32>(GetParam(), false);
}

TEST_P(Atomics, TakeNarrowIntegers) {
    expect_ascending_order_for<i8, u16>(GetParam(), true);
    expect_ascending_order_for<u8, i16>(GetParam(), false);
}

TEST_P(Atomics, OnBytesLeaveTheirNeighboursAlone) {
    const Kernel count = parse("kernel k(n: mut [u8]) { atomic_add(n[ABSOLUTE_POS % 4], 1); }");
    for (const unsigned threads : {1, 7}) {
        std::array<u8, 5> cells{0, 1, 2, 3, 4};
        device({.threads = threads}).launch(count, 3001, 4, std::span(cells).subspan(1, 3));
        EXPECT_THAT(cells, testing::ElementsAre(0, 3002 % 256, 3003 % 256, 3004 % 256, 4));
    }
}

template <class Half>
void expect_sums_of_halves(Engine engine) {
    const Kernel kernel = parse(fmt::format(R"(kernel k(x: [{0}x2], sums: mut [{0}x2], old: mut [{0}x2]) {{
        old[ABSOLUTE_POS] = atomic_add(sums[UNIT_POS % 3], x[ABSOLUTE_POS]);
        atomic_max(sums[3 + UNIT_POS], x[ABSOLUTE_POS]);
    }})",
                                            to_string(scalar_of<Half>)));
    std::mt19937 random(2);
    std::vector<Half> x;
    std::vector<u16> expected_old;
    std::array<Half, 8> expected{};
    for (u32 i = 0; i < 2 * cubes * units; ++i) {
        x.emplace_back(static_cast<f32>(random() % 64) / 7 - 4);
        Half& cell = expected[i / 2 % units % 3 * 2 + i % 2];
        expected_old.push_back(cell.bits);
        cell = Half(static_cast<f32>(cell) + static_cast<f32>(x[i]));
        Half& largest = expected[6 + i % 2];
        if (i / 2 % units == 0 && static_cast<f32>(x[i]) > static_cast<f32>(largest)) largest = x[i];
    }
    for (const unsigned threads : {1, 7}) {
        std::array<Half, 8> sums{};
        std::vector<Half> old(x.size());
        Device({.engine = engine, .threads = threads}).launch(kernel, cubes, units, x, sums, old);
        EXPECT_TRUE(std::ranges::equal(sums, expected, {}, &Half::bits, &Half::bits));
        EXPECT_TRUE(std::ranges::equal(old, expected_old, {}, &Half::bits));
    }
}

TEST_P(Atomics, RoundHalvesAfterEachUnit) {
    expect_sums_of_halves<f16>(GetParam());
    expect_sums_of_halves<bf16>(GetParam());
}

TEST_P(Atomics, AloneInAKernelLoseNoUpdate) {
    const Kernel count = parse("kernel k(n: mut [u32]) { atomic_add(n[ABSOLUTE_POS % 3], 1); }");
    const Kernel last = parse("kernel k(n: mut [u32]) { atomic_store(n[ABSOLUTE_POS % 3], ABSOLUTE_POS); }");
    const Kernel sum = parse("kernel k(x: mut [f32]) { atomic_add(x[0], ABSOLUTE_POS as f32); }");
    f32 total = 0;
    for (u32 i = 0; i < 3000 * 33; ++i)
        total += static_cast<f32>(i);
    for (const unsigned threads : {1, 2, 7}) {
        const Device chosen = device({.threads = threads});
        std::array<u32, 3> cells{};
        chosen.launch(count, 3000, 33, cells);
        EXPECT_THAT(cells, testing::Each(33000));
        chosen.launch(last, 3000, 33, cells);
        EXPECT_THAT(cells, testing::ElementsAre(98997, 98998, 98999));
        std::array<f32, 1> cell{};
        chosen.launch(sum, 3000, 33, cell);
        EXPECT_EQ(cell[0], total);
    }
}

TEST_P(Atomics, APlaneFinishesBeforeTheNextStartsBetweenBarriers) {
    for (const std::string_view counter : {"global", "own"}) {
        const Kernel kernel = parse(fmt::format(R"(kernel k(global: mut [u32], out: mut [u32]) {{
            shared own: [u32; 1];
            if UNIT_POS == 0 {{ own[0] = 0; }}
            sync_cube();
            for k in 0..2 {{ out[ABSOLUTE_POS * 3 + k] = atomic_add({0}[0], 1); }}
            sync_cube();
            out[ABSOLUTE_POS * 3 + 2] = atomic_add({0}[0], 1);
        }})",
                                                counter));
        for (const u32 width : {1, 4, 32}) {
            std::vector<u32> expected(cubes * units * 3);
            u32 ticket = 0;
            for (u32 first = 0; first < cubes * units; first += units) {
                if (counter == "own") ticket = 0;
                for (u32 plane = 0; plane < units; plane += width)
                    for (u32 k = 0; k < 2; ++k)
                        for (u32 unit = plane; unit < std::min(units, plane + width); ++unit)
                            expected[(first + unit) * 3 + k] = ticket++;
                for (u32 unit = 0; unit < units; ++unit)
                    expected[(first + unit) * 3 + 2] = ticket++;
            }
            std::vector<u32> global(1), out(expected.size());
            device({.threads = 2, .plane = width}).launch(kernel, cubes, units, global, out);
            EXPECT_EQ(out, expected) << counter << " counter, planes of " << width;
        }
    }
}

} // namespace
} // namespace cuberef::test
