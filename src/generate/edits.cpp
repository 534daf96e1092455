#include "generate/edits.hpp"

#include "generate/contents.hpp"
#include "ir/matrix.hpp"

#include <algorithm>

namespace cuberef::generate {
namespace {

using namespace ir;

void collect_places(Region& region, std::vector<Place>& places) {
    for (std::size_t i = 0; i < region.ops.size(); ++i) {
        places.push_back({&region, i});
        for (Region& inner : region.ops[i].regions)
            collect_places(inner, places);
    }
}

void splice(Place place, std::vector<Op> ops) {
    place.region->ops.insert(place.region->ops.begin() + place.index, std::move_iterator(ops.begin()),
                             std::move_iterator(ops.end()));
}

Op take(Place place) {
    Op op = std::move(place.op());
    place.region->ops.erase(place.region->ops.begin() + place.index);
    return op;
}

void for_each_value(ir::Kernel& kernel, const std::function<void(Value&)>& visit) {
    walk(kernel.body, [&](Op& op) {
        std::ranges::for_each(op.operands, visit);
        std::ranges::for_each(op.results, visit);
        for (Region& region : op.regions) {
            std::ranges::for_each(region.arguments, visit);
            std::ranges::for_each(region.yields, visit);
        }
    });
}

bool is_exit(const Op& op) {
    return op.code == Opcode::Break || op.code == Opcode::Continue || op.code == Opcode::Return;
}

/// Drops the `break` and `continue` of a loop that is gone.
void drop_loop_exits(Region& region) {
    std::erase_if(region.ops, [](const Op& op) { return is_exit(op) && op.code != Opcode::Return; });
    for (Op& op : region.ops)
        if (op.code != Opcode::Loop && op.code != Opcode::For)
            std::ranges::for_each(op.regions, drop_loop_exits);
}

/// One round of dropping what nothing reads. Gives whether anything went.
bool drop_unread(Region& region, const std::vector<u32>& uses, const std::vector<bool>& is_read) {
    const std::size_t before = region.ops.size();
    if (const auto exit = std::ranges::find_if(region.ops, is_exit); exit != region.ops.end())
        region.ops.erase(exit + 1, region.ops.end());
    std::erase_if(region.ops, [&](const Op& op) {
        if (op.code == Opcode::Declare || op.code == Opcode::Set) return !is_read[op.target];
        if (std::ranges::any_of(op.results, [&](Value result) { return uses[result.id()] > 0; }))
            return false;
        const auto is_empty = [](const Region& inner) { return inner.ops.empty(); };
        return !is_statement(op) || (!op.regions.empty() && std::ranges::all_of(op.regions, is_empty));
    });
    bool dropped = region.ops.size() < before;
    for (Op& op : region.ops)
        for (Region& inner : op.regions)
            dropped |= drop_unread(inner, uses, is_read);
    return dropped;
}

} // namespace

std::vector<Place> places_in(ir::Kernel& kernel) {
    std::vector<Place> places;
    collect_places(kernel.body, places);
    return places;
}

void insert_before(ir::Kernel& kernel, Place place, const std::function<void(Builder&)>& build) {
    const u32 numbered = kernel.value_count;
    Builder builder(kernel);
    kernel.value_count = numbered;
    build(builder);
    splice(place, builder.close().ops);
}

void substitute(ir::Kernel& kernel, Value old, Value replacement) {
    for_each_value(kernel, [&](Value& value) {
        if (value == old) value = replacement;
    });
}

void replace_value(ir::Kernel& kernel, Place place, const std::function<Value(Builder&)>& build) {
    const Value old = take(place).result();
    Value replacement;
    insert_before(kernel, place, [&](Builder& builder) { replacement = build(builder); });
    substitute(kernel, old, replacement);
}

void erase(ir::Kernel& kernel, Place place) {
    if (place.op().results.empty()) return void(take(place));
    const Type type = place.op().result().type;
    replace_value(kernel, place, [&](Builder& builder) { return builder.zero(type); });
}

void unwrap(ir::Kernel& kernel, Place place, std::size_t region) {
    Op op = take(place);
    Region& kept = op.regions[region];
    if (op.code == Opcode::Loop || op.code == Opcode::For) drop_loop_exits(kept);
    splice(place, std::move(kept.ops));
    for (std::size_t i = 0; i < kept.arguments.size(); ++i)
        substitute(kernel, kept.arguments[i], op.operands[i]);
    for (std::size_t i = 0; i < op.results.size(); ++i)
        substitute(kernel, op.results[i], kept.yields[i]);
}

void retype(ir::Kernel& kernel, const std::function<Type(Type)>& change) {
    for_each_value(kernel, [&](Value& value) {
        value.type = change(value.type);
        if (value.is_constant) value = constant(value.scalar(), value.bits());
    });
    walk(kernel.body, [&](Op& op) { op.type = change(op.type); });
    for (Variable& variable : kernel.variables)
        variable.type = change(variable.type);
    for (Memory& memory : kernel.memories)
        memory.element = change(memory.element);
}

u32 add_buffer(Sample& sample, Type element, RawBuffer contents, bool writable) {
    sample.inputs.resize(sample.kernel.memories.size());
    sample.inputs.push_back(std::move(contents));
    sample.kernel.memories.push_back({.element = element, .writable = writable});
    return static_cast<u32>(sample.inputs.size() - 1);
}

void record(Sample& sample, Place place) {
    const Value value = place.op().result();
    const std::size_t count = std::size_t{sample.geometry.units()} * value.type.lanes;
    const u32 output = add_buffer(sample, value.type, zeros(value.scalar(), count), true);
    insert_before(sample.kernel, {place.region, place.index + 1}, [&](Builder& builder) {
        builder.store(output, builder.builtin(Builtin::AbsolutePos), value);
    });
}

bool is_statement(const Op& op) {
    return op.results.empty() || is_atomic(op.code) || info(op.code).signature == Signature::Async;
}

void sweep(Sample& sample) {
    ir::Kernel& kernel = sample.kernel;
    std::vector<bool> is_read;
    do {
        is_read.assign(kernel.variables.size(), false);
        walk(kernel.body, [&](const Op& op) {
            if (op.code == Opcode::Get) is_read[op.target] = true;
        });
    } while (drop_unread(kernel.body, use_counts(kernel), is_read));
    tidy_memories(sample);
}

} // namespace cuberef::generate
