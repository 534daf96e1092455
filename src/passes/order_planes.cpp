#include "passes/order_planes.hpp"

#include "passes/cooperation.hpp"
#include "passes/resumable.hpp"

#include <algorithm>
#include <map>

namespace cuberef::passes {
namespace {

/// The worst that may have happened since the last barrier.
enum class History : u8 { Nothing, Atomic, AtomicThenSwitch, Misordered };

History switched(History history) {
    return history == History::Atomic ? History::AtomicThenSwitch : history;
}

class HistoryTracker {
public:
    explicit HistoryTracker(bool every_access) : is_ordered_(every_access ? is_access : is_atomic) {}

    /// Also raises `at_exits` to the history at each BreakIf.
    History after(const Region& region, History history, History& at_exits) {
        for (const Op& op : region.ops) {
            if (history == History::Misordered) break;
            if (is_barrier(op)) {
                history = History::Nothing;
            } else if (op.code == Opcode::BreakIf) {
                history = switched(history);
                at_exits = std::max(at_exits, history);
            } else if (holds_barrier(op)) {
                history = after(op, switched(history));
            } else if (contains(op, [&](const Op& inner) { return is_ordered_(inner.code); })) {
                history = history == History::AtomicThenSwitch ? History::Misordered : History::Atomic;
            }
        }
        return history;
    }

private:
    History after(const Op& control, History start) {
        if (const auto found = known_.find({&control, start}); found != known_.end()) return found->second;
        History worst = History::Nothing;
        for (const Region& region : control.regions) {
            const History end = switched(after(region, start, worst));
            if (control.code == Opcode::If || end == History::Misordered)
                worst = std::max(worst, end);
            else if (end > start)
                worst = std::max(worst, after(control, end));
        }
        return known_[{&control, start}] = worst;
    }

    bool (*is_ordered_)(Opcode);
    std::map<std::pair<const Op*, History>, History> known_;
};

/// Every unit that is still in the loop passes one barrier in each round.
class BarrierRounds final : public Resumable {
public:
    using Resumable::Resumable;

private:
    bool has_stop(const Op& op) override { return is_barrier(op); }
    void stop(const Op& /*op*/) override { pause(boolean(true), boolean(false)); }

    void end_round() override {
        builder().break_if(running());
        set_place(place() - stopped);
        builder().statement(Opcode::SyncCube);
    }
};

} // namespace

bool order_planes(Kernel& kernel, bool every_access) {
    History unused = History::Nothing;
    if (HistoryTracker(every_access).after(kernel.body, History::Nothing, unused) != History::Misordered)
        return false;
    BarrierRounds(kernel).run();
    return true;
}

} // namespace cuberef::passes
