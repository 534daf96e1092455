#include "dsl/recorder.hpp"

#include <fmt/core.h>

namespace cuberef::dsl {
namespace {

u64 effect_bit(u32 memory) {
    return u64{1} << (memory % 64);
}

Handle declare(Recorder& recorder, ir::Value initial) {
    ir::Builder& builder = recorder.builder();
    const u32 variable = builder.declare(fmt::format("var{}", builder.kernel().variables.size()), initial);
    return recorder.handle(Handle::Kind::Variable, initial.type, variable);
}

/// Without a `name`, the array is called by its number after the name that `memory` has.
Handle declare(Recorder& recorder, ir::Memory memory, std::string_view name) {
    ir::Builder& builder = recorder.builder();
    memory.name =
        name.empty() ? fmt::format("{}{}", memory.name, builder.kernel().memories.size()) : std::string(name);
    const Type element = memory.element;
    return recorder.handle(Handle::Kind::Array, element, builder.add_memory(std::move(memory)));
}

} // namespace

Handle read(const Handle& handle, unsigned lanes, Site site) {
    Recorder& recorder = Recorder::at(site);
    return recorder.handle(recorder.builder().splat(recorder.value(handle), lanes), handle.effects);
}

Handle apply_op(ir::Opcode code, Handles operands, Site site) {
    Recorder& recorder = Recorder::at(site);
    Effects effects;
    const ir::Value result = recorder.builder().apply(code, recorder.values(operands, effects));
    return recorder.handle(result, effects);
}

Handle apply_in_place(ir::Opcode code, Handles operands, Site site) {
    Recorder& recorder = Recorder::at(site);
    Effects effects;
    const ir::Value result = recorder.builder().apply_in_place(code, recorder.values(operands, effects));
    return recorder.handle(result, effects);
}

Handle convert(ir::Opcode code, const Handle& value, Type to, Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Builder& builder = recorder.builder();
    const ir::Value from = recorder.value(value);
    return recorder.handle(code == ir::Opcode::Cast ? builder.cast(from, to) : builder.reinterpret(from, to),
                           value.effects);
}

void statement(ir::Opcode code, Site site) {
    Recorder& recorder = Recorder::at(site);
    if (ir::info(code).signature == ir::Signature::Control) recorder.check_exit(code);
    recorder.builder().statement(code);
}

void record_print(std::string_view format, Handles operands, Site site) {
    Recorder& recorder = Recorder::at(site);
    Effects effects;
    recorder.builder().print(std::string(format), recorder.values(operands, effects));
}

void defer_error(std::string_view message, Site site) {
    Recorder::at(site).builder().defer_error(message);
}

void declare_cluster(Dim3 cubes, Site site) {
    Recorder& recorder = Recorder::at(site);
    Dim3& cluster = recorder.builder().kernel().cluster;
    if (cluster != Dim3{} && cluster != cubes) recorder.fail("the kernel already has another cluster size");
    cluster = cubes;
}

Handle declare_variable(const Handle& initial, Site site) {
    Recorder& recorder = Recorder::at(site);
    return declare(recorder, recorder.value(initial));
}

Handle declare_zero(Type type, Site site) {
    Recorder& recorder = Recorder::at(site);
    return declare(recorder, recorder.builder().zero(type));
}

void set_variable(const Handle& variable, const Handle& value, Site site) {
    Recorder& recorder = Recorder::at(site);
    const u32 target = recorder.variable(variable);
    recorder.builder().set(target, recorder.value(value));
}

Handle declare_shared(Type element, u64 length, u32 alignment, std::string_view name, Site site) {
    return declare(Recorder::at(site),
                   {.name = "shared",
                    .space = ir::Space::Shared,
                    .element = element,
                    .length = length,
                    .alignment = alignment},
                   name);
}

void free_shared(const Handle& array, Site site) {
    Recorder& recorder = Recorder::at(site);
    recorder.builder().append({.code = ir::Opcode::Free, .target = recorder.array(array)});
}

Handle declare_local(Type element, u64 length, std::string_view name, Site site) {
    return declare(Recorder::at(site), {"local", ir::Space::Local, element, length}, name);
}

Handle declare_constants(Type element, std::span<const std::byte> data, std::string_view name, Site site) {
    Recorder& recorder = Recorder::at(site);
    if (data.size() % element.bytes() != 0)
        recorder.fail(fmt::format("{} scalars do not fill whole lines of {}",
                                  data.size() / size_of(element.scalar), to_string(element)));
    return declare(recorder,
                   {"table",
                    ir::Space::Constant,
                    element,
                    data.size() / element.bytes(),
                    false,
                    {data.begin(), data.end()}},
                   name);
}

Handle length(const Handle& array, Scalar as, Site site) {
    Recorder& recorder = Recorder::at(site);
    const ir::Value count = recorder.builder().length(recorder.array(array), array.type);
    return recorder.handle(recorder.address_as(count, as, "len<u64>(array)"));
}

Place locate(const Handle& owner, const Handle& index, Site site) {
    if (owner.kind == Handle::Kind::Variable) {
        const Handle lane = read(index, 1, site);
        return {owner, lane, apply_op(ir::Opcode::Extract, {owner, lane}, site)};
    }
    Recorder& recorder = Recorder::at(site);
    const u32 memory = recorder.array(owner);
    Handle typed = index;
    if (index.kind == Handle::Kind::Number) typed.type = recorder.address();
    const ir::Value position = recorder.value(typed);
    return {owner, recorder.handle(position, index.effects),
            recorder.handle(recorder.builder().load(memory, position, owner.type),
                            {index.effects.reads | effect_bit(memory), index.effects.writes})};
}

void store(const Place& place, const Handle& value, Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Builder& builder = recorder.builder();
    const ir::Value stored = recorder.value(value);
    const ir::Value index = recorder.value(place.index);
    if (place.owner.kind == Handle::Kind::Variable) {
        const u32 variable = recorder.variable(place.owner);
        builder.set(variable, builder.apply(ir::Opcode::Insert, {builder.get(variable), index, stored}));
    } else {
        builder.store(recorder.array(place.owner), index, stored, place.owner.type);
    }
}

Handle access_unchecked(const Place& place, const Handle* value, Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Builder& builder = recorder.builder();
    if (place.owner.kind != Handle::Kind::Array)
        recorder.fail("only an element of an array can be unchecked");
    Handle result;
    if (value)
        store(place, *value, site);
    else
        result = locate(place.owner, place.index, site).value;
    builder.region().ops.back().unchecked = true;
    return result;
}

Handle atomic(ir::Opcode code, const Place& place, Handles operands, Site site) {
    Recorder& recorder = Recorder::at(site);
    const u32 memory = recorder.array(place.owner);
    Effects effects = place.index.effects;
    ir::Values values = recorder.values(operands, effects);
    values.insert(values.begin(), recorder.value(place.index));
    (code == ir::Opcode::AtomicLoad ? effects.reads : effects.writes) |= effect_bit(memory);
    const ir::Values old = recorder.builder().atomic(code, memory, std::move(values), place.owner.type);
    return old.empty() ? Handle{} : recorder.handle(old.front(), effects);
}

} // namespace cuberef::dsl
