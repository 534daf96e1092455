#include "interp/handlers.hpp"

namespace cuberef::interp {
namespace {

using ir::Opcode;

/// What an atomic does to its cell. Integer addition is common enough to spare it a call.
enum class Update : u8 { Keep, Replace, ReplaceIfEqual, Add, Combine };

/// An atomic's registers, copied so that writes to memory do not make the compiler fetch them again.
template <class T, Update Kind>
class Atomic {
public:
    Atomic(const Instruction& op, Machine& machine)
        : machine_(&machine), view_(machine.as<View>(op.a)), index_(op.b), result_(op.result),
          combine_(op.access->combine) {
        if constexpr (Kind != Update::Keep) {
            first_ = op.access->values.front();
            last_ = op.access->values.back();
        }
    }

    /// Null for a stray index.
    std::byte* cell(u32 unit) const {
        const u64 index = machine_->get(index_, unit);
        return index < view_.count ? view_.data + index * sizeof(T) : nullptr;
    }

    /// Gives `old` to the unit, and returns what the unit leaves in the cell.
    T apply(u32 unit, T old) const {
        if (result_.slot != 0) write(machine_->lane(result_, unit), old);
        if constexpr (Kind == Update::Keep) return old;
        const T operand = read<T>(machine_->lane(first_, unit));
        if constexpr (Kind == Update::Replace) return operand;
        if constexpr (Kind == Update::Add) return old + operand;
        if constexpr (Kind == Update::Combine) return static_cast<T>(combine_(old, operand, 0));
        return old == operand ? read<T>(machine_->lane(last_, unit)) : old;
    }

private:
    Machine* machine_;
    View view_;
    Operand index_;
    Operand result_;
    Operand first_;
    Operand last_;
    ir::ScalarFunction combine_;
};

template <class T, Update Kind>
Next update_exclusive(const Instruction& op, Machine& machine) {
    const Atomic<T, Kind> atomic(op, machine);
    machine.mask(op.mask).for_each_unit([&](u32 unit) {
        std::byte* cell = atomic.cell(unit);
        const T value = atomic.apply(unit, cell != nullptr ? read<T>(cell) : 0);
        if (Kind != Update::Keep && cell != nullptr) write(cell, value);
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
        std::byte* address = atomic.cell(units[first]);
        if (address == nullptr) {
            atomic.apply(units[first], 0);
            continue;
        }
        while (last < count && atomic.cell(units[last]) == address)
            ++last;
        const std::atomic_ref<T> cell(*reinterpret_cast<T*>(address));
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
    if (access.type.bytes() == 4)
        return exclusive ? update_exclusive<u32, Kind> : update_contended<u32, Kind>;
    return exclusive ? update_exclusive<u64, Kind> : update_contended<u64, Kind>;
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
