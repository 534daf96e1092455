// The DSL against the other statements of the same rules: the op table, the IR's typing, and `.cube` text.
#include "ir/builder.hpp"

#include <cuberef/cuberef.hpp>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace cuberef {
namespace {

const std::set<std::string_view> plain_functions{
#define CUBEREF_FUNCTION_1(name) #name,
#define CUBEREF_FUNCTION_2(name) #name,
#define CUBEREF_FUNCTION_3(name) #name,
#include <cuberef/dsl/functions.def>
};

TEST(DslAgreement, EveryFunctionOfTheTableIsDeclared) {
    for (const ir::OpInfo& op : ir::op_table) {
        const bool is_function = !op.spelling.empty() && op.spelling[0] >= 'a' && op.spelling[0] <= 'z';
        const bool has_own_form =
            op.signature == ir::Signature::Complex || op.signature >= ir::Signature::Elect;
        EXPECT_EQ(plain_functions.contains(op.spelling), is_function && !has_own_form) << op.name;
    }
}

std::optional<Type> type_in_ir(ir::Opcode code, const ir::Types& operands) {
    ir::Kernel scratch;
    ir::Builder builder(scratch);
    try {
        return builder.apply(code, builder.open(operands)).type;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::optional<Type> type_in_dsl(ir::Opcode code, const ir::Types& types) {
    const auto at = [&](std::size_t i) { return dsl::OperandType{types[i]}; };
    const dsl::Plan plan = types.size() == 1   ? dsl::make_plan(code, {at(0)})
                           : types.size() == 2 ? dsl::make_plan(code, {at(0), at(1)})
                                               : dsl::make_plan(code, {at(0), at(1), at(2)});
    return plan.misuse == dsl::Misuse::None ? std::optional(plan.result) : std::nullopt;
}

TEST(DslAgreement, CompileTimeTypesAreThoseOfTheIr) {
    for (std::size_t row = 0; row < ir::op_table.size(); ++row) {
        const ir::OpInfo& op = ir::op_table[row];
        const auto code = static_cast<ir::Opcode>(row);
        if (!plain_functions.contains(op.spelling) && code != ir::Opcode::MakeComplex) continue;
        for (std::size_t element = 0; element < scalar_table.size(); ++element) {
            const auto scalar = static_cast<Scalar>(element);
            const ir::Types choices{scalar, {scalar, 4}, Scalar::U32, {Scalar::I32, 2}, Scalar::Bool};
            for (unsigned pick = 0; pick < std::array{5U, 25U, 125U}.at(op.arity - 1); ++pick) {
                ir::Types operands{choices[pick % 5], choices[pick / 5 % 5], choices[pick / 25]};
                operands.resize(op.arity);
                // Such an op is refused either way, so the compiler may object to its other operands first.
                const bool outside_contract = (op.families & family::complex) == 0 &&
                                              ir::is_under_complex_contract(code) &&
                                              std::ranges::any_of(operands, is_complex, &Type::scalar);
                if (outside_contract && !type_in_dsl(code, operands)) continue;
                ASSERT_TRUE(type_in_dsl(code, operands) == type_in_ir(code, operands))
                    << op.name << " of " << to_string(scalar) << ", choice " << pick;
            }
        }
    }
}

/// Statements in order, with their operands as trees: C++ may order an expression's parts either way.
std::string outline(const ir::Region& region, std::vector<std::string>& trees) {
    const auto list = [&](const ir::Values& values) {
        std::string text;
        for (const ir::Value value : values)
            text += (value.is_constant ? std::to_string(value.bits()) : trees[value.id()]) + ":" +
                    to_string(value.type) + " ";
        return text;
    };
    std::string text;
    for (const ir::Op& op : region.ops) {
        std::string tree =
            fmt::format("{}<{} {}>({})", ir::info(op.code).name, op.target, op.unroll, list(op.operands));
        for (const ir::Region& inner : op.regions)
            tree += "{\n" + outline(inner, trees) + "}";
        if (op.results.empty() || ir::is_atomic(op.code)) text += tree + "\n";
        if (!op.results.empty()) trees[op.result().id()] = tree;
    }
    return text + list(region.yields);
}

std::string outline(const Kernel& recorded) {
    std::vector<std::string> trees(recorded.ir().value_count);
    return outline(recorded.ir().body, trees);
}

TEST(DslAgreement, GivesTheIrOfTheCubeSpelling) {
    const Program text = Program::parse(R"(
        kernel k(a: f32, x: [f32x4], out: mut [f32x4], n: mut [u32]) {
            shared bins: [u32; 8];
            let i = ABSOLUTE_POS;
            let mut v = x[i] * a + 1.0;
            if i < len(out) && a > 0.0 { v[1] = exp(a); } else if i == 7 { return; } else { v -= 2.0; }
            #[unroll]
            for k in 0..8 step 2 { bins[k] = k << 1; }
            while n[i] < 5 || i == 0 { n[i] += 1; continue; }
            loop { sync_cube(); break; }
            match i { 1 => { atomic_max(n[0], plane_sum(i)); } _ => { atomic_or(bins[1], a as u32); } }
            out[i] = fma(v, f32x4(a, 1.0, 2.0, 3.0), a);
        })");
    using F4 = Line<f32, 4>;
    const Kernel recorded = kernel("k", [](Value<f32> a, Array<F4> x, ArrayMut<F4> out, ArrayMut<u32> n) {
        SharedArray<u32> bins(8);
        const auto i = ABSOLUTE_POS;
        Var v = x[i] * a + 1.0;
        if_(and_(i < len(out), [&] { return a > 0.0; }), [&] {
            v[1] = exp(a);
        }).else_if_(i == 7, [] {
              return_();
          }).else_([&] { v -= 2.0; });
        for_(range(0, 8).step(2).unroll(), [&](auto k) { bins[k] = k << 1; });
        while_([&] { return or_(n[i] < 5, [&] { return i == 0; }); },
               [&] {
                   n[i] += 1;
                   continue_();
               });
        loop_([] {
            sync_cube();
            break_();
        });
        switch_(i).case_(1, [&] { atomic_max(n[0], plane_sum(i)); }).default_([&] {
            atomic_or(bins[1], cast<u32>(a));
        });
        out[i] = fma(v, F4(a, 1.0, 2.0, 3.0), a);
    });
    EXPECT_EQ(outline(recorded), outline(text.kernel()));
}

} // namespace
} // namespace cuberef
