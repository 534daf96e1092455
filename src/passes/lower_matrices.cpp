#include "passes/lower_matrices.hpp"

#include "ir/tensor_addressing.hpp"
#include "passes/matrix/product.hpp"
#include "passes/rewriter.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>

namespace cuberef::passes {
namespace {

using namespace matrix;

/// A row-major matrix for each plane, or for the cube.
struct Scratch {
    u32 memory;
    u32 rows, columns;
};

/// `index * factor` as a u64. A stray index is first limited, so that it cannot wrap back into the array.
Term scaled(Term index, Term factor) {
    const Term wide = index.cast(Scalar::U64);
    return (index.scalar() == Scalar::U64 ? min(wide, u64{1} << 52) : wide) * factor.cast(Scalar::U64);
}

/// By fragment: whether it is only ever loaded, and multiplied as f32. It is then converted once, as it is
/// loaded.
std::vector<bool> only_multiplied(const Kernel& kernel, const Region& body) {
    std::vector<bool> found;
    found.reserve(kernel.fragments.size());
    for (const Fragment& fragment : kernel.fragments)
        found.push_back(fragment.element == Scalar::F16 || fragment.element == Scalar::BF16);
    walk(body, [&](const Op& op) {
        if (!is_cmma(op.code) || op.code == Opcode::CmmaLoad) return;
        found[op.target] = false;
        if (op.code == Opcode::CmmaCast || op.code == Opcode::CmmaMap) found[op.operands[0].bits()] = false;
        if (op.code != Opcode::CmmaExecute) return;
        found[op.operands[2].bits()] = false;
        if (factor_type(product_of(kernel, op)) != Scalar::F32)
            found[op.operands[0].bits()] = found[op.operands[1].bits()] = false;
    });
    return found;
}

class MatrixLowering final : public Rewriter {
public:
    MatrixLowering(Kernel& kernel, const Specialisation& specialisation)
        : Rewriter(kernel), specialisation_(specialisation),
          holds_factors_(only_multiplied(kernel, old_body())) {
        for (const Fragment& fragment : kernel.fragments) {
            builder().set_location(fragment.location);
            scope_ = fragment.scope;
            const Scalar held = holds_factors_[fragments_.size()] ? Scalar::F32 : fragment.element;
            fragments_.push_back(allocate(fragment.name, held, fragment.rows(), fragment.columns()));
        }
    }

private:
    void rewrite(const Op& op) override {
        if (!is_matrix_op(op.code)) return copy(op);
        if (!is_cmma(op.code)) require_mma_plane(op);
        scope_ = is_cmma(op.code) ? kernel().fragments[op.target].scope : MatrixScope::Plane;
        sync();
        switch (op.code) {
        case Opcode::CmmaFill: assign(fragments_[op.target], [&](Term) { return operand(op, 0); }); break;
        case Opcode::CmmaCast:
            assign(fragments_[op.target],
                   [&](Term at) { return read(fragment(op, 0), at).cast(element_of(op)); });
            break;
        case Opcode::CmmaMap: map(op); break;
        case Opcode::CmmaLoad:
        case Opcode::CmmaStore: transfer(op); break;
        case Opcode::CmmaExecute: execute(op); break;
        case Opcode::LoadMatrix:
        case Opcode::LoadMatrixTransposed: load_tiles(op); break;
        case Opcode::StoreMatrix:
        case Opcode::StoreMatrixTransposed: store_tiles(op); break;
        default: manual(op);
        }
        sync();
    }

    void require_mma_plane(const Op& op) const {
        const u32 width = std::min(specialisation_.plane, specialisation_.units());
        if (specialisation_.plane == mma_plane && width == mma_plane) return;
        throw LaunchError(
            diagnostic(kernel(), op.location,
                       fmt::format("`{}` needs planes of {} units, not {}", info(op.code).spelling, mma_plane,
                                   width == mma_plane ? specialisation_.plane : width)));
    }

    Term word(u32 value) { return term(constant(Scalar::U32, value)); }
    // A fragment of the cube is one of a plane that is as wide as the cube.
    bool by_plane() const { return scope_ == MatrixScope::Plane; }
    u32 plane_width() const { return by_plane() ? specialisation_.plane : specialisation_.units(); }
    Term unit() { return term(builder().builtin(by_plane() ? Builtin::UnitPosPlane : Builtin::UnitPos)); }
    Term plane() { return by_plane() ? term(builder().builtin(Builtin::PlanePos)) : word(0); }
    void sync() { builder().statement(by_plane() ? Opcode::SyncPlane : Opcode::SyncCube); }
    const Scratch& fragment(const Op& op, std::size_t i) const { return fragments_[op.operands[i].bits()]; }
    Scalar element_of(const Op& op) const { return kernel().fragments[op.target].element; }

    Scratch allocate(std::string name, Scalar element, u32 rows, u32 columns) {
        const u64 planes = (specialisation_.units() + plane_width() - 1) / plane_width();
        return {builder().add_memory({std::move(name), Space::Shared, element, planes * rows * columns}),
                rows, columns};
    }

    /// Room that lasts for one op, and so is shared by all that ask for the like.
    Scratch staging(const std::string& name, Scalar element, u32 rows, u32 columns) {
        const auto key = std::tuple(name, element, rows, columns, scope_);
        if (!staging_.contains(key)) staging_.emplace(key, allocate(name, element, rows, columns));
        return staging_.at(key);
    }

    Term index_in(const Scratch& scratch, Term at) { return plane() * (scratch.rows * scratch.columns) + at; }
    Term read(const Scratch& scratch, Term at) {
        return term(builder().load(scratch.memory, index_in(scratch, at)));
    }
    Term read(const Scratch& scratch, Term row, Term column) {
        return read(scratch, row * scratch.columns + column);
    }
    void write(const Scratch& scratch, Term at, Value value) {
        builder().store(scratch.memory, index_in(scratch, at), value);
    }

    /// Deals the matrix's positions out among the plane's units, of which a cube's last plane may have fewer.
    void for_each(const Scratch& scratch, const std::function<void(Term)>& body) {
        const u32 count = scratch.rows * scratch.columns;
        const u32 units = specialisation_.units();
        const u32 widest = std::min(plane_width(), units);
        const bool even = units % widest == 0;
        const Term width = even ? word(widest) : min(units - plane() * widest, widest);
        repeat(builder(), (width + (count - 1)) / width, [&](Term round) {
            const Term first = round * width;
            const Term at = first + unit();
            if (even && count % widest == 0) return body(at);
            when(at < count, [&] { body(at); });
        });
    }

    void assign(const Scratch& scratch, const std::function<Term(Term)>& value) {
        for_each(scratch, [&](Term at) { write(scratch, at, value(at)); });
    }

    void map(const Op& op) {
        const Scratch& result = fragments_[op.target];
        const Region& function = op.regions[0];
        assign(result, [&](Term at) {
            bind(function.arguments, {at / result.columns, at % result.columns, read(fragment(op, 0), at)});
            rewrite_ops(function);
            builder().set_location(op.location);
            return term(mapped(function.yields[0]));
        });
    }

    void transfer(const Op& op) {
        const Scratch& matrix = fragments_[op.target];
        const auto memory = static_cast<u32>(op.operands[0].bits());
        const Scalar element = element_of(op);
        const Term start = scaled(operand(op, 1), word(op.type.lanes));
        const bool by_tensor = op.operands[2].type.is_line();
        for_each(matrix, [&](Term at) {
            const TensorElement place =
                by_tensor ? tensor_element(builder(), operand(op, 2), operand(op, 3), at)
                          : TensorElement{strided(op, at), boolean(true), boolean(true), word(0)};
            const Term index = start + place.offset;
            if (op.code == Opcode::CmmaStore)
                return when(term(place.inside),
                            [&] { builder().store(memory, index, read(matrix, at), element); });
            const Term value = branch(
                term(place.readable), [&] { return builder().load(memory, index, element); },
                [&] {
                    return term(place.fill)
                        .cast(unsigned_of_size(size_of(element)))
                        .reinterpret(element)
                        .value();
                });
            write(matrix, at, holds_factors_[op.target] ? value.cast(Scalar::F32) : value);
        });
    }

    Term strided(const Op& op, Term at) {
        const u32 columns = fragments_[op.target].columns;
        Term major = at / columns;
        Term minor = at % columns;
        if (op.operands[3].is(static_cast<u64>(MatrixLayout::ColMajor))) std::swap(major, minor);
        const Term start = scaled(operand(op, 2), major);
        return start + minor.cast(Scalar::U64);
    }

    std::pair<Scratch, Scratch> staged_factors(const Product& product) {
        const auto [m, n, k] = product.shape;
        return {staging("factors_a", factor_type(product), m, k),
                staging("factors_b", factor_type(product), k, n)};
    }

    Factors factors_at(const std::pair<Scratch, Scratch>& staged, Term row, Term column) {
        return [=, this](Term x) {
            return std::pair{read(staged.first, row, x), read(staged.second, x, column)};
        };
    }

    Scratch factors_of(const Op& op, std::size_t i, const Product& product) {
        const Scratch& given = fragment(op, i);
        if (holds_factors_[op.operands[i].bits()]) return given;
        const Scratch staged =
            staging(i == 0 ? "factors_a" : "factors_b", factor_type(product), given.rows, given.columns);
        assign(staged, [&](Term at) { return as_factor(read(given, at), product); });
        return staged;
    }

    void execute(const Op& op) {
        const Product product = product_of(kernel(), op);
        const Scratch a = factors_of(op, 0, product);
        const std::pair staged{a, factors_of(op, 1, product)};
        sync();
        if (const u32 count = sums_at_once(product); count > 1)
            return execute_in_lines(op, product, staged, count);
        assign(fragments_[op.target], [&](Term at) {
            const Term row = at / product.shape.n;
            const Factors factors = factors_at(staged, row, at % product.shape.n);
            return sum_products(product, specialisation_.matrix_rule, factors, read(fragment(op, 2), at));
        });
    }

    /// How many of a unit's elements can share each factor of B, since they lie in one column.
    u32 sums_at_once(const Product& product) const {
        constexpr u32 most = 8;
        const auto [m, n, k] = product.shape;
        const u32 width = plane_width();
        const bool is_even = specialisation_.units() % width == 0 && width % n == 0 && m * n % width == 0;
        return is_even && specialisation_.matrix_rule == MatrixRule::FmaChain ? std::gcd(m * n / width, most)
                                                                              : 1;
    }

    // The sums are independent, so the CPU can overlap them.
    void execute_in_lines(const Op& op, const Product& product, const std::pair<Scratch, Scratch>& staged,
                          u32 count) {
        const u32 n = product.shape.n;
        const u32 rows_at_once = plane_width() / n;
        repeat(builder(), word(product.shape.m / (rows_at_once * count)), [&](Term round) {
            const Term column = unit() % n;
            const Term first_row = unit() / n;
            const auto row = [&](u32 i) { return first_row + (round * count + i) * rows_at_once; };
            const auto from_rows = [&](const Scratch& matrix, Term place) {
                Values lanes;
                for (u32 i = 0; i < count; ++i)
                    lanes.push_back(read(matrix, row(i), place));
                return term(builder().apply(Opcode::MakeLine, lanes));
            };
            const Factors factors = [&](Term x) {
                return std::pair{from_rows(staged.first, x), read(staged.second, x, column)};
            };
            const Term sums =
                sum_products(product, MatrixRule::FmaChain, factors, from_rows(fragment(op, 2), column));
            for (u32 i = 0; i < count; ++i)
                write(fragments_[op.target], row(i) * n + column, sums.apply(Opcode::Extract, word(i)));
        });
    }

    void stage_entries(const Scratch& scratch, MatrixRole role, Term entries, const Product& product) {
        const Term numbers = packing_of(entries.scalar()) > 1 ? entries.cast(Scalar::E2M1) : entries;
        repeat(builder(), word(numbers.value().type.lanes), [&](Term i) {
            const auto [row, column] = mma_position(builder(), role, entries.scalar(), unit(), i);
            const Term factor = as_factor(numbers.apply(Opcode::Extract, i), product);
            write(scratch, term(row) * scratch.columns + column, factor);
        });
    }

    /// Unit 4g supplies the scales of B's column g and A's row g, and unit 4g + 1 those of A's row g + 8.
    Factors with_scales(const Op& op, const Factors& plain, Term row, Term column) {
        const u32 block = product_of(kernel(), op).shape.k / op.operands[3].type.lanes;
        const auto scales_of = [&](std::size_t i, Term source) {
            return operand(op, i).apply(Opcode::PlaneShuffle, source).cast(Scalar::F64);
        };
        const Term quad = row % 8 * 4;
        const Term of_a = scales_of(3, quad + row / 8);
        const Term of_b = scales_of(4, column * 4);
        return [=](Term x) {
            const auto scale = [&](Term factor, Term scales) {
                const Term wide = factor.cast(Scalar::F64);
                return wide * scales.apply(Opcode::Extract, x / block);
            };
            const auto [a, b] = plain(x);
            return std::pair{scale(a, of_a), scale(b, of_b)};
        };
    }

    void manual(const Op& op) {
        const Product product = product_of(kernel(), op);
        const auto staged = staged_factors(product);
        stage_entries(staged.first, MatrixRole::A, operand(op, 0), product);
        stage_entries(staged.second, MatrixRole::B, operand(op, 1), product);
        sync();
        const auto sum = [&](Term c, Term row, Term column) {
            const Factors factors = factors_at(staged, row, column);
            if (op.code == Opcode::MmaScaled)
                return sum_scaled_products(product, with_scales(op, factors, row, column), c);
            if (op.code == Opcode::Mma) return sum_products(product, specialisation_.matrix_rule, factors, c);
            return sum_products(product, specialisation_.matrix_rule, factors, c.like(0))
                .apply(Opcode::SaturatingAdd, c);
        };
        bind(op.result(), accumulate(operand(op, 2), op.result().type.lanes, [&](Term entries, Term i) {
                 const auto [row, column] =
                     mma_position(builder(), MatrixRole::Accumulator, product.accumulator, unit(), i);
                 return entries.apply(Opcode::Insert, i,
                                      sum(entries.apply(Opcode::Extract, i), term(row), term(column)));
             }));
    }

    /// Where this unit's 16-bit items of the tiles lie, in order, as indices of u16.
    Values tile_items(const Op& op, Type entries) {
        constexpr u32 side = 8;
        const bool transposed =
            op.code == Opcode::LoadMatrixTransposed || op.code == Opcode::StoreMatrixTransposed;
        const Term own_row = scaled(operand(op, 0), word(op.type.bytes())) / 16 * side;
        Values items;
        for (u32 item = 0; item < entries.bytes() / 2; ++item) {
            Term row = unit() / 4;
            Term column = unit() % 4 * 2 + item % 2;
            if (transposed) std::swap(row, column);
            const Term start = own_row.apply(Opcode::PlaneShuffle, row + item / 2 * side);
            items.push_back(start + column.cast(Scalar::U64));
        }
        return items;
    }

    void load_tiles(const Op& op) {
        Values items = tile_items(op, op.result().type);
        for (Value& item : items)
            item = builder().load(op.target, item, Scalar::U16);
        bind(op.result(), builder().reinterpret(builder().apply(Opcode::MakeLine, items), op.result().type));
    }

    void store_tiles(const Op& op) {
        const Type entries = op.operands[1].type;
        const Values places = tile_items(op, entries);
        const Term items = term(builder().reinterpret(operand(op, 1), {Scalar::U16, entries.bytes() / 2}));
        for (u32 i = 0; i < places.size(); ++i)
            builder().store(op.target, places[i], items.apply(Opcode::Extract, word(i)), Scalar::U16);
    }

    const Specialisation& specialisation_;
    std::vector<bool> holds_factors_;
    std::vector<Scratch> fragments_;
    std::map<std::tuple<std::string, Scalar, u32, u32, MatrixScope>, Scratch> staging_;
    /// That of the op being lowered.
    MatrixScope scope_ = MatrixScope::Plane;
};

} // namespace

void lower_matrices(Kernel& kernel, const Specialisation& specialisation) {
    if (contains(kernel.body, [](const Op& op) { return is_matrix_op(op.code); }))
        MatrixLowering(kernel, specialisation).run();
    kernel.fragments.clear();
}

} // namespace cuberef::passes
