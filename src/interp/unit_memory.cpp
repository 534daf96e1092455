// Loads and stores that go one unit at a time.

#include "interp/elements.hpp"
#include "interp/handlers.hpp"

namespace cuberef::interp {
namespace {

template <class Element>
using Held = std::make_unsigned_t<LaneOf<Element>>;

template <class Element>
Held<Element> load_lane(View view, u64 index, std::size_t lanes, std::size_t lane) {
    if (index >= view.count) return 0;
    return static_cast<Held<Element>>(read<Element>(view.data + (index * lanes + lane) * sizeof(Element)));
}

/// Takes the low bytes of `held`.
template <class Element>
void store_lane(View view, u64 index, std::size_t lanes, std::size_t lane, const std::byte* held) {
    if (index < view.count) write(view.data + (index * lanes + lane) * sizeof(Element), read<Element>(held));
}

template <class Element>
Next load_uniform(const Instruction& op, Machine& machine) {
    const View view = machine.as<View>(op.a);
    const u64 index = machine.scalar(op.b);
    const Access& access = *op.access;
    for (std::size_t lane = 0, lanes = access.type.lanes; lane < lanes; ++lane)
        machine.scalar(access.values[lane]) = load_lane<Element>(view, index, lanes, lane);
    return op.next();
}

template <class Element>
Next store_uniform(const Instruction& op, Machine& machine) {
    const View view = machine.as<View>(op.a);
    const u64 index = machine.scalar(op.b);
    const u32 winner = machine.mask(op.mask).highest_unit();
    const Access& access = *op.access;
    for (std::size_t lane = 0, lanes = access.type.lanes; lane < lanes; ++lane)
        store_lane<Element>(view, index, lanes, lane, machine.lane(access.values[lane], winner));
    return op.next();
}

template <class Element, bool Stores>
void move_scattered(const Access& access, Machine& machine, View view, const u64* indices, u32 active,
                    u32 group) {
    for (std::size_t lane = 0, lanes = access.type.lanes; lane < lanes; ++lane) {
        std::byte* values = machine.group(access.values[lane], group);
        for (u32 rest = active; rest != 0; rest &= rest - 1) {
            const std::size_t unit = std::countr_zero(rest);
            std::byte* held = values + unit * sizeof(Held<Element>);
            if constexpr (Stores)
                store_lane<Element>(view, indices[unit], lanes, lane, held);
            else
                write(held, load_lane<Element>(view, indices[unit], lanes, lane));
        }
    }
}

} // namespace

Handler uniform_access(const Access& access) {
    return with_element(access.type.scalar, [&]<class Element>(Element) -> Handler {
        return ir::is_store(access.code) ? store_uniform<std::make_unsigned_t<Element>>
                                         : load_uniform<Element>;
    });
}

Access::UnitMove scattered_move(const Access& access) {
    return with_element(access.type.scalar, [&]<class Element>(Element) -> Access::UnitMove {
        return ir::is_store(access.code) ? move_scattered<std::make_unsigned_t<Element>, true>
                                         : move_scattered<Element, false>;
    });
}

} // namespace cuberef::interp
