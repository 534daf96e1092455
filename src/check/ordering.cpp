#include "check/ordering.hpp"

#include <algorithm>
#include <utility>

namespace cuberef::check {

void Ordering::begin_cube() {
    settled_.fill(++now_);
    if (std::exchange(has_clocks_, false)) std::ranges::fill(clocks_, nullptr);
}

void Ordering::pass_barrier(ir::Opcode barrier) {
    ++now_;
    for (const bool shared : {false, true})
        if (subject_.orders(barrier, shared)) settled_[shared ? 1 : 0] = now_;
}

void Ordering::pass_plane_barrier(const interp::Mask& active) {
    std::shared_ptr<Clock> joint;
    std::shared_ptr<const Clock> last_joined;
    u32 plane = ~0U;
    active.for_each_unit([&](u32 unit) {
        if (std::exchange(plane, unit / subject_.plane()) != unit / subject_.plane()) {
            joint = std::make_shared<Clock>(subject_.units());
            last_joined = nullptr;
        }
        if (const std::shared_ptr<const Clock>& own = clocks_[unit]; own && own != last_joined) {
            std::ranges::transform(*own, *joint, joint->begin(), std::ranges::max);
            last_joined = own;
        }
        (*joint)[unit] = now_;
        clocks_[unit] = joint;
    });
    has_clocks_ = true;
    ++now_;
}

} // namespace cuberef::check
