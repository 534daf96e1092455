#include "interp/handlers.hpp"

namespace cuberef::interp {
namespace {

using ir::Opcode;

/// What an atomic does to its cell. Integer addition is common enough to spare it a call.
enum class Update : u8 { Keep, Replace, ReplaceIfEqual, Add, Combine };

/// An atomic's registers, copied so that writes to memory do not make the compiler fetch them again.
template <class T, Update Kind>
class Atomic {
    /// Registers hold a narrow cell's values in 32 bits.
    using Held = std::common_type_t<T, u32>;

public:
    Atomic(const Instruction& op, Machine& machine)
        : view_(machine.as<View>(op.a)), narrow_index_(op.b.size == 4), low_indices_(machine, op.b),
          indices_(machine, op.b), results_(machine, op.result),
          first_(machine, Kind == Update::Keep ? op.b : op.access->values.front()),
          last_(machine, Kind == Update::Keep ? op.b : op.access->values.back()),
          combine_(op.access->combine) {}

    u64 index(std::size_t unit) const { return narrow_index_ ? low_indices_[unit] : indices_[unit]; }
    bool holds(u64 index) const { return index < view_.count; }
    std::byte* cell(u64 index) const { return view_.data + index * sizeof(T); }

    /// Gives `old` to the unit, and returns what the unit leaves in the cell.
    T apply(std::size_t unit, T old) const {
        write(results_.address(unit), Held{old});
        if constexpr (Kind == Update::Keep) return old;
        if constexpr (Kind == Update::Replace) return first_[unit];
        if constexpr (Kind == Update::Add) return old + first_[unit];
        if constexpr (Kind == Update::Combine) return static_cast<T>(combine_(old, first_[unit], 0));
        if constexpr (Kind == Update::ReplaceIfEqual) return old == first_[unit] ? last_[unit] : old;
    }

private:
    View view_;
    bool narrow_index_;
    Lanes<u32> low_indices_;
    Lanes<u64> indices_;
    Lanes<Held> results_;
    Lanes<Held> first_;
    Lanes<Held> last_;
    ir::ScalarFunction combine_;
};

template <class T, Update Kind>
Next update_exclusive(const Instruction& op, Machine& machine) {
    const Atomic<T, Kind> atomic(op, machine);
    machine.mask(op.mask).for_each_unit([&](u32 unit) {
        const u64 index = atomic.index(unit);
        if (!atomic.holds(index)) return void(atomic.apply(unit, 0));
        const T value = atomic.apply(unit, read<T>(atomic.cell(index)));
        if (Kind != Update::Keep) write(atomic.cell(index), value);
    });
    return op.next();
}

/// Neighbouring units that name one cell update it together, with one compare-and-swap.
template <class T, Update Kind>
Next update_contended(const Instruction& op, Machine& machine) {
    const Atomic<T, Kind> atomic(op, machine);
    std::array<u16, ir::limits::units_per_cube> units;
    u32 count = 0;
    machine.mask(op.mask).for_each_unit([&](u32 unit) { units[count++] = unit; });
    for (u32 first = 0, last = 1; first < count; first = last++) {
        const u64 index = atomic.index(units[first]);
        if (!atomic.holds(index)) {
            atomic.apply(units[first], 0);
            continue;
        }
        while (last < count && atomic.index(units[last]) == index)
            ++last;
        const std::atomic_ref<T> cell(*reinterpret_cast<T*>(atomic.cell(index)));
        T old = cell.load();
        T value = 0;
        do {
            value = old;
            for (u32 i = first; i < last; ++i)
                value = atomic.apply(units[i], value);
        } while (Kind != Update::Keep && !cell.compare_exchange_weak(old, value));
    }
    return op.next();
}

template <Update Kind>
Handler choose(const Access& access, bool exclusive) {
    switch (access.type.bytes()) {
    case 1: return exclusive ? update_exclusive<u8, Kind> : update_contended<u8, Kind>;
    case 2: return exclusive ? update_exclusive<u16, Kind> : update_contended<u16, Kind>;
    case 4: return exclusive ? update_exclusive<u32, Kind> : update_contended<u32, Kind>;
    default: return exclusive ? update_exclusive<u64, Kind> : update_contended<u64, Kind>;
    }
}

} // namespace

Handler atomic_access(const Access& access, bool exclusive) {
    if (access.code == Opcode::AtomicAdd && is_integer(access.type.scalar))
        return choose<Update::Add>(access, exclusive);
    if (access.combine != nullptr) return choose<Update::Combine>(access, exclusive);
    if (access.code == Opcode::AtomicLoad) return choose<Update::Keep>(access, exclusive);
    if (access.code == Opcode::AtomicCompareSwap) return choose<Update::ReplaceIfEqual>(access, exclusive);
    return choose<Update::Replace>(access, exclusive);
}

} // namespace cuberef::interp
