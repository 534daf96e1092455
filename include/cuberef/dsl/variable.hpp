#pragma once

#include <cuberef/dsl/value.hpp>

namespace cuberef {
namespace dsl {

/// Who may write a place: nobody, one unit, or many.
struct ReadOnly;
struct Private;
struct Shareable;

/// Slicing a `Var` to this reads it at the user's line, and is no user conversion, which C++ would not
/// consider when it assigns a struct.
template <class T>
struct VarBase : Value<T> {
    explicit VarBase(const Handle& variable) : Value<T>(variable) {}
    VarBase(const VarBase& other, Site site = Site::current()) : Value<T>(other, site) {}
};

} // namespace dsl

/// What `x[i]` gives. Unnamed, it can be assigned or passed to an atomic. Named, as in `auto old = x[i]`,
/// it is the value that the element had at that point.
template <class T, class Access>
class Reference : public Value<T> {
public:
    explicit Reference(const dsl::Place& place) : Value<T>(place.value), place_(place) {}
    Reference(const Reference&) = default;

    void operator=(const dsl::Operand<T>& value) && {
        dsl::require<!std::is_same_v<Access, dsl::ReadOnly>, dsl::Misuse::AssignReadOnly, T>();
        dsl::store(place_, value.handle, value.site);
    }
    void operator=(const dsl::Operand<T>&) const& { dsl::refuse<dsl::Misuse::NamedElement, T>(); }
    /// Not viable in `x[i] = y[j]`, which so takes the overload that knows its source line.
    void operator=(const Reference&) & { dsl::refuse<dsl::Misuse::NamedElement, T>(); }

    const dsl::Place& place() const { return place_; }

private:
    dsl::Place place_;
};

/// A variable of each unit, visible to the end of the block that declares it. Like a C++ variable, its
/// copy is a new variable.
template <class T>
class Var : public dsl::VarBase<T> {
public:
    /// Starts as zero.
    Var(dsl::Site site = dsl::Site::current()) : dsl::VarBase<T>(dsl::declare_zero(dsl::type_of<T>, site)) {}

    template <dsl::Readable A>
    Var(A&& initial, dsl::Site site = dsl::Site::current())
        : dsl::VarBase<T>(dsl::declare_variable(Value<T>(std::forward<A>(initial), site).handle(), site)) {}

    Var(const Var& other, dsl::Site site = dsl::Site::current())
        : dsl::VarBase<T>(dsl::declare_variable(other.handle(), site)) {}

    Var& operator=(const dsl::Operand<T>& value) & {
        dsl::set_variable(this->handle(), value.handle, value.site);
        return *this;
    }
    void operator=(const dsl::Operand<T>&) const& { dsl::refuse<dsl::Misuse::AssignConstVar, T>(); }
    /// `a = b`, also for the members of a struct. The parameter's copy has just set the source line.
    // NOLINTNEXTLINE(performance-unnecessary-value-param)
    Var& operator=(dsl::VarBase<T> read) & { return *this = dsl::Operand<T>(read, dsl::Site()); }
    /// Replaces the implicit assignment, which would be chosen before that one.
    void operator=(const Var&) && = delete;

    using Value<T>::operator[];
    /// One lane of a line, which can be assigned.
    Reference<dsl::LaneOf<T>, dsl::Private> operator[](const dsl::LaneNumber& lane) {
        dsl::require<!Element<T>, dsl::Misuse::NotALine, T>();
        return Reference<dsl::LaneOf<T>, dsl::Private>(dsl::locate(this->handle(), lane.handle, lane.site));
    }
};

template <class T>
Var(const Value<T>&) -> Var<T>;
template <dsl::Number A>
Var(A) -> Var<dsl::ElementFor<dsl::operand_type<A>().type.scalar>>;

#define CUBEREF_OPERATOR(symbol, code, Right)                                                                \
    template <dsl::KernelValue Target>                                                                       \
    void operator symbol(Target&& target, const dsl::Right<dsl::KernelTypeOf<Target>>& right) {              \
        using T = dsl::KernelTypeOf<Target>;                                                                 \
        /* C++ evaluates the right side first, so its effects cannot conflict. */                            \
        const dsl::Handle left = dsl::handle_of(target, dsl::type_of<T>.scalar);                             \
        dsl::refuse<dsl::accept(ir::Opcode::code, dsl::type_of<T>.scalar), dsl::InOp<ir::Opcode::code>,      \
                    T>();                                                                                    \
        const Value<T> result(dsl::apply_in_place(ir::Opcode::code, {left, right.handle}, right.site));      \
        std::forward<Target>(target) = dsl::Operand<T>(result, right.site);                                  \
    }
CUBEREF_OPERATOR(+=, Add, Operand)
CUBEREF_OPERATOR(-=, Sub, Operand)
CUBEREF_OPERATOR(*=, Mul, Operand)
CUBEREF_OPERATOR(/=, Div, Operand)
CUBEREF_OPERATOR(%=, Rem, Operand)
CUBEREF_OPERATOR(&=, And, Operand)
CUBEREF_OPERATOR(|=, Or, Operand)
CUBEREF_OPERATOR(^=, Xor, Operand)
CUBEREF_OPERATOR(<<=, Shl, ShiftCount)
CUBEREF_OPERATOR(>>=, Shr, ShiftCount)
#undef CUBEREF_OPERATOR

} // namespace cuberef
