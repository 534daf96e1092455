#include "interp/interp.hpp"

#include "interp/batching.hpp"
#include "interp/observer.hpp"
#include "interp/translate.hpp"

#include <algorithm>

namespace cuberef::interp {
namespace {

class Interpreter final : public engine::Executable {
public:
    explicit Interpreter(const passes::Lowered& lowered)
        : single_(translate(lowered)), units_(lowered.specialisation.units()),
          plane_(lowered.specialisation.plane) {
        if (const auto batched = batch_cubes(lowered)) {
            batched_ = translate(*batched);
            batch_ = batched->specialisation.units() / units_;
        }
    }

    std::size_t scratch_bytes() const override {
        return std::max(single_.register_bytes + single_.shared_bytes, batched_.register_bytes);
    }

    u32 run(const engine::Frame& frame, std::byte* scratch, u64 first, u64 last) const override {
        // Along a shorter row, batches would cost more to set up than they save.
        constexpr u32 shortest_row = 8;
        const bool batches = batch_ > 1 && frame.cubes.x >= shortest_row;
        u32 outcome = engine::finished;
        while (first < last && outcome == engine::finished) {
            const u64 in_row = std::min(last - first, frame.cubes.x - first % frame.cubes.x);
            const u32 batch = batches ? std::min<u64>(batch_, in_row) : 1;
            const u64 count = batches ? in_row / batch : last - first;
            outcome = execute(frame, scratch, first, count, batch);
            first += count * batch;
        }
        return outcome;
    }

private:
    /// Runs `count` batches of `batch` cubes.
    u32 execute(const engine::Frame& frame, std::byte* scratch, u64 first, u64 count, u32 batch) const {
        const Program& program = batch > 1 ? batched_ : single_;
        const u64 row = first / frame.cubes.x;
        Machine& machine = *new (scratch) Machine{
            .frame = &frame,
            .constants = program.constants.data(),
            .shared = scratch + program.register_bytes,
            .cube = {static_cast<u32>(first % frame.cubes.x), static_cast<u32>(row % frame.cubes.y),
                     static_cast<u32>(row / frame.cubes.y)},
            .cubes_left = count,
            .batch = batch,
            .units = units_ * batch,
            .words = (units_ * batch + word_units - 1) / word_units,
            .plane = plane_,
            .outcome = engine::finished,
            .observer = frame.observers != nullptr ? &frame.observers->borrow() : nullptr,
        };
        for (Next at = program.code.data(); at != nullptr;)
            at = at->run(*at, machine);
        if (machine.observer != nullptr) frame.observers->give_back(*machine.observer);
        return machine.outcome;
    }

    Program single_;
    /// Has no code unless `batch_` is above 1.
    Program batched_;
    u32 batch_ = 1;
    u32 units_;
    u32 plane_;
};

} // namespace

std::unique_ptr<engine::Executable> compile(const passes::Lowered& lowered) {
    return std::make_unique<Interpreter>(lowered);
}

} // namespace cuberef::interp
