#include "check/screen.hpp"

#include "check/screen_cells.hpp"

#include <fmt/core.h>

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace cuberef::check {
namespace {

/// The system gives zeros only as they are touched, so a launch pays for what it reaches.
u32* zeroed_cells(u64 count) {
    constexpr std::uintptr_t huge_page = std::uintptr_t{2} << 20;
    auto* cells = static_cast<u32*>(std::calloc(count + 1, sizeof(u32)));
    if (cells == nullptr)
        throw LaunchError(
            fmt::format("error: out of memory for the checker's {} bytes", count * sizeof(u32)));
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(cells) % huge_page;
    if (count * sizeof(u32) >= skipped + huge_page)
        madvise(reinterpret_cast<std::byte*>(cells) + skipped, count * sizeof(u32) - skipped, MADV_HUGEPAGE);
    return cells;
}

} // namespace

Screen::Screen(const Subject& subject, const CellMap& map)
    : subject_(subject), map_(map), buffer_cells_(zeroed_cells(map.buffer_pages() * page_cells)),
      pages_(map.pages()) {}

std::vector<u64> Screen::suspect_pages() const {
    std::vector<u64> suspects;
    for (u64 page = 0; page < pages_.size(); ++page)
        if (pages_[page].suspect || (exhausted_ && page < map_.buffer_pages())) suspects.push_back(page);
    return suspects;
}

Screen::Hand::Hand(Screen& screen)
    : screen_(screen), shared_cells_((screen.map_.pages() - screen.map_.buffer_pages()) * page_cells),
      shared_{.current = 1, .end = cell::numbers} {
    const u32 threads = screen.subject_.options.threads;
    const u32 share = cell::numbers / threads;
    const u32 ordinal = screen.hands_++;
    if (ordinal >= threads) screen.exhausted_ = true;
    buffers_ = {.current = 1 + ordinal * share, .end = (ordinal + 1) * share};
}

void Screen::Hand::advance(Numbers& numbers) {
    const u32 needed = screen_.subject_.units() + 1;
    if (!std::exchange(numbers.used, false)) return;
    numbers.current += needed;
    if (numbers.current + needed <= numbers.end) return;
    if (&numbers == &buffers_) {
        screen_.exhausted_ = true;
    } else {
        std::ranges::fill(shared_cells_, 0);
        numbers.current = 1;
    }
}

void Screen::Hand::begin_cube() {
    advance(shared_);
    advance(buffers_);
    buffers_.cube = buffers_.current;
}

void Screen::Hand::pass_barrier(ir::Opcode barrier) {
    // A copy can outlast a barrier.
    for (const bool shared : {true, false})
        if (screen_.subject_.orders(barrier, shared) && !screen_.map_.has_copies(shared))
            advance(shared ? shared_ : buffers_);
}

void Screen::Hand::access(const interp::ProbeEvent& event, ir::Opcode code) {
    const Subject& subject = screen_.subject_;
    const int kind = ir::is_load(code) ? cell::read : ir::is_atomic(code) ? cell::atomic : cell::exclusive;
    ScreenedAccess access{screen_.pages_.data(),
                          screen_.buffer_cells_.get(),
                          screen_.map_[event.probe],
                          buffers_,
                          subject.units(),
                          kind,
                          subject.options.threads > 1};
    if (access.reach.shared) {
        access.pages += screen_.map_.buffer_pages();
        access.reach.first_cell -= screen_.map_.buffer_pages() * page_cells;
        access.cells = shared_cells_.data();
        access.numbers = shared_;
        access.locks = false;
    } else if (screen_.exhausted_.load(std::memory_order_relaxed)) {
        return;
    }
    (access.reach.shared ? shared_ : buffers_).used = true;
    if (screen_cells(access, event) && !screen_.cubes_conflict_) screen_.cubes_conflict_ = true;
}

} // namespace cuberef::check
