#include "ir/matrix.hpp"

#include "ir/limits.hpp"
#include "ir/operand_rules.hpp"
#include "ir/tensor_addressing.hpp"
#include "ir/term.hpp"
#include "ir/typing.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::ir {
namespace {

/// How many numbers one 32-bit register holds.
u32 per_register(Scalar element) {
    return 4 * packing_of(element) / size_of(element);
}

class MatrixTyping : OperandRules {
public:
    using OperandRules::OperandRules;

    Types results() const {
        switch (op_.code) {
        case Opcode::CmmaFill: expect(0, fragment(op_.target).element, "the value"); return {};
        case Opcode::CmmaCast: cast(); return {};
        case Opcode::CmmaMap: map(); return {};
        case Opcode::CmmaLoad:
        case Opcode::CmmaStore: transfer(); return {};
        case Opcode::CmmaExecute: execute(); return {};
        case Opcode::LoadMatrix:
        case Opcode::LoadMatrixTransposed: return {tiles(false)};
        case Opcode::StoreMatrix:
        case Opcode::StoreMatrixTransposed: tiles(true); return {};
        default: manual(); return {type(2)};
        }
    }

private:
    Type type(std::size_t i) const { return op_.operands[i].type; }
    u64 number(std::size_t i) const { return op_.operands[i].is_constant ? op_.operands[i].bits() : ~u64{0}; }

    const Fragment& fragment(u64 which) const {
        require(which < kernel_.fragments.size(), "there is no such matrix");
        return kernel_.fragments[which];
    }
    const Memory& data(u64 which, bool writes) const {
        const Memory& array = elements(which);
        require(array.space == Space::Shared || (array.space == Space::Global && is_cmma(op_.code)),
                fmt::format("`{}` must be a shared array{}", array.name,
                            is_cmma(op_.code) ? " or a buffer" : ""));
        if (writes) require_writable(array);
        return array;
    }

    void cast() const {
        const Fragment& to = fragment(op_.target);
        const Fragment& from = fragment(number(0));
        require(to.rows() == from.rows() && to.columns() == from.columns(),
                fmt::format("`{}` is {} x {}, but `{}` is {} x {}", from.name, from.rows(), from.columns(),
                            to.name, to.rows(), to.columns()));
        require_one_scope(from, to);
    }

    void require_one_scope(const Fragment& a, const Fragment& b) const {
        require(
            a.scope == b.scope,
            fmt::format("`{}` and `{}` must both belong to a plane, or both to the cube", a.name, b.name));
    }

    void map() const {
        cast();
        const Types arguments{Scalar::U32, Scalar::U32, fragment(number(0)).element};
        require(op_.regions.size() == 1 && types_of(op_.regions[0].arguments) == arguments &&
                    op_.regions[0].yields.size() == 1,
                "it takes a function from a row, a column and an element to an element");
        expect(op_.regions[0].yields[0], fragment(op_.target).element, "the function's result");
        walk(op_.regions[0], [&](const Op& inner) {
            const OpInfo& row = info(inner.code);
            require(!is_plane_op(inner.code) &&
                        (row.signature < Signature::Sync || row.signature > Signature::Async),
                    fmt::format("its function runs in any unit, so it cannot call `{}`", row.spelling));
        });
    }

    void transfer() const {
        const Fragment& matrix = fragment(op_.target);
        const Memory& array = data(number(0), op_.code == Opcode::CmmaStore);
        require(op_.type.scalar == matrix.element ||
                    (op_.type.scalar == Scalar::F32 && is_f32_alias(matrix.element)),
                fmt::format("`{}` holds {}, but `{}` holds {}", matrix.name, to_string(matrix.element),
                            array.name, to_string(op_.type.scalar)));
        expect_index(op_.operands[1], "the index");
        if (const unsigned rank = tensor_rank(type(2)))
            return expect(3, {Scalar::U32, rank}, "the tensor view");
        expect_index(op_.operands[2], "the stride");
        require(number(3) < layout_names.size(), "there is no such layout");
    }

    void execute() const {
        const std::array all{&fragment(number(0)), &fragment(number(1)), &fragment(number(2)),
                             &fragment(op_.target)};
        for (std::size_t i = 0; i < all.size(); ++i) {
            const std::size_t role = std::min<std::size_t>(i, 2);
            require(all[i]->role == static_cast<MatrixRole>(role),
                    fmt::format("`{}` must have the role {}", all[i]->name, role_names[role]));
            require(all[i]->shape == all[0]->shape,
                    fmt::format("`{}` and `{}` must have the same m, n and k", all[0]->name, all[i]->name));
            require_one_scope(*all[0], *all[i]);
        }
        require(all[2]->element == all[3]->element,
                fmt::format("`{}` and `{}` must have the same element type", all[2]->name, all[3]->name));
        summable(product_of(kernel_, op_));
    }

    void summable(const Product& product) const {
        const Scalar sum = product.accumulator;
        const auto suits = [&](Scalar factor) {
            if (is_integer(factor)) return size_of(factor) == 1 && sum == Scalar::I32;
            return is_in(factor, family::floating | family::minifloat | family::packed) &&
                   factor != Scalar::UE8M0 && is_in(sum, family::floating) && sum != Scalar::TF32 &&
                   size_of(factor) <= size_of(sum);
        };
        require(suits(product.a) && suits(product.b),
                fmt::format("cannot add products of {} and {} in {}; i8 and u8 add in i32, and floats in a "
                            "float at least as wide",
                            to_string(product.a), to_string(product.b), to_string(sum)));
    }

    void manual() const {
        const Product product = product_of(kernel_, op_);
        summable(product);
        require(size_of(product.a) <= 4 && per_register(product.a) == per_register(product.b),
                "A and B must have elements of one size, of at most 32 bits");
        expect(0, {product.a, 16 / size_of(product.a)}, "A");
        expect(1, {product.b, 8 / size_of(product.b)}, "B");
        expect(2, {product.accumulator, 4}, "C");
        if (op_.code == Opcode::MmaSaturating) expect(2, {Scalar::I32, 4}, "C");
        if (op_.code != Opcode::MmaScaled) return;
        expect(2, {Scalar::F32, 4}, "C");
        require(size_of(product.a) == 1, "A and B must be floats of 8 bits or fewer");
        require((type(3).scalar == Scalar::UE8M0 || type(3).scalar == Scalar::E4M3) && 4 % type(3).lanes == 0,
                "the scales must be 1, 2 or 4 lanes of ue8m0 or e4m3, not " + to_string(type(3)));
        expect(4, type(3), "B's scales");
    }

    Type tiles(bool stores) const {
        data(op_.target, stores);
        expect_index(op_.operands[0], "the index");
        const Scalar element = op_.type.scalar;
        require(element != Scalar::Bool && size_of(element) <= 4,
                "the elements must be numbers of at most 32 bits, not " + to_string(element));
        const u64 count = stores ? type(1).bytes() / 4 : number(1);
        require(count == 1 || count == 2 || count == 4,
                stores ? "the value must have 4, 8 or 16 bytes, not be " + to_string(type(1))
                       : "the number of tiles must be the constant 1, 2 or 4");
        const Type line(element, static_cast<unsigned>(count) * 4 / size_of(element));
        if (stores) expect(1, line, "the value");
        return line;
    }
};

} // namespace

Product product_of(const Kernel& kernel, const Op& op) {
    if (is_mma(op.code)) {
        const Scalar a = op.operands[0].scalar();
        return {{16, 8, 8 * per_register(a)}, a, op.operands[1].scalar(), op.operands[2].scalar()};
    }
    const auto fragment = [&](std::size_t i) -> const Fragment& {
        return kernel.fragments[op.operands[i].bits()];
    };
    return {fragment(0).shape, fragment(0).element, fragment(1).element, fragment(2).element};
}

u32 add_fragment(Builder& builder, Fragment fragment) {
    Kernel& kernel = builder.kernel();
    fragment.location = builder.location();
    const auto [m, n, k] = fragment.shape;
    if (std::min({m, n, k}) == 0 || std::max({m, n, k}) > limits::matrix_extent)
        reject(kernel, fragment.location,
               fmt::format("a matrix's m, n and k are each 1 to {}, not {}, {} and {}", limits::matrix_extent,
                           m, n, k));
    if (!is_in(fragment.element, family::real | family::minifloat))
        reject(kernel, fragment.location,
               "a matrix holds integers or floats, not " + to_string(fragment.element));
    kernel.fragments.push_back(std::move(fragment));
    return static_cast<u32>(kernel.fragments.size() - 1);
}

MatrixPosition mma_position(Builder& builder, MatrixRole role, Scalar element, Value unit, Value entry) {
    if (size_of(element) > 4 && role != MatrixRole::Accumulator)
        reject(builder.kernel(), builder.location(), "manual mma has no factors of " + to_string(element));
    const u32 run = role == MatrixRole::Accumulator ? 2 : per_register(element);
    const Term lane(builder, unit);
    const Term index(builder, entry);
    const Term group = lane / 4;
    const Term start = lane % 4 * run;
    const Term along = start + index % run;
    const Term part = index / run;
    if (role == MatrixRole::B) return {along + part * (4 * run), group};
    const Term row = group + part % 2 * 8;
    return {row, role == MatrixRole::A ? along + part / 2 % 2 * (4 * run) : along};
}

Types matrix_result_types(const Kernel& kernel, const Op& op) {
    return MatrixTyping(kernel, op).results();
}

} // namespace cuberef::ir
