#pragma once

#include <cuberef/dsl/variable.hpp>

namespace cuberef {
namespace dsl {

/// `Target` is deduced from a forwarding reference, so it is a reference if the element has a name.
template <class Target>
constexpr Misuse accept_atomic(ir::Opcode code) {
    using T = KernelTypeOf<Target>;
    using Plain = std::remove_cvref_t<Target>;
    constexpr bool read_only = std::is_same_v<Plain, Reference<T, ReadOnly>>;
    if (!read_only && !std::is_same_v<Plain, Reference<T, Shareable>>) return Misuse::AtomicTarget;
    if (read_only && code != ir::Opcode::AtomicLoad) return Misuse::AssignReadOnly;
    if (std::is_reference_v<Target>) return Misuse::NamedElement;
    return accept(ir::info(code).families, type_of<T>.scalar);
}

template <ir::Opcode Code, class Target>
auto call_atomic(const Target& element, [[maybe_unused]] Handles operands, [[maybe_unused]] Site site) {
    constexpr Misuse misuse = accept_atomic<Target>(Code);
    refuse<misuse, InOp<Code>, Target>();
    Handle old;
    if constexpr (misuse == Misuse::None) old = atomic(Code, element.place(), operands, site);
    if constexpr (Code != ir::Opcode::AtomicStore) return Value<KernelTypeOf<Target>>(old);
}

template <class Target>
using AtomicOperand = Operand<KernelTypeOf<Target>>;

} // namespace dsl

// Each takes an element, as in `atomic_add(bins[i], 1)`. All but the store return its old value.

template <dsl::KernelValue Target>
auto atomic_load(Target&& element, dsl::Site site = dsl::Site::current()) {
    return dsl::call_atomic<ir::Opcode::AtomicLoad, Target>(element, {}, site);
}

#define CUBEREF_ATOMIC(name)                                                                                 \
    template <dsl::KernelValue Target>                                                                       \
    auto name(Target&& element, const dsl::AtomicOperand<Target>& value,                                     \
              dsl::Site site = dsl::Site::current()) {                                                       \
        return dsl::call_atomic<dsl::opcode_of(#name), Target>(element, {value.handle}, site);               \
    }
CUBEREF_ATOMIC(atomic_store)
CUBEREF_ATOMIC(atomic_swap)
CUBEREF_ATOMIC(atomic_add)
CUBEREF_ATOMIC(atomic_sub)
CUBEREF_ATOMIC(atomic_min)
CUBEREF_ATOMIC(atomic_max)
CUBEREF_ATOMIC(atomic_and)
CUBEREF_ATOMIC(atomic_or)
CUBEREF_ATOMIC(atomic_xor)
#undef CUBEREF_ATOMIC

/// Stores `value` if the element has the bits of `expected`.
template <dsl::KernelValue Target>
auto atomic_compare_and_swap(Target&& element, const dsl::AtomicOperand<Target>& expected,
                             const dsl::AtomicOperand<Target>& value, dsl::Site site = dsl::Site::current()) {
    return dsl::call_atomic<ir::Opcode::AtomicCompareSwap, Target>(element, {expected.handle, value.handle},
                                                                   site);
}

} // namespace cuberef
