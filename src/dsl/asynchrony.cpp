#include "ir/asynchrony.hpp"

#include "dsl/recorder.hpp"
#include "ir/copy.hpp"

#include <cuberef/dsl/asynchrony.hpp>

#include <fmt/core.h>

namespace cuberef::dsl {
namespace {

void add_arguments(Recorder& recorder, ir::Op& op, std::initializer_list<Place> places,
                   std::span<const Handle> numbers) {
    for (const Place& place : places) {
        if (place.owner.kind != Handle::Kind::Array)
            recorder.fail("a copy starts at an array, a slice or an element such as `a[i]`");
        op.operands.push_back(ir::constant(Scalar::U32, recorder.array(place.owner)));
        if (ir::is_tma_copy(op.code) && &place == places.begin()) continue;
        op.operands.push_back(recorder.value(place.index));
        op.type = place.owner.type;
    }
    if (ir::is_bulk_copy(op.code) && places.begin()->owner.type != op.type)
        recorder.fail(fmt::format("the source holds {}, but the destination {}; `view` one as the other",
                                  to_string(places.begin()->owner.type), to_string(op.type)));
    for (Handle number : numbers) {
        if (number.kind == Handle::Kind::Number && ir::is_bulk_copy(op.code))
            number.type = recorder.address();
        op.operands.push_back(number.kind == Handle::Kind::Array
                                  ? recorder.builder().length(recorder.array(number), number.type)
                                  : recorder.value(number));
    }
}

} // namespace

Handle declare_barriers(bool shared, u64 length, std::string_view name, Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Builder& builder = recorder.builder();
    const std::string called =
        name.empty() ? fmt::format("barrier{}", builder.kernel().memories.size()) : std::string(name);
    return recorder.handle(
        Handle::Kind::Array, Scalar::U64,
        ir::add_barriers(builder, called, shared ? ir::Space::Shared : ir::Space::Local, length));
}

Handle record_async(ir::Opcode code, const BarrierPlace* barrier, std::initializer_list<Place> places,
                    std::span<const Handle> numbers, Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Op op{.code = code};
    if (barrier) {
        op.target = recorder.array(barrier->array);
        op.operands.push_back(recorder.value(barrier->index));
    }
    add_arguments(recorder, op, places, numbers);
    const ir::Values results = recorder.builder().append(std::move(op));
    return results.empty() ? Handle{} : recorder.handle(results.front());
}

void copy_elements(const Place& source, const Place& destination, const Handle& count, Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Op call{.code = ir::Opcode::MemcpyAsync};
    add_arguments(recorder, call, {source, destination}, {&count, 1});
    ir::emit_copy_bulk(recorder.builder(), call);
}

} // namespace cuberef::dsl
