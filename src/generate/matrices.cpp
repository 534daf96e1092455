#include "generate/contents.hpp"
#include "generate/generator.hpp"
#include "ir/tensor_addressing.hpp"

#include <algorithm>
#include <utility>

namespace cuberef::generate {
namespace {

using enum Flavour;
using enum Scalar;
using ir::Builtin;
using ir::MatrixRole;

/// More planes would take long, and show nothing new.
constexpr u32 most_planes = 16;

/// What a device that takes any matrix is tried on.
std::vector<runtime::MatrixUnit> any_units(const Choices& choose, bool is_manual) {
    const auto side = [&] { return choose.among({4U, 1U, 2U, 3U, 5U, 8U, 16U}); };
    const ir::MatrixShape shape{side(), side(), side()};
    const runtime::Scalars small{E4M3, E5M2, E2M3, E3M2, E2M1};
    return {{shape, {F32, Flex32, TF32}, {F32, F64}},
            {shape, {F16, BF16}, {F16, BF16, F32}},
            {shape, {I8, U8}, {I32}},
            {shape, small, {F16, F32}},
            is_manual ? runtime::MatrixUnit{shape, {E2M1x2}, {F32}}
                      : runtime::MatrixUnit{shape, {F64}, {F64}}};
}

} // namespace

void Generator::choose_whole_planes() {
    Geometry& geometry = sample_.geometry;
    if (std::ranges::contains(scope_.planes, ir::mma_plane) && !choose_.one_in(3))
        geometry.plane = ir::mma_plane;
    geometry.dim = choose_.among<Dim3>({geometry.plane, 2 * geometry.plane, {geometry.plane, 3}});
    geometry.cubes = choose_.between(1, 2);
}

void Generator::matrices() {
    if (flow() == Flow::Divergent || !geometry_.has_whole_planes() || nesting_.loops > 1 ||
        geometry_.units() > most_planes * geometry_.plane)
        return let(false);
    const bool has_manual =
        geometry_.plane == ir::mma_plane && (scope_.features.any_matrix || !scope_.features.mma.empty());
    if (!has_manual || choose_.one_in(4)) return cooperative_product();
    choose_.one_in(2) ? tiles() : manual_product();
}

std::optional<ir::Product> Generator::choose_product(bool is_manual) const {
    const runtime::Features& features = scope_.features;
    const std::vector<runtime::MatrixUnit> units =
        features.any_matrix ? any_units(choose_, is_manual) : (is_manual ? features.mma : features.cmma);
    if (units.empty() || !scope_.has(is_manual ? Opcode::Mma : Opcode::CmmaExecute)) return std::nullopt;
    const runtime::MatrixUnit unit = choose_.among(units);
    const auto members = [&](const runtime::Scalars& set) {
        std::vector<Scalar> found;
        for (std::size_t i = 0; i < scalar_table.size(); ++i)
            if (const auto type = static_cast<Scalar>(i); set.holds(type) && scope_.has(type))
                found.push_back(type);
        return found;
    };
    const std::vector<Scalar> factors = members(unit.factors), sums = members(unit.accumulators);
    if (factors.empty() || sums.empty()) return std::nullopt;
    ir::Product product{unit.shape, choose_.among(factors), choose_.among(factors), choose_.among(sums)};
    if (packing_of(product.a) != packing_of(product.b) || !choose_.one_in(3)) product.b = product.a;
    return product;
}

/// A layout whose window has the fragment's size, and may hang over the tensor's edges.
Value Generator::tensor_window(const ir::Fragment& fragment, u32 height, u32 width, bool transposed) {
    const auto pair = [&](Scalar type, u64 first, u64 last) {
        return apply(Opcode::MakeLine, {number(first, type), number(last, type)});
    };
    const u32 mode = choose_.between(1, ir::clamp_names.size() - 1);
    const Value whole = ir::tensor_layout(build_, pair(U32, height, width), std::nullopt, mode, number(0));
    const std::array<u64, 2> offsets{u64{choose_.below(5)} - 2, u64{choose_.below(5)} - 2};
    const Value moved = pair(I32, offsets[0], offsets[1]);
    const u32 rows = fragment.rows(), columns = fragment.columns();
    return ir::tensor_slice(build_, whole, moved,
                            transposed ? pair(U32, columns, rows) : pair(U32, rows, columns));
}

/// Loads a fragment from a new input, or stores it to a new output in which each plane has its own part.
void Generator::transfer(Opcode code, u32 which) {
    const ir::Fragment fragment = sample_.kernel.fragments[which];
    const bool transposed = choose_.one_in(2);
    const u32 height = transposed ? fragment.columns() : fragment.rows();
    // Real tensor cores need rows of whole 16 bytes.
    const u32 padding = scope_.features.any_matrix ? choose_.below(3) : choose_.below(2) * 16;
    const u32 width = (transposed ? fragment.rows() : fragment.columns()) + padding;
    const u32 planes = geometry_.units() / geometry_.plane;
    const u32 length = planes * height * width - (choose_.one_in(8) ? 1 : 0);
    const Array array = code == Opcode::CmmaStore
                            ? add_output(fragment.element, length)
                            : add_input(fragment.element, any_contents(choose_, fragment.element, length));
    const Term first_plane = builtin(Builtin::CubePos) * (geometry_.cube_size() / geometry_.plane);
    ir::Values operands{number(array.memory), (first_plane + builtin(Builtin::PlanePos)) * (height * width)};
    if (scope_.features.any_matrix && choose_.one_in(4)) {
        operands.push_back(tensor_window(fragment, height, width, transposed));
        operands.push_back(ir::tensor_view(build_, {transposed, !transposed}));
    } else {
        operands.push_back(choose_.one_in(3) ? argument(U32, width) : number(width));
        operands.push_back(number(transposed));
    }
    build_.append({.code = code, .type = array.type, .target = which, .operands = std::move(operands)});
}

void Generator::map_elements(u32 which) {
    const Scalar element = sample_.kernel.fragments[which].element;
    const ir::Values given = build_.open({U32, U32, element});
    const Term place = term(given[0]) * choose_.between(1, 9) + given[1];
    ir::Op op{.code = Opcode::CmmaMap, .target = which, .operands = {number(which)}};
    op.regions.push_back(build_.close({term(given[2]) + place.cast(element)}));
    build_.append(std::move(op));
}

void Generator::cooperative_product() {
    const std::optional<ir::Product> product = choose_product(false);
    if (!product) return let(false);
    const auto declare = [&](MatrixRole role, Scalar element) {
        return ir::add_fragment(build_, {.role = role, .shape = product->shape, .element = element});
    };
    const auto written = [&](MatrixRole role, Scalar element) {
        const u32 which = declare(role, element);
        if (choose_.one_in(role == MatrixRole::Accumulator ? 2 : 8))
            build_.append({.code = Opcode::CmmaFill, .target = which, .operands = {leaf(element, Uniform)}});
        else
            transfer(Opcode::CmmaLoad, which);
        return number(which).value();
    };
    const ir::Values sources{written(MatrixRole::A, product->a), written(MatrixRole::B, product->b),
                             written(MatrixRole::Accumulator, product->accumulator)};
    u32 result = choose_.one_in(3) ? declare(MatrixRole::Accumulator, product->accumulator) : sources[2].id();
    build_.append({.code = Opcode::CmmaExecute, .target = result, .operands = sources});
    if (scope_.features.any_matrix && scope_.has(Opcode::CmmaMap) && choose_.one_in(4)) map_elements(result);
    if (scope_.has(Opcode::CmmaCast) && choose_.one_in(3)) {
        const Scalar element = scope_.features.any_matrix ? any_scalar(family::real) : product->accumulator;
        const u32 source = std::exchange(result, declare(MatrixRole::Accumulator, element));
        build_.append({.code = Opcode::CmmaCast, .target = result, .operands = {number(source)}});
    }
    transfer(Opcode::CmmaStore, result);
}

void Generator::manual_product() {
    const std::optional<ir::Product> product = choose_product(true);
    if (!product) return let(false);
    const auto entries = [&](Scalar element, u32 bytes) {
        return leaf({element, bytes / size_of(element)}, Varying);
    };
    ir::Op op{.code = Opcode::Mma,
              .operands = {entries(product->a, 16), entries(product->b, 8),
                           leaf({product->accumulator, 4}, any_flavour())}};
    const Type scales{choose_.among({UE8M0, E4M3}), choose_.among({1U, 2U, 4U})};
    if (product->accumulator == I32 && scope_.has(Opcode::MmaSaturating) && choose_.one_in(2))
        op.code = Opcode::MmaSaturating;
    if (product->accumulator == F32 && size_of(product->a) == 1 && scope_.features.scaled_mma &&
        scope_.has(Opcode::MmaScaled) && scope_.has(scales.scalar) && !choose_.one_in(3)) {
        op.code = Opcode::MmaScaled;
        op.operands.insert(op.operands.end(), {leaf(scales, Varying), leaf(scales, Varying)});
    }
    name(build_.append(std::move(op)).front());
}

void Generator::tiles() {
    constexpr u32 row_bytes = 16;
    Scalar element = any_scalar(family::real | family::minifloat);
    if (size_of(element) > 4) element = U32;
    const u32 row = row_bytes / size_of(element), size = geometry_.cube_size();
    const bool stores = choose_.one_in(2);
    const Opcode code = stores ? choose_.among({Opcode::StoreMatrix, Opcode::StoreMatrixTransposed})
                               : choose_.among({Opcode::LoadMatrix, Opcode::LoadMatrixTransposed});
    const std::optional<Array> array = scope_.has(code) ? filled_shared(element, size * row) : std::nullopt;
    if (!array) return let(false);
    const u32 count = choose_.among({1U, 2U, 4U});
    const ir::Values results = build_.append(
        {.code = code,
         .type = element,
         .target = array->memory,
         .operands = {permuted_unit().index * row,
                      stores ? leaf({element, count * 4 / size_of(element)}, Varying) : number(count)}});
    if (!stores) return name(results.front());
    sync();
    name(load({array->memory, {element, row}, size}, builtin(Builtin::UnitPos)));
}

} // namespace cuberef::generate
