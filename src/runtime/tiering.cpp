#include "runtime/tiering.hpp"

#include "jit/jit.hpp"

#include <algorithm>

namespace cuberef::runtime {
namespace {

/// A cube timed by itself pays for cold caches, so a forecast waits for this much evidence.
constexpr double settled_seconds = 200e-6;
/// What code from the disk cache takes to load.
constexpr double load_seconds = 1.5e-3;

} // namespace

bool Tiering::should_compile(double remaining) const {
    if (variant_.is_ready(Engine::Jit) || history_.least_seconds_per_cube > history_.compile_seconds)
        return true;
    const double spent = history_.interpreted_seconds;
    const double forecast = spent + history_.seconds_per_cube * remaining;
    if (spent < settled_seconds || forecast < load_seconds) return false;
    if (!history_.looked_in_cache.exchange(true) && jit::is_cached(variant_.lowered(), options_))
        history_.compile_seconds = load_seconds;
    return forecast > history_.compile_seconds;
}

u64 Tiering::next_wave(u64 remaining) const {
    if (history_.seconds_per_cube == 0) return 1;
    const double budget =
        history_.interpreted_seconds < settled_seconds ? settled_seconds : history_.compile_seconds / 4;
    return static_cast<u64>(
        std::clamp(budget / history_.seconds_per_cube, 1.0, static_cast<double>(remaining)));
}

void Tiering::record(u64 cubes, Seconds elapsed) {
    history_.interpreted_seconds += elapsed.count();
    history_.seconds_per_cube = std::max(elapsed.count(), 1e-9) / static_cast<double>(cubes);
}

} // namespace cuberef::runtime
