#include "runtime/atomic_log.hpp"

#include "ir/float_environment.hpp"
#include "ir/scalar_meaning.hpp"

#include <algorithm>
#include <cstring>

namespace cuberef::runtime {
namespace {

template <class Bits>
void update(engine::Binding buffer, u64 index, ir::ScalarFunction combine, u64 operand) {
    if (index >= buffer.bytes / sizeof(Bits)) return;
    Bits cell = 0;
    std::memcpy(&cell, buffer.data + index * sizeof(Bits), sizeof(Bits));
    cell = static_cast<Bits>(combine(cell, operand, 0));
    std::memcpy(buffer.data + index * sizeof(Bits), &cell, sizeof(Bits));
}

} // namespace

// Rows that no cube reaches are never touched, so they take no memory.
AtomicLog::AtomicLog(const Layout& layout)
    : layout_(layout),
      entries_(std::make_unique_for_overwrite<Layout::Entry[]>(std::size_t{layout.rows} * Layout::ring)) {
    std::fill_n(entries_.get(), Layout::ring, Layout::Entry{});
}

engine::Binding AtomicLog::binding() const {
    return {reinterpret_cast<std::byte*>(entries_.get()),
            sizeof(Layout::Entry) * layout_.rows * Layout::ring};
}

void AtomicLog::commit(const engine::Binding* bindings, u64 first, u64 last) {
    std::array<ir::ScalarFunction, 1U << Layout::site_bits> combine{};
    std::ranges::transform(layout_.sites, combine.begin(), [](const Layout::Site& site) {
        return ir::scalar_function(as_arithmetic(atomic_arithmetic(site.code).value_or(ir::Opcode::Add)),
                                   site.type, site.type);
    });
    const ir::DefaultFloatEnvironment environment;
    for (u64 cube = first; cube < last; ++cube) {
        Layout::Entry* column = entries_.get() + cube % Layout::ring;
        for (u64 row = 1; row <= column->place; ++row) {
            const auto [place, operand] = column[row * Layout::ring];
            const std::size_t number = place % combine.size();
            const Layout::Site& site = layout_.sites[number];
            (size_of(site.type) == 4 ? update<u32> : update<u64>)(bindings[site.memory],
                                                                  place >> Layout::site_bits, combine[number],
                                                                  operand);
        }
        column->place = 0;
    }
}

} // namespace cuberef::runtime
