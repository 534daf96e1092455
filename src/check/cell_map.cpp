#include "check/cell_map.hpp"

#include <algorithm>
#include <numeric>

namespace cuberef::check {
namespace {

/// A memory that some probe accesses.
struct Extent {
    u32 memory;
    bool shared;
    /// An address. Each shared array is given one of its own.
    u64 begin;
    u64 end;
};

} // namespace

CellMap::CellMap(const Subject& subject, const Sites& sites) : reaches_(sites.probes.size()) {
    std::vector<u64> granules(subject.kernel.memories.size());
    for (const Site& site : sites.probes)
        if (site.role == Role::Access)
            granules[site.memory] = std::gcd(granules[site.memory], site.type.bytes());

    std::vector<Extent> extents;
    for (u32 memory = 0; memory < granules.size(); ++memory) {
        if (granules[memory] == 0) continue;
        const bool shared = memory >= sites.parameters;
        const u64 begin =
            shared ? u64{memory} << 32 : reinterpret_cast<std::uintptr_t>(subject.bindings[memory].data);
        extents.push_back({memory, shared, begin, begin + subject.bytes_of(memory)});
    }
    std::ranges::sort(extents, {},
                      [](const Extent& extent) { return std::pair(extent.shared, extent.begin); });

    std::vector<Reach> places(granules.size());
    for (auto first = extents.begin(); first != extents.end();) {
        u64 end = first->end;
        u64 granule = granules[first->memory];
        auto last = first + 1;
        for (; last != extents.end() && last->shared == first->shared && last->begin < end; ++last) {
            end = std::max(end, last->end);
            granule = std::gcd(std::gcd(granule, granules[last->memory]), last->begin - first->begin);
        }
        for (const Extent& extent : std::span(first, last)) {
            places[extent.memory] = {.first_cell =
                                         pages_ * page_cells + (extent.begin - first->begin) / granule,
                                     .shared = extent.shared};
            granules[extent.memory] = granule;
        }
        pages_ += ((end - first->begin) / granule + page_cells - 1) / page_cells;
        if (!first->shared) buffer_pages_ = pages_;
        first = last;
    }

    for (std::size_t probe = 0; probe < reaches_.size(); ++probe) {
        const Site& site = sites.probes[probe];
        if (site.role != Role::Access) continue;
        reaches_[probe] = places[site.memory];
        reaches_[probe].span = site.type.bytes() / granules[site.memory];
        reaches_[probe].count = subject.bytes_of(site.memory) / site.type.bytes();
        reaches_[probe].in_copy = site.in_copy;
        has_copies_[reaches_[probe].shared ? 1 : 0] |= site.in_copy;
    }
}

} // namespace cuberef::check
