#pragma once

#include <cuberef/clamp_mode.hpp>
#include <cuberef/dsl/variable.hpp>

/// Matrix products on a whole plane. docs/matrices.md defines them. Shapes and types are checked while
/// recording.
namespace cuberef {

using ir::MatrixLayout;
using ir::MatrixRole;
using ir::MatrixScope;
using ir::MatrixShape;

namespace dsl {

Handle declare_fragment(MatrixRole role, MatrixShape shape, MatrixScope scope, Scalar element,
                        std::string_view name, Site site);
void fill_fragment(const Handle& fragment, const Handle& value, Site site);
/// `CmmaCast` or `CmmaExecute`.
void compute_fragment(ir::Opcode code, const Handle& result, Handles sources, Site site);
/// `function` gets the row, the column and the element.
void map_fragment(const Handle& result, const Handle& source, Callback<Handle, const Handle*> function,
                  Site site);
/// `CmmaLoad` or `CmmaStore`.
void move_fragment(ir::Opcode code, const Handle& fragment, const Place& start, const Handle& stride,
                   MatrixLayout layout, Site site);
/// The same through a tensor layout. An empty `view` keeps the axes in order.
void move_fragment(ir::Opcode code, const Handle& fragment, const Place& start, const Handle& layout,
                   std::span<const u32> view, Site site);
/// One of the loads or stores of tiles. `operand` is the number of tiles, or the value.
Handle move_tiles(ir::Opcode code, const Place& row, const Handle& operand, Site site);
Handle mma_index(bool row, MatrixRole role, Scalar element, const Handle& unit, const Handle& entry,
                 Site site);
/// `axes` is the shape, and perhaps the strides.
Handle tensor_layout(Handles axes, ClampMode mode, u32 fill, Site site);
Handle tensor_slice(const Handle& layout, const Handle& offsets, const Handle& shape, Site site);

/// What a unit holds of `Tiles` tiles in an array of T.
template <class T, unsigned Tiles>
using TileEntries = Value<TypeFor<type_of<T>.scalar, Tiles * 4 / sizeof(LaneOf<T>), false>>;

} // namespace dsl

/// A cmma fragment: a matrix that belongs to a whole plane or cube. `name` is for messages and listings.
template <Element T>
class Matrix {
public:
    Matrix(MatrixRole role, MatrixShape shape, std::string_view name = {},
           dsl::Site site = dsl::Site::current())
        : Matrix(role, shape, MatrixScope::Plane, name, site) {}
    Matrix(MatrixRole role, MatrixShape shape, MatrixScope scope, std::string_view name = {},
           dsl::Site site = dsl::Site::current())
        : handle_(dsl::declare_fragment(role, shape, scope, scalar_of<T>, name, site)) {}
    Matrix(Matrix&&) noexcept = default;
    /// Copy the elements with `cmma_cast`.
    Matrix(const Matrix&) = delete;
    Matrix& operator=(const Matrix&) = delete;

    const dsl::Handle& handle() const { return handle_; }

private:
    dsl::Handle handle_;
};

/// How a matrix's elements are found in a tensor of `Rank` axes, the outermost first.
template <unsigned Rank>
class TensorLayout {
public:
    template <class T>
    using Axes = dsl::TypeFor<scalar_of<T>, Rank, false>;

    /// Packed in row-major order. `fill` is the element's bits under `ClampMode::Constant`.
    explicit TensorLayout(const Value<Axes<u32>>& shape, ClampMode mode = ClampMode::Constant, u32 fill = 0,
                          dsl::Site site = dsl::Site::current())
        : handle_(dsl::tensor_layout({shape.handle()}, mode, fill, site)) {}
    TensorLayout(const Value<Axes<u32>>& shape, const Value<Axes<u32>>& strides,
                 ClampMode mode = ClampMode::Constant, u32 fill = 0, dsl::Site site = dsl::Site::current())
        : handle_(dsl::tensor_layout({shape.handle(), strides.handle()}, mode, fill, site)) {}

    /// Moves the window by `offsets` and gives it a new shape. The bounds stay those of the whole tensor.
    TensorLayout slice(const Value<Axes<i32>>& offsets, const Value<Axes<u32>>& shape,
                       dsl::Site site = dsl::Site::current()) const {
        TensorLayout sliced = *this;
        sliced.handle_ = dsl::tensor_slice(handle_, offsets.handle(), shape.handle(), site);
        return sliced;
    }

    const dsl::Handle& handle() const { return handle_; }

private:
    dsl::Handle handle_;
};

template <class T>
void cmma_fill(Matrix<T>& matrix, const std::type_identity_t<dsl::Operand<T>>& value) {
    dsl::fill_fragment(matrix.handle(), value.handle, value.site);
}

template <class To, class From>
void cmma_cast(Matrix<To>& to, const Matrix<From>& from, dsl::Site site = dsl::Site::current()) {
    dsl::compute_fragment(ir::Opcode::CmmaCast, to.handle(), {from.handle()}, site);
}

/// Each element of `to` becomes `function(row, column, element of from)`. `to` may be `from`.
template <class To, class From, class F>
void cmma_map(Matrix<To>& to, const Matrix<From>& from, F&& function, dsl::Site site = dsl::Site::current()) {
    const auto call = [&](const dsl::Handle* given) {
        return Value<To>(function(Value<u32>(given[0]), Value<u32>(given[1]), Value<From>(given[2])), site)
            .handle();
    };
    dsl::map_fragment(to.handle(), from.handle(), call, site);
}

/// d = a * b + c, where `d` may be `c`.
template <class A, class B, class C>
void cmma_execute(const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c, Matrix<C>& d,
                  dsl::Site site = dsl::Site::current()) {
    dsl::compute_fragment(ir::Opcode::CmmaExecute, d.handle(), {a.handle(), b.handle(), c.handle()}, site);
}

/// `start` is an element, as in `x[i]`. `stride` counts scalars.
template <class T, class U, class Access>
void cmma_load(Matrix<T>& matrix, const Reference<U, Access>& start, const dsl::Index& stride,
               MatrixLayout layout) {
    dsl::move_fragment(ir::Opcode::CmmaLoad, matrix.handle(), start.place(), stride.handle, layout,
                       stride.site);
}

template <class T, class U, class Access>
void cmma_store(const Matrix<T>& matrix, const Reference<U, Access>& start, const dsl::Index& stride,
                MatrixLayout layout) {
    dsl::require<!std::is_same_v<Access, dsl::ReadOnly>, dsl::Misuse::AssignReadOnly, U>();
    dsl::move_fragment(ir::Opcode::CmmaStore, matrix.handle(), start.place(), stride.handle, layout,
                       stride.site);
}

/// `view` permutes the axes: {1, 0} transposes.
template <class T, class U, class Access, unsigned Rank>
void cmma_load(Matrix<T>& matrix, const Reference<U, Access>& start, const TensorLayout<Rank>& layout,
               std::initializer_list<u32> view = {}, dsl::Site site = dsl::Site::current()) {
    dsl::move_fragment(ir::Opcode::CmmaLoad, matrix.handle(), start.place(), layout.handle(), view, site);
}

template <class T, class U, class Access, unsigned Rank>
void cmma_store(const Matrix<T>& matrix, const Reference<U, Access>& start, const TensorLayout<Rank>& layout,
                std::initializer_list<u32> view = {}, dsl::Site site = dsl::Site::current()) {
    dsl::require<!std::is_same_v<Access, dsl::ReadOnly>, dsl::Misuse::AssignReadOnly, U>();
    dsl::move_fragment(ir::Opcode::CmmaStore, matrix.handle(), start.place(), layout.handle(), view, site);
}

/// The unit's entries of a * b + c, from its entries of each.
template <class A, class B, class C>
Value<C> mma(const Value<A>& a, const Value<B>& b, const Value<C>& c, dsl::Site site = dsl::Site::current()) {
    return Value<C>(dsl::apply_op(ir::Opcode::Mma, {a.handle(), b.handle(), c.handle()}, site));
}

template <class A, class B, class C>
Value<C> mma_saturating(const Value<A>& a, const Value<B>& b, const Value<C>& c,
                        dsl::Site site = dsl::Site::current()) {
    return Value<C>(dsl::apply_op(ir::Opcode::MmaSaturating, {a.handle(), b.handle(), c.handle()}, site));
}

template <class A, class B, class C, class S>
Value<C> mma_scaled(const Value<A>& a, const Value<B>& b, const Value<C>& c, const Value<S>& scales_a,
                    const Value<S>& scales_b, dsl::Site site = dsl::Site::current()) {
    return Value<C>(dsl::apply_op(ir::Opcode::MmaScaled,
                                  {a.handle(), b.handle(), c.handle(), scales_a.handle(), scales_b.handle()},
                                  site));
}

/// Where a unit's entry lies in a manual mma's matrix of T.
template <Element T>
Value<u32> mma_row(MatrixRole role, const dsl::Operand<u32>& unit, const dsl::Operand<u32>& entry) {
    return Value<u32>(dsl::mma_index(true, role, scalar_of<T>, unit.handle, entry.handle, unit.site));
}

template <Element T>
Value<u32> mma_col(MatrixRole role, const dsl::Operand<u32>& unit, const dsl::Operand<u32>& entry) {
    return Value<u32>(dsl::mma_index(false, role, scalar_of<T>, unit.handle, entry.handle, unit.site));
}

/// Unit 8j + r passes the element of a shared array at which row r of tile j starts.
template <unsigned Tiles, class T, class Access>
auto load_matrix(const Reference<T, Access>& row, dsl::Site site = dsl::Site::current()) {
    return dsl::TileEntries<T, Tiles>(
        dsl::move_tiles(ir::Opcode::LoadMatrix, row.place(), {.id = Tiles}, site));
}

template <unsigned Tiles, class T, class Access>
auto load_matrix_transposed(const Reference<T, Access>& row, dsl::Site site = dsl::Site::current()) {
    return dsl::TileEntries<T, Tiles>(
        dsl::move_tiles(ir::Opcode::LoadMatrixTransposed, row.place(), {.id = Tiles}, site));
}

template <class T, class V>
void store_matrix(const Reference<T, dsl::Shareable>& row, const Value<V>& entries,
                  dsl::Site site = dsl::Site::current()) {
    dsl::move_tiles(ir::Opcode::StoreMatrix, row.place(), entries.handle(), site);
}

template <class T, class V>
void store_matrix_transposed(const Reference<T, dsl::Shareable>& row, const Value<V>& entries,
                             dsl::Site site = dsl::Site::current()) {
    dsl::move_tiles(ir::Opcode::StoreMatrixTransposed, row.place(), entries.handle(), site);
}

} // namespace cuberef
