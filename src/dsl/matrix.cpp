#include "ir/matrix.hpp"

#include "dsl/recorder.hpp"
#include "ir/tensor_addressing.hpp"

#include <cuberef/dsl/matrix.hpp>

namespace cuberef::dsl {
namespace {

ir::Value word(u32 value) {
    return ir::constant(Scalar::U32, value);
}

u32 array_of(const Recorder& recorder, const Place& place) {
    if (place.owner.kind != Handle::Kind::Array)
        recorder.fail("matrix data starts at an element of an array, such as `a[i]`");
    return recorder.array(place.owner);
}

void transfer(Recorder& recorder, ir::Opcode code, const Handle& fragment, const Place& start,
              ir::Value spacing, ir::Value order) {
    recorder.builder().append(
        {.code = code,
         .type = start.owner.type,
         .target = recorder.array(fragment),
         .operands = {word(array_of(recorder, start)), recorder.value(start.index), spacing, order}});
}

} // namespace

Handle declare_fragment(MatrixRole role, MatrixShape shape, MatrixScope scope, Scalar element,
                        std::string_view name, Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Builder& builder = recorder.builder();
    const std::string called =
        name.empty() ? "matrix" + std::to_string(builder.kernel().fragments.size()) : std::string(name);
    return recorder.handle(Handle::Kind::Array, element,
                           ir::add_fragment(builder, {called, role, shape, element, {}, scope}));
}

void fill_fragment(const Handle& fragment, const Handle& value, Site site) {
    Recorder& recorder = Recorder::at(site);
    recorder.builder().append({.code = ir::Opcode::CmmaFill,
                               .target = recorder.array(fragment),
                               .operands = {recorder.value(value)}});
}

void compute_fragment(ir::Opcode code, const Handle& result, Handles sources, Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Op op{.code = code, .target = recorder.array(result)};
    for (const Handle& source : sources)
        op.operands.push_back(word(recorder.array(source)));
    recorder.builder().append(std::move(op));
}

void map_fragment(const Handle& result, const Handle& source, Callback<Handle, const Handle*> function,
                  Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Op op{.code = ir::Opcode::CmmaMap,
              .target = recorder.array(result),
              .operands = {word(recorder.array(source))}};
    Recorder::Block block(recorder, Recorder::BlockKind::Branch, {Scalar::U32, Scalar::U32, source.type});
    std::vector<Handle> given;
    for (const ir::Value argument : block.arguments())
        given.push_back(recorder.handle(argument));
    op.regions.push_back(block.close({recorder.value(function(given.data()))}));
    recorder.builder().append(std::move(op));
}

void move_fragment(ir::Opcode code, const Handle& fragment, const Place& start, const Handle& stride,
                   MatrixLayout layout, Site site) {
    Recorder& recorder = Recorder::at(site);
    Handle typed = stride;
    if (stride.kind == Handle::Kind::Number) typed.type = recorder.address();
    transfer(recorder, code, fragment, start, recorder.value(typed), word(static_cast<u32>(layout)));
}

void move_fragment(ir::Opcode code, const Handle& fragment, const Place& start, const Handle& layout,
                   std::span<const u32> view, Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Builder& builder = recorder.builder();
    const ir::Value fields = recorder.value(layout);
    transfer(recorder, code, fragment, start, fields,
             view.empty() ? ir::plain_view(builder, fields)
                          : ir::tensor_view(builder, {view.begin(), view.end()}));
}

Handle move_tiles(ir::Opcode code, const Place& row, const Handle& operand, Site site) {
    Recorder& recorder = Recorder::at(site);
    const ir::Values results =
        recorder.builder().append({.code = code,
                                   .type = row.owner.type,
                                   .target = array_of(recorder, row),
                                   .operands = {recorder.value(row.index), recorder.value(operand)}});
    return results.empty() ? Handle{} : recorder.handle(results.front());
}

Handle mma_index(bool row, MatrixRole role, Scalar element, const Handle& unit, const Handle& entry,
                 Site site) {
    Recorder& recorder = Recorder::at(site);
    Effects effects;
    const ir::Values given = recorder.values({unit, entry}, effects);
    const ir::MatrixPosition position =
        ir::mma_position(recorder.builder(), role, element, given[0], given[1]);
    return recorder.handle(row ? position.row : position.column, effects);
}

Handle tensor_layout(Handles axes, ClampMode mode, u32 fill, Site site) {
    Recorder& recorder = Recorder::at(site);
    Effects effects;
    const ir::Values given = recorder.values(axes, effects);
    const std::optional<ir::Value> strides = given.size() > 1 ? std::optional(given[1]) : std::nullopt;
    return recorder.handle(ir::tensor_layout(recorder.builder(), given[0], strides, static_cast<u32>(mode),
                                             word(mode == ClampMode::Constant ? fill : 0)));
}

Handle tensor_slice(const Handle& layout, const Handle& offsets, const Handle& shape, Site site) {
    Recorder& recorder = Recorder::at(site);
    Effects effects;
    const ir::Values given = recorder.values({layout, offsets, shape}, effects);
    return recorder.handle(ir::tensor_slice(recorder.builder(), given[0], given[1], given[2]));
}

} // namespace cuberef::dsl
