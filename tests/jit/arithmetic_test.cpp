// Every arithmetic op, as vector and as scalar code, against its scalar meaning.
#include "jit/on_each_cpu.hpp"

#include "ir/builder.hpp"
#include "ir/scalar_meaning.hpp"

#include <cmath>
#include <random>

namespace cuberef::test {
namespace {

using namespace ir;

constexpr std::array numbers{Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64, Scalar::F32, Scalar::F64};

std::vector<u64> edge_values(Scalar type) {
    const u64 top = value_mask(type);
    std::vector<u64> values{
        0, 1, 2, 7, 31, 32, 63, 64, top, top - 1, top >> 1, (top >> 1) + 1, (top >> 1) + 2};
    if (is_float(type))
        for (const double value : {0.5, 1.0, 1.5, 2.5, 0x1p31, 0x1p32, 0x1p63, 0x1p64, 1e38, HUGE_VAL})
            for (const double sign : {1.0, -1.0})
                values.push_back(encode_float(type, sign * value));
    for (std::mt19937_64 random(1); values.size() < 48;)
        values.push_back((random() >> random() % 40) & top);
    return values;
}

struct Case {
    Opcode code;
    Scalar result;
};

/// Row i of the output holds each case's result, widened to u64, for operands i.
class Table {
public:
    Table(Scalar type, Builtin row_builtin) : type_(type) {
        Builder builder(kernel_);
        const u32 in = builder.add_memory({.name = "in", .element = Scalar::U64});
        const u32 out = builder.add_memory({.name = "out", .element = Scalar::U64, .writable = true});
        const Value row = builder.builtin(row_builtin);
        const auto cell = [&](std::size_t column) {
            return builder.apply(Opcode::Add, {row, constant(Scalar::U32, column * rows)});
        };
        Values operands;
        for (std::size_t i = 0; i < 3; ++i)
            operands.push_back(builder.reinterpret(
                builder.cast(builder.load(in, cell(i)), unsigned_of_size(size_of(type))), type));
        const auto add = [&](Opcode code, Value result) {
            const Value bits = result.type == Scalar::Bool
                                   ? result
                                   : builder.reinterpret(result, unsigned_of_size(result.type.bytes()));
            builder.store(out, cell(cases_.size()), builder.cast(bits, Scalar::U64));
            cases_.push_back({code, result.scalar()});
        };
        for (auto code = Opcode::Add; code < Opcode::Select;
             code = static_cast<Opcode>(static_cast<int>(code) + 1))
            if (is_in(type, info(code).families) &&
                scalar_function(as_arithmetic(code), type, type) != nullptr)
                add(code, builder.apply(code, {operands.begin(), operands.begin() + info(code).arity}));
        add(Opcode::Cast, builder.cast(operands[0], Scalar::Bool));
        for (const Scalar to : numbers)
            if (to != type) add(Opcode::Cast, builder.cast(operands[0], to));
        builder.finish();
    }

    void check(u32 units) const {
        const std::vector<u64> edges = edge_values(type_);
        std::vector<u64> in(3 * rows);
        for (std::size_t i = 0; i < rows; ++i) {
            in[i] = edges[i / edges.size()];
            in[rows + i] = edges[i % edges.size()];
            in[2 * rows + i] = edges[i * 7 / 5 % edges.size()];
        }
        std::vector<u64> out(cases_.size() * rows);
        Device({.engine = Engine::Jit}).launch(cuberef::Kernel(kernel_), rows / units, units, in, out);
        for (std::size_t k = 0; k < cases_.size(); ++k) {
            const ScalarFunction meaning =
                scalar_function(as_arithmetic(cases_[k].code), type_, cases_[k].result);
            for (std::size_t i = 0; i < rows; ++i)
                ASSERT_EQ(out[k * rows + i], meaning(in[i], in[rows + i], in[2 * rows + i]))
                    << info(cases_[k].code).name << ' ' << to_string(type_) << " to "
                    << to_string(cases_[k].result) << std::hex << " of " << in[i] << ", " << in[rows + i]
                    << ", " << in[2 * rows + i];
        }
    }

private:
    static constexpr std::size_t rows = 48 * 48;
    Scalar type_;
    ir::Kernel kernel_;
    std::vector<Case> cases_;
};

class JitArithmetic : public OnEachCpu {};

TEST_P(JitArithmetic, OnVectors) {
    for (const Scalar type : numbers)
        Table(type, Builtin::AbsolutePos).check(16);
}

TEST_P(JitArithmetic, OnScalars) {
    for (const Scalar type : numbers)
        Table(type, Builtin::CubePos).check(1);
}

CUBEREF_ON_EACH_CPU(JitArithmetic);

} // namespace
} // namespace cuberef::test
