#pragma once

#include "check/sites.hpp"
#include "check/subject.hpp"

namespace cuberef::check {

inline constexpr u64 page_cells = 1024;

/// The cells that one access probe can touch.
struct Reach {
    u64 first_cell = 0;
    /// Cells to an element, and elements in the memory.
    u32 span = 1;
    u64 count = 0;
    bool shared = false;
    bool in_copy = false;
};

/// Numbers the memory in which a race is possible. A *cell* is the largest piece that no access divides, so
/// races are exact to the byte. Buffers that overlap share their cells.
class CellMap {
public:
    CellMap(const Subject& subject, const Sites& sites);

    /// Only for a probe whose role is `Access`.
    const Reach& operator[](u32 probe) const { return reaches_[probe]; }
    /// Those of buffers come first, and those of shared arrays after them.
    u64 buffer_pages() const { return buffer_pages_; }
    u64 pages() const { return pages_; }
    /// Whether an asynchronous copy can race in shared arrays, or else in buffers.
    bool has_copies(bool shared) const { return has_copies_[shared ? 1 : 0]; }

private:
    std::vector<Reach> reaches_;
    u64 buffer_pages_ = 0;
    u64 pages_ = 0;
    std::array<bool, 2> has_copies_{};
};

} // namespace cuberef::check
