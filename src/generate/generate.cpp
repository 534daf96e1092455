#include "generate/contents.hpp"
#include "generate/generator.hpp"

#include <algorithm>

namespace cuberef::generate {

using enum Scalar;
using ir::Space;

Sample generate(const Choices& choose, const Scope& scope) {
    return Generator(choose, scope).run();
}

Generator::Generator(const Choices& choose, const Scope& scope)
    : choose_(choose), scope_(scope), sample_{{.name = "generated"}, Geometry::choose(choose, scope), {}} {}

Sample Generator::run() {
    // Few geometries suit matrices by chance.
    const bool has_matrices = choose_.one_in(24);
    if (has_matrices) choose_whole_planes();
    if (choose_.one_in(6) && scope_.has(U64)) sample_.kernel.address = U64;
    if (choose_.one_in(8) && geometry_.cube_count() <= std::min(scope_.profile.cubes_per_cluster, 8U))
        sample_.kernel.cluster = {geometry_.cubes.x, choose_.one_in(2) ? geometry_.cubes.y : 1};
    choose_types();
    // Most faults show in a statement or two, and a backend's compiler is what a campaign waits for.
    const u32 most_statements = choose_.one_in(48) ? 20 : choose_.one_in(4) ? 5 : 2;
    budget_ = static_cast<int>(choose_.between(1, most_statements));
    block(budget_, [&] {
        if (has_matrices) matrices();
    });
    if (std::ranges::none_of(sample_.kernel.memories, [](const ir::Memory& memory) {
            return memory.is_parameter() && memory.writable;
        }))
        observe(any_value(any_type(), Flavour::Varying));
    build_.finish();
    tidy_memories(sample_);
    return std::move(sample_);
}

void Generator::choose_types() {
    scalars_ = {U32};
    for (u32 count = choose_.between(1, 3); count > 0; --count) {
        const Scalar type =
            choose_.one_in(2) ? rare_scalar(family::any) : choose_.among({F32, F32, I32, U64});
        if (!scope_.has(type) || !scope_.has(component_of(type))) continue;
        scalars_.push_back(type);
        if (is_complex(type)) scalars_.push_back(component_of(type));
    }
    lanes_ = choose_.one_in(32) ? choose_.among({5, 8, 16}) : choose_.among({1, 1, 1, 1, 2, 2, 3, 4});
}

/// Any of the scope's types. Where it has none of those families, u32.
Scalar Generator::rare_scalar(unsigned families) const {
    std::vector<Scalar> fitting;
    for (std::size_t i = 0; i < scalar_table.size(); ++i) {
        const auto type = static_cast<Scalar>(i);
        if (!is_in(type, families) || !scope_.has(type) || !scope_.has(component_of(type))) continue;
        // Those with arithmetic have more to go wrong.
        fitting.insert(fitting.end(),
                       is_in(type, family::real | family::complex) && !is_f32_alias(type) ? 2 : 1, type);
    }
    return fitting.empty() ? U32 : choose_.among(fitting);
}

Scalar Generator::any_scalar(unsigned families) const {
    const Scalar type = choose_.among(scalars_);
    return is_in(type, families) ? type : U32;
}

Type Generator::any_type(unsigned families) const {
    return {any_scalar(families), choose_.one_in(3) ? lanes_ : 1};
}

Flavour Generator::any_flavour() const {
    using enum Flavour;
    return choose_.among({Varying, Varying, Varying, Affine, Uniform});
}

/// Around the number of units, so that the last gang is often cut.
u32 Generator::buffer_length() const {
    const u32 units = geometry_.units();
    if (choose_.one_in(8)) return choose_.below(units + 1);
    return choose_.among({units, units, units - 1, units + 1, units + 70});
}

Array Generator::add_parameter(Space space, Type type, RawBuffer contents, bool writable) {
    const u32 memory = build_.add_memory({.space = space, .element = type, .writable = writable});
    const auto length = static_cast<u32>(contents.size() / type.lanes);
    sample_.inputs.resize(memory);
    sample_.inputs.push_back(std::move(contents));
    return {memory, type, length};
}

Array Generator::add_input(Type type, RawBuffer contents) {
    return add_parameter(Space::Global, type, std::move(contents), false);
}

Array Generator::add_output(Type type, u32 length) {
    const std::size_t count = std::size_t{length} * type.lanes;
    RawBuffer contents =
        choose_.one_in(2) ? any_contents(choose_, type.scalar, count) : zeros(type.scalar, count);
    return add_parameter(Space::Global, type, std::move(contents), true);
}

Array Generator::add_array(Space space, Type type, u32 length) {
    return {build_.add_memory({.space = space, .element = type, .length = length}), type, length};
}

Array Generator::add_constants(Type type) {
    const Array array = add_array(Space::Constant, type, choose_.between(1, 9));
    const RawBuffer contents = any_contents(choose_, type.scalar, array.length * type.lanes);
    sample_.kernel.memories[array.memory].data.assign(contents.bytes().begin(), contents.bytes().end());
    return array;
}

/// Now and then declares a new array with smaller elements, so that its accesses become views.
Array Generator::viewed(Array array) {
    if (!choose_.one_in(12) || array.type.scalar == Bool) return array;
    const Scalar declared = unsigned_of_size(std::min(size_of(array.type.scalar), 1U << choose_.below(4)));
    if (!scope_.has(declared)) return array;
    ir::Memory& memory = sample_.kernel.memories[array.memory];
    memory.length = memory.bytes() / size_of(declared);
    memory.element = declared;
    if (memory.is_parameter())
        sample_.inputs[array.memory] = buffer_of(declared, sample_.inputs[array.memory].bytes());
    return array;
}

bool Generator::has_room_for(Type type, u32 length) const {
    constexpr u64 alignment = 128;
    u64 bytes = u64{length} * type.bytes();
    for (const ir::Memory& memory : sample_.kernel.memories)
        if (memory.space == Space::Shared) bytes += memory.bytes() + alignment;
    return bytes <= std::min<u64>(scope_.profile.shared_bytes, 32768);
}

/// A value that the kernel learns only when it is launched.
Term Generator::argument(Scalar type, u64 bits) {
    RawBuffer contents = buffer_of(type, 1, [&](std::size_t) { return bits; });
    return load(add_parameter(Space::Argument, type, std::move(contents), false), number(0));
}

Term Generator::load(const Array& array, Value index) {
    return term(build_.load(array.memory, index, array.type));
}

void Generator::store(const Array& array, Value index, Value value) {
    build_.store(array.memory, index, value, array.type);
}

} // namespace cuberef::generate
