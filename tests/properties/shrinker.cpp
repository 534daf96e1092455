#include "sample.hpp"

namespace cuberef::test {
namespace {

using Edits = std::vector<std::function<void()>>;

void list_geometry_edits(Geometry& geometry, Edits& edits) {
    for (Dim3* extents : {&geometry.cubes, &geometry.dim}) {
        for (u32* extent : {&extents->z, &extents->y, &extents->x}) {
            if (*extent > 1) edits.emplace_back([=] { *extent = 1; });
            if (*extent > 3) edits.emplace_back([=] { *extent /= 2; });
            if (*extent > 2) edits.emplace_back([=] { *extent -= 1; });
        }
    }
    if (geometry.plane != 32) edits.emplace_back([&] { geometry.plane = 32; });
}

/// Backwards, so that a variable's uses go before it does.
void list_statement_edits(Block& block, Edits& edits) {
    for (auto at = block.end(); at != block.begin();) {
        --at;
        const auto replace_by = [&](const Block& inner) {
            edits.emplace_back([&block, at, &inner] {
                const Block copy(inner.begin(), inner.end());
                block.insert(block.erase(at), copy.begin(), copy.end());
            });
        };
        edits.emplace_back([&block, at] { block.erase(at); });
        for (Block* inner : {&at->body, &at->otherwise}) {
            if (!inner->empty()) replace_by(*inner);
            list_statement_edits(*inner, edits);
        }
        const bool word_is_optional = at->kind <= Statement::Store || at->kind == Statement::For;
        if (word_is_optional && !at->word.empty()) edits.emplace_back([at] { at->word.clear(); });
    }
}

void list_expression_edits(Expression& e, Edits& edits) {
    const auto replace_by = [&](const Expression& simpler) {
        edits.emplace_back([&e, simpler] { e = simpler; });
    };
    const u64 one = e.type.scalar == Scalar::F32 ? 0x3F800000 : 1;
    if (e.kind != Expression::Literal || (e.bits != 0 && e.bits != one))
        for (const u64 bits : {u64{0}, one})
            replace_by({Expression::Literal, e.type, {}, {}, bits});
    if (!e.operands.empty() && e.type == Scalar::U32) replace_by({Expression::Builtin, e.type, "UNIT_POS"});
    for (const Expression& operand : e.operands)
        if (operand.type == e.type) replace_by(operand);
    for (Expression& operand : e.operands)
        list_expression_edits(operand, edits);
}

void list_expression_edits(Block& block, Edits& edits) {
    for (Statement& statement : block) {
        for (Expression& operand : statement.operands)
            list_expression_edits(operand, edits);
        list_expression_edits(statement.body, edits);
        list_expression_edits(statement.otherwise, edits);
    }
}

/// Each edit changes `sample` in place, which spoils the others.
Edits list_edits(Sample& sample) {
    Edits edits;
    list_statement_edits(sample.body, edits);
    list_geometry_edits(sample.geometry, edits);
    if (sample.variant.ballast != Variant::None)
        edits.emplace_back([&] { sample.variant.ballast = Variant::None; });
    if (sample.variant.wide_addresses) edits.emplace_back([&] { sample.variant.wide_addresses = false; });
    list_expression_edits(sample.body, edits);
    return edits;
}

} // namespace

std::size_t count_simplifications(const Sample& sample) {
    Sample copy = sample;
    return list_edits(copy).size();
}

Sample simplified(Sample sample, std::size_t which) {
    list_edits(sample)[which]();
    sample.shrunk = true;
    return sample;
}

} // namespace cuberef::test
