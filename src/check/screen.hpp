#pragma once

#include "check/cell_map.hpp"
#include "interp/observer.hpp"

namespace cuberef::check {

/// The quick search for races. It keeps one word for each cell, and marks the pages where two units conflict
/// between two cube barriers, or two cubes at any time. It misses nothing, but knows neither lines nor finer
/// ordering, so the `Ledger` has the last word on those pages.
class Screen {
public:
    Screen(const Subject& subject, const CellMap& map);

    /// In ascending order.
    std::vector<u64> suspect_pages() const;
    bool suspects_cubes() const { return cubes_conflict_ || exhausted_; }

    struct Page {
        /// Held while a thread changes the cells of a buffer's page.
        std::atomic_flag busy;
        std::atomic<bool> suspect{false};
    };

    /// Between two barriers, each unit of a cube has a number of its own, and one more stands for several
    /// units. Numbers rise, so nothing needs clearing for the next barrier or cube.
    struct Numbers {
        u32 cube = 0;
        u32 current = 0;
        u32 end = 0;
        bool used = false;
    };

    /// What one thread needs.
    class Hand {
    public:
        explicit Hand(Screen& screen);

        void begin_cube();
        void pass_barrier(ir::Opcode barrier);
        void access(const interp::ProbeEvent& event, ir::Opcode code);

    private:
        void advance(Numbers& numbers);

        Screen& screen_;
        std::vector<u32> shared_cells_;
        Numbers shared_;
        Numbers buffers_;
    };

private:
    struct Free {
        void operator()(u32* cells) const { std::free(cells); }
    };

    const Subject& subject_;
    const CellMap& map_;
    std::unique_ptr<u32, Free> buffer_cells_;
    std::vector<Page> pages_;
    std::atomic<u32> hands_{0};
    std::atomic<bool> cubes_conflict_{false};
    /// A thread has run out of numbers, so every page of the buffers is suspect.
    std::atomic<bool> exhausted_{false};
};

} // namespace cuberef::check
