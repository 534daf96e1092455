#include "interp/interp.hpp"

#include "interp/translate.hpp"

namespace cuberef::interp {
namespace {

class Interpreter final : public engine::Executable {
public:
    explicit Interpreter(const passes::Lowered& lowered)
        : program_(translate(lowered)), units_(lowered.specialisation.units()),
          plane_(lowered.specialisation.plane) {}

    std::size_t scratch_bytes() const override { return program_.register_bytes + program_.shared_bytes; }

    u32 run(const engine::Frame& frame, std::byte* scratch, u64 first, u64 last) const override {
        if (first >= last) return engine::finished;
        const u64 row = first / frame.cubes.x;
        Machine& machine = *new (scratch) Machine{
            .frame = &frame,
            .constants = program_.constants.data(),
            .shared = scratch + program_.register_bytes,
            .cube = {static_cast<u32>(first % frame.cubes.x), static_cast<u32>(row % frame.cubes.y),
                     static_cast<u32>(row / frame.cubes.y)},
            .cubes_left = last - first,
            .units = units_,
            .words = (units_ + word_units - 1) / word_units,
            .plane = plane_,
            .outcome = engine::finished,
        };
        for (Next at = program_.code.data(); at != nullptr;)
            at = at->run(*at, machine);
        return machine.outcome;
    }

private:
    Program program_;
    u32 units_;
    u32 plane_;
};

} // namespace

std::unique_ptr<engine::Executable> compile(const passes::Lowered& lowered) {
    return std::make_unique<Interpreter>(lowered);
}

} // namespace cuberef::interp
