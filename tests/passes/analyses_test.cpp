// Shapes and ranges are claims about every unit, so random expressions are run in every unit to check them.
#include "passes/staged.hpp"

#include "ir/builder.hpp"
#include "ir/scalar_meaning.hpp"
#include "passes/range.hpp"
#include "passes/shapes.hpp"

#include <random>

namespace cuberef::test {
namespace {

using namespace ir;
using passes::Shape;

/// Straight-line integer code over UNIT_POS and CUBE_POS_X.
class Expressions {
public:
    explicit Expressions(unsigned seed) : random_(seed) {
        values_ = {builder_.builtin(Builtin::UnitPos), builder_.builtin(Builtin::CubePosX)};
        for (int i = 0; i < 14; ++i)
            values_.push_back(next());
        builder_.finish();
    }

    const Kernel& kernel() const { return kernel_; }

    /// The bits of each value, by number.
    std::vector<u64> run(u32 unit, u32 cube) const {
        std::vector<u64> bits(kernel_.value_count);
        for (const Op& op : kernel_.body.ops) {
            const auto operand = [&](std::size_t i) {
                if (i >= op.operands.size()) return u64{0};
                return op.operands[i].is_constant ? op.operands[i].bits() : bits[op.operands[i].id()];
            };
            if (op.code == Opcode::Builtin)
                bits[op.result().id()] = op.builtin() == Builtin::UnitPos ? unit : cube;
            else
                bits[op.result().id()] = scalar_function(op)(operand(0), operand(1), operand(2));
        }
        return bits;
    }

private:
    template <class T>
    T one_of(std::initializer_list<T> choices) {
        return choices.begin()[random_() % choices.size()];
    }

    Value recent() {
        return values_[values_.size() - 1 - random_() % std::min<std::size_t>(values_.size(), 4)];
    }

    Value other(Scalar type) {
        if (random_() % 4 == 0) return builder_.cast(values_[random_() % values_.size()], type);
        const u64 power = u64{1} << one_of({0, 1, 2, 3, 4, 5, 6, 8, 30, 31, 32, 63});
        return constant(
            type, one_of<u64>({power, power, power - 1, 0 - power, 3 * power, random_() % 9, power - 16}));
    }

    Value next() {
        const Value a = recent();
        const Opcode code =
            one_of({Opcode::Add, Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Mul, Opcode::Div, Opcode::Rem,
                    Opcode::And, Opcode::Or, Opcode::Xor, Opcode::Shr, Opcode::Min, Opcode::Max, Opcode::Not,
                    Opcode::Cast, Opcode::Lt, Opcode::Le, Opcode::Eq, Opcode::Shl});
        if (code == Opcode::Cast)
            return builder_.cast(a, one_of({Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64}));
        if (code == Opcode::Not) return builder_.apply(code, {a});
        Values operands{a, other(a.scalar())};
        if (random_() % 8 == 0) std::swap(operands[0], operands[1]);
        const Value result = builder_.apply(code, operands);
        return result.type == Scalar::Bool ? builder_.apply(Opcode::Select, {result, a, other(a.scalar())})
                                           : result;
    }

    std::mt19937 random_;
    Kernel kernel_;
    Builder builder_{kernel_};
    Values values_;
};

constexpr u32 units = 64;
constexpr unsigned cases = 2000;

bool holds(const Shape& shape, Scalar type, u64 bits, u32 unit, u64 bits_in_leader) {
    const u64 base = (bits - shape.offset(unit)) & value_mask(type);
    const u64 known = shape.known_bits >= 64 ? ~u64{0} : (u64{1} << shape.known_bits) - 1;
    return base == bits_in_leader && (base & known) == shape.residue;
}

TEST(Shapes, HoldInEveryUnit) {
    for (unsigned seed = 0; seed < cases; ++seed) {
        const Expressions code(seed);
        const passes::Shapes shapes(code.kernel(), {.dim = units}, units);
        std::vector<std::vector<u64>> runs;
        runs.reserve(units);
        for (u32 unit = 0; unit < units; ++unit)
            runs.push_back(code.run(unit, seed % 2 == 0 ? seed : ~seed));
        for (const Op& op : code.kernel().body.ops) {
            const Value value = op.result();
            const Shape shape = shapes[value];
            for (u32 unit = 0; unit < units; ++unit)
                ASSERT_TRUE(holds(shape, value.scalar(), runs[unit][value.id()], unit,
                                  runs[unit & shape.opaque][value.id()]))
                    << "seed " << seed << ", value " << value.id() << " (" << info(op.code).name << "), unit "
                    << unit;
        }
    }
}

TEST(Ranges, HoldInEveryUnit) {
    for (unsigned seed = 0; seed < cases; ++seed) {
        const Expressions code(seed);
        std::vector<passes::Range> ranges{passes::Range::between(0, units - 1),
                                          passes::Range::between(seed, seed + 9)};
        for (const Op& op : std::span(code.kernel().body.ops).subspan(2)) {
            std::vector<passes::Range> operands;
            for (const Value operand : op.operands)
                operands.push_back(operand.is_constant ? passes::Range::of(operand) : ranges[operand.id()]);
            ranges.push_back(passes::range_of(op, operands));
        }
        for (u32 unit = 0; unit < units; unit += 7) {
            const std::vector<u64> bits = code.run(unit, seed + unit % 10);
            for (const Op& op : code.kernel().body.ops) {
                const Value value = op.result();
                const passes::Range range = ranges[value.id()];
                ASSERT_TRUE(range.holds(bits[value.id()], value.scalar()) &&
                            range.read_as(value.scalar()).holds(bits[value.id()], value.scalar()))
                    << "seed " << seed << ", value " << value.id() << ", unit " << unit;
            }
        }
    }
}

Shape shape_of_index(const std::string& before, const std::string& index, Dim3 dim) {
    const passes::Lowered result = lowered(before + "out[" + index + "] = 1;", {.dim = dim});
    return passes::Shapes(result.kernel, result.specialisation,
                          16)[result.kernel.body.ops.back().operands[0]];
}

TEST(Shapes, FindContiguousAndUniformIndices) {
    const auto stride = [](const std::string& index, Dim3 dim = 256, const std::string& before = "") {
        return shape_of_index(before, index, dim).stride_over(16);
    };
    EXPECT_EQ(stride("ABSOLUTE_POS"), 1);
    EXPECT_EQ(stride("n - 3 * ABSOLUTE_POS"), -3);
    EXPECT_EQ(stride("ABSOLUTE_POS_Y * n + ABSOLUTE_POS_X", {48, 4}), 1);
    EXPECT_EQ(stride("UNIT_POS_Y * 10 + UNIT_POS_X", {10, 10}), 1);
    EXPECT_EQ(stride("ABSOLUTE_POS / 32 * n"), 0);
    EXPECT_EQ(stride("(UNIT_POS as i32 % 16) as u32"), 1);
    EXPECT_EQ(stride("UNIT_POS ^ 15"), -1);
    EXPECT_EQ(stride("x[CUBE_POS]"), 0);
    EXPECT_EQ(stride("i", 256, "let mut i = UNIT_POS; for k in 0..n { i += n; }"), 1);
    EXPECT_EQ(stride("i", 256, "let mut i = 0; for k in 0..UNIT_POS { i += 1; }"), std::nullopt);
    EXPECT_EQ(stride("UNIT_POS * n"), std::nullopt);
}

TEST(Shapes, FollowALongChainOfCarriedValuesAndKeepItsCounter) {
    const std::string chain =
        "local a: [u32; 40]; let mut i = 0; while i < n { #[unroll] for k in 0..39 { a[k] = a[k + 1]; } "
        "a[39] = UNIT_POS; g[i] = a[0] as f32; i += 1; }";
    EXPECT_FALSE(shape_of_index(chain, "a[0]", 256).is_affine_over(2));
    EXPECT_TRUE(shape_of_index(chain, "i", 256).is_uniform());
}

TEST(Shapes, DoNotTrustWrittenMemoryBetweenGroups) {
    EXPECT_TRUE(shape_of_index("", "x[0]", 256).is_uniform());
    EXPECT_EQ(shape_of_index("", "out[0]", 256).opaque, 0xF0U);
}

} // namespace
} // namespace cuberef::test
