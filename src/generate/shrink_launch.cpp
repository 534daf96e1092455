#include "generate/contents.hpp"
#include "generate/shrinker.hpp"

#include <algorithm>

namespace cuberef::generate {
namespace {

/// Inputs that are longer are simplified in runs of this share of their elements, not one by one.
constexpr std::size_t most_runs = 16;

/// The extents that are one step simpler along one axis.
std::vector<Dim3> smaller_than(Dim3 extents) {
    const auto [x, y, z] = extents;
    return {1,
            static_cast<u32>(extents.volume()),
            {x, y},
            {x, 1, z},
            {1, y, z},
            {x, y, (z + 1) / 2},
            {x, (y + 1) / 2, z},
            {(x + 1) / 2, y, z},
            {x - x / 4, y, z},
            {std::max(x - 1, 1U), y, z}};
}

RawBuffer with_run(const RawBuffer& old, std::size_t first, std::size_t count, u64 bits) {
    const RawBuffer changed = buffer_of(old.element(), old.bytes());
    const RawBuffer run =
        buffer_of(old.element(), std::min(count, old.size() - first), [&](std::size_t) { return bits; });
    std::ranges::copy(run.bytes(), changed.bytes().begin() + first * size_of(old.element()));
    return changed;
}

} // namespace

/// Each buffer loses the elements of `skipped_units` at its start, so that a later unit takes the first one's
/// place.
bool Shrinker::attempt_geometry(Geometry geometry, u32 skipped_units) {
    return attempt([&](Sample& sample) {
        sample.geometry = geometry;
        for (std::size_t i = 0; i < sample.inputs.size(); ++i) {
            RawBuffer& input = sample.inputs[i];
            const std::size_t skipped =
                std::size_t{skipped_units} * sample.kernel.memories[i].element.bytes();
            if (skipped > 0 && skipped < input.bytes().size())
                input = buffer_of(input.element(), input.bytes().subspan(skipped));
        }
    });
}

void Shrinker::shrink_geometry() {
    const auto step = [&] {
        const auto [cubes, dim, plane] = best_.geometry;
        const u32 units = best_.geometry.units();
        if (std::ranges::contains(scope_.planes, 32) && attempt_geometry({cubes, dim, 32})) return true;
        if (attempt_geometry({1, units, plane}) ||
            attempt_geometry({best_.geometry.cube_count(), best_.geometry.cube_size(), plane}))
            return true;
        std::vector<Geometry> candidates;
        for (const Dim3 fewer : smaller_than(cubes))
            candidates.push_back({fewer, dim, plane});
        for (const Dim3 fewer : smaller_than(dim))
            candidates.push_back({cubes, fewer, plane});
        return std::ranges::any_of(candidates, [&](const Geometry& smaller) {
            return attempt_geometry(smaller) || attempt_geometry(smaller, units - smaller.units());
        });
    };
    while (step())
        continue;
}

/// So that a stray access stays only if the failure needs it.
void Shrinker::lengthen_memories() {
    if (!findings_ || !(*findings_)[static_cast<std::size_t>(FindingKind::OutOfBounds)]) return;
    const u64 elements = 4 * u64{best_.geometry.units()} + 256;
    const auto lengthen = [&](Sample& sample) {
        for (std::size_t i = 0; i < sample.kernel.memories.size(); ++i) {
            ir::Memory& memory = sample.kernel.memories[i];
            if (memory.space == ir::Space::Constant) {
                memory.length = std::max(memory.length, elements);
                memory.data.resize(memory.bytes());
            } else if (memory.space == ir::Space::Global) {
                const std::span<const std::byte> old = sample.inputs[i].bytes();
                std::vector<std::byte> bytes(old.begin(), old.end());
                bytes.resize(std::max<std::size_t>(old.size(), elements * memory.element.bytes()));
                sample.inputs[i] = buffer_of(memory.element.scalar, bytes);
            }
        }
    };
    attempt(lengthen, true);
}

void Shrinker::shrink_input(std::size_t input) {
    const ir::Memory parameter = best_.kernel.memories[input];
    const Scalar type = parameter.element.scalar;
    const auto now = [&] { return best_.inputs[input]; };
    const auto give = [&](const RawBuffer& contents) {
        return attempt([&](Sample& sample) { sample.inputs[input] = contents; });
    };
    const auto cut_to = [&](std::size_t elements) {
        const std::size_t bytes = elements * parameter.element.bytes();
        return parameter.space == ir::Space::Global && bytes > 0 && bytes < now().bytes().size() &&
               give(buffer_of(type, now().bytes().first(bytes)));
    };
    cut_to(best_.geometry.units());
    while (cut_to(now().size() / parameter.element.lanes / 2))
        continue;
    const std::size_t count = now().size();
    if (give(zeros(type, count)) || give(iota(type, count))) return;
    for (std::size_t run = (count + 1) / 2; run > 0 && run * most_runs >= count; run /= 2)
        for (std::size_t first = 0; first < count; first += run)
            if (!give(with_run(now(), first, run, 0)))
                give(with_run(now(), first, run, ir::number(component_of(type), 1).bits()));
}

void Shrinker::shrink_memories() {
    for (std::size_t i = 0; i < best_.kernel.memories.size(); ++i) {
        const ir::Space space = best_.kernel.memories[i].space;
        if (i < best_.inputs.size()) shrink_input(i);
        if (space != ir::Space::Shared && space != ir::Space::Local) continue;
        while (attempt([&](Sample& sample) {
            u64& length = sample.kernel.memories[i].length;
            length = std::min<u64>((length + 1) / 2, sample.geometry.cube_size());
        }))
            continue;
    }
}

} // namespace cuberef::generate
