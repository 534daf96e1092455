// The passes that reason about indices get random ones in the style of image and matrix code, which plain C++
// also evaluates. The input ends at the highest index or just before it, and is surrounded by other values.
#include "jit/on_each_cpu.hpp"

#include <cuberef/program.hpp>

#include <fmt/core.h>

#include <random>

namespace cuberef::test {
namespace {

struct Place {
    u32 x, y, k;
};

struct Expression {
    std::string text;
    std::function<u32(Place)> value;
};

class RandomKernel {
    std::mt19937 random_;

public:
    explicit RandomKernel(unsigned seed) : random_(seed) {}

    const Dim3 dim = one_of<Dim3>({{16, 4}, {32, 4}, {8, 8}, {128}, {10, 3}, {4, 4}, {70}});
    const Dim3 cubes{one_of<u32>({1, 9, 12, 20}), dim.y == 1 ? 1 : one_of<u32>({1, 10})};
    const u32 width = dim.x * cubes.x - one_of<u32>({0, 0, 1, 3});
    const u32 height = dim.y * cubes.y;
    const u32 record = one_of<u32>({1, 2, 3, 4, 6, 9, 16});
    const Scalar element = one_of({Scalar::U32, Scalar::U32, Scalar::U8, Scalar::U16, Scalar::U64});
    const u32 lanes = one_of<u32>({1, 1, 1, 1, 2, 3, 3, 4, 6});

    std::string text() const {
        const std::string line = to_string(Type(element, lanes));
        std::string loads;
        for (u32 i = 0; i < neighbours_; ++i) {
            loads += fmt::format("let v = input[({} + {}) as u32]; ", index_.text, i);
            for (u32 lane = 0; lane < lanes; ++lane)
                loads += fmt::format("sum = sum * 31 + {} as u32; ",
                                     lanes == 1 ? "v" : fmt::format("v[{}]", lane));
        }
        std::string stores;
        for (u32 i = first_field_; i < record; ++i) {
            std::string values;
            for (u32 lane = 0; lane < lanes; ++lane)
                values += fmt::format("{}(sum + {}) as {}", lane > 0 ? ", " : "", i * lanes + lane,
                                      to_string(element));
            stores += fmt::format("out[id * {} + {}] = {}({}); ", record, i, lanes == 1 ? "" : line, values);
        }
        return fmt::format("kernel k(w: {0}, h: {0}, input: [{1}], out: mut [{1}]) {{\n"
                           "let x = ABSOLUTE_POS_X as {0}; let y = ABSOLUTE_POS_Y as {0}; let mut sum = 1;\n"
                           "let id = ABSOLUTE_POS_Y * CUBE_COUNT_X * CUBE_DIM_X + ABSOLUTE_POS_X;\n"
                           "if {2} {{ for k in {3}..{4} step {5} {{ {6} }} {7} }} }}",
                           type(), line, condition_.text, start_.text, end_.text, step_, loads, stores);
    }

    /// Calls `store` with each index and value, given what `load` reads. Both count in scalars.
    void run(const std::function<u32(u64)>& load, const std::function<void(u32, u32)>& store) const {
        for (u32 id = 0; id < dim.volume() * cubes.volume(); ++id) {
            Place at{id % (dim.x * cubes.x), id / (dim.x * cubes.x), 0};
            if (condition_.value(at) == 0) continue;
            u32 sum = 1;
            const u32 end = end_.value(at);
            for (at.k = start_.value(at); less(at.k, end); at.k += step_)
                for (u32 i = 0; i < neighbours_ * lanes; ++i)
                    sum = sum * 31 + load(u64{index_.value(at) + i / lanes} * lanes + i % lanes);
            for (u32 i = first_field_ * lanes; i < record * lanes; ++i)
                store(id * record * lanes + i, sum + i);
        }
    }

    Argument scalar(const u32& value) const {
        return is_signed_ ? Argument(reinterpret_cast<const i32&>(value)) : Argument(value);
    }

private:
    template <class T>
    T one_of(std::initializer_list<T> choices) {
        return choices.begin()[random_() % choices.size()];
    }

    std::string type() const { return is_signed_ ? "i32" : "u32"; }
    bool less(u32 a, u32 b) const { return is_signed_ ? static_cast<i32>(a) < static_cast<i32>(b) : a < b; }

    Expression number(u32 value) const {
        return {std::to_string(value) + type(), [=](Place) { return value; }};
    }

    Expression apply(const std::string& op, const Expression& a, const Expression& b) const {
        const std::string text = op.size() == 3 ? fmt::format("{}({}, {})", op, a.text, b.text)
                                                : fmt::format("({} {} {})", a.text, op, b.text);
        return {text, [=, this](Place at) -> u32 {
                    const u32 p = a.value(at);
                    const u32 q = b.value(at);
                    const i64 dividend = is_signed_ ? i64{static_cast<i32>(p)} : p;
                    if (op == "+") return p + q;
                    if (op == "-") return p - q;
                    if (op == "*") return p * q;
                    if (op == "/") return dividend / q;
                    if (op == "%") return dividend % q;
                    if (op == "&&") return p & q;
                    if (op == "min" || op == "max") return less(p, q) == (op == "min") ? p : q;
                    if (op == "!=") return p != q ? 1 : 0;
                    return (op == "<" ? less(p, q) : !less(p, q)) ? 1 : 0;
                }};
    }

    Expression near(const Expression& value) {
        return apply(one_of({"+", "-"}), value, number(one_of({0, 0, 1, 2})));
    }

    Expression test(const Expression& position, const Expression& size) {
        if (random_() % 2 == 0) return apply(one_of({">=", "!="}), near(position), number(one_of({0, 1})));
        return apply(one_of({"<", "<", "!="}), near(position), near(size));
    }

    /// A neighbour's position, treated somehow at the edges.
    Expression along(const Expression& position, const Expression& size) {
        Expression moved = random_() % 4 == 0 ? apply("+", position, k_) : near(position);
        switch (random_() % 6) {
        case 0: return apply("min", apply("max", moved, number(0)), apply("-", size, number(1)));
        case 1: return apply("%", apply("+", moved, size), size);
        case 2: return apply("/", moved, number(one_of({2, 3, 600})));
        case 3: {
            const Expression inside = test(position, size);
            return {fmt::format("select({}, {}, {})", inside.text, moved.text, position.text),
                    [=](Place at) { return (inside.value(at) != 0 ? moved : position).value(at); }};
        }
        default: return moved;
        }
    }

    Expression index() {
        const Expression row = apply("*", along(y_, h_), w_);
        Expression place = apply("+", row, along(x_, w_));
        if (random_() % 2 == 0) return place;
        Expression first = apply("*", random_() % 2 == 0 ? x_ : place, number(one_of({2, 3, 4, 8, 33, 40})));
        return random_() % 3 == 0 ? first : apply("+", first, random_() % 2 == 0 ? k_ : y_);
    }

    const bool is_signed_ = random_() % 2 == 0;
    const Expression x_{"x", [](Place at) { return at.x; }};
    const Expression y_{"y", [](Place at) { return at.y; }};
    const Expression k_{"k", [](Place at) { return at.k; }};
    const Expression w_{"w", [this](Place) { return width; }};
    const Expression h_{"h", [this](Place) { return height; }};
    const Expression condition_ = random_() % 3 == 0 ? Expression{"true", [](Place) { return 1U; }}
                                                     : apply("&&", test(x_, w_), test(y_, h_));
    const Expression start_ = random_() % 3 == 0 ? apply("%", x_, number(one_of({4, 8}))) : number(0);
    const Expression end_ =
        apply("+", random_() % 4 == 0 ? start_ : number(0), number(one_of({1, 1, 3, 8, 21, 40})));
    const u32 step_ = one_of({1, 1, 1, 4, 8});
    const u32 neighbours_ = one_of({1, 1, 2, 3, 4});
    const u32 first_field_ = one_of<u32>({0, 0, 0, record / 2});
    const Expression index_ = index();
};

template <class Element>
void check(const RandomKernel& random, u32 shortfall) {
    constexpr u32 margin = 4096;
    const u64 longest = random.lanes << 20;
    u64 length = random.lanes;
    random.run([&](u64 index) { return length = index < longest ? std::max(length, index + 1) : length; },
               [](u32, u32) {});
    length -= shortfall * random.lanes;
    std::vector<Element> memory(length + 2 * margin);
    for (std::size_t i = 0; i < memory.size(); ++i)
        memory[i] = static_cast<Element>(i * 2654435761 >> 7 | 1);
    const std::span<const Element> input(memory.data() + margin, length);

    const std::size_t outputs =
        (random.dim.volume() * random.cubes.volume() * random.record - shortfall) * random.lanes;
    std::vector<Element> expected(outputs + margin);
    random.run([&](u64 index) { return index < length ? static_cast<u32>(input[index]) : 0; },
               [&](u32 index, u32 value) {
                   if (index < outputs) expected[index] = static_cast<Element>(value);
               });

    const Kernel kernel = Program::parse(random.text()).kernel();
    for (const Engine engine : {Engine::Interp, Engine::Jit}) {
        std::vector<Element> actual(expected.size());
        const std::array arguments{random.scalar(random.width), random.scalar(random.height), Argument(input),
                                   Argument(std::span(actual.data(), outputs))};
        Device({.engine = engine, .cache = false})
            .launch(kernel, random.cubes, random.dim, std::span<const Argument>(arguments));
        ASSERT_TRUE(actual == expected) << (engine == Engine::Jit ? "jit\n" : "interp\n") << random.text();
    }
}

class JitIndexing : public OnEachCpu {};

TEST_P(JitIndexing, MatchesPlainCpp) {
    const auto setting = [](const char* name, unsigned otherwise) {
        const char* value = std::getenv(name);
        return value != nullptr ? std::stoul(value) : otherwise;
    };
    const unsigned first = 100000 * setting("CUBEREF_SEED", std::strlen(GetParam()) == 0 ? 0 : GetParam()[8]);
    for (unsigned seed = first; seed < first + setting("CUBEREF_CASES", 60); ++seed) {
        SCOPED_TRACE(seed);
        const RandomKernel random(seed);
        const auto checks = std::array{check<u8>, check<u16>, check<u32>, check<u64>};
        ASSERT_NO_FATAL_FAILURE(
            checks[std::countr_zero(size_of(random.element))](random, seed % 4 == 0 ? 1 : 0));
    }
}

CUBEREF_ON_EACH_CPU(JitIndexing);

} // namespace
} // namespace cuberef::test
