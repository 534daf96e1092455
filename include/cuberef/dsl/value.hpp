#pragma once

#include <cuberef/dsl/operand.hpp>

namespace cuberef {
namespace dsl {

/// An operator on operands that their wrappers have already matched to T.
template <ir::Opcode Code, class T>
auto operate(Handles operands, Site site) {
    refuse<accept(Code, type_of<T>.scalar), InOp<Code>, T>();
    constexpr Type result = result_type(ir::info(Code).signature, type_of<T>);
    return Value<TypeFor<result.scalar, result.lanes, !Element<T>>>(apply_op(Code, operands, site));
}

} // namespace dsl

// NOLINTBEGIN(bugprone-crtp-constructor-accessibility): `Value<Line<T, N>>` is a type in its own right
/// A value that each unit computes, and that never changes. T is an element type or a `Line`.
template <class T>
class Value {
public:
    using KernelType = T;

    /// Copying a variable into a value reads it.
    Value(const Value& other, dsl::Site site = dsl::Site::current())
        : handle_(other.now(site)), copied_at_(site) {
        handle_.effects = {};
    }
    // NOLINTNEXTLINE(performance-noexcept-move-constructor): reading a variable records an op
    Value(Value&& other, dsl::Site site = dsl::Site::current())
        : handle_(other.now(site)), copied_at_(site) {}

    /// From a number, or from a scalar that is broadcast to a line.
    template <dsl::Readable A>
        requires(!std::is_base_of_v<Value, std::remove_cvref_t<A>>)
    Value(A&& operand, dsl::Site site = dsl::Site::current())
        : handle_(dsl::read(dsl::Operand<T>(std::forward<A>(operand), site).handle, lanes, site)) {}

    explicit constexpr Value(const dsl::Handle& handle) : handle_(handle) {}
    constexpr const dsl::Handle& handle() const { return handle_; }

    /// One lane of a line. A stray lane gives 0.
    Value<dsl::LaneOf<T>> operator[](const dsl::LaneNumber& lane) const {
        dsl::require<!Element<T>, dsl::Misuse::NotALine, T>();
        const dsl::Handle line = dsl::handle_of(*this, dsl::type_of<T>.scalar);
        return Value<dsl::LaneOf<T>>(dsl::apply_op(ir::Opcode::Extract, {line, lane.handle}, lane.site));
    }

#define CUBEREF_OPERATOR(symbol, code, Left, Right)                                                          \
    friend auto operator symbol(const dsl::Left<T>& left, const dsl::Right<T>& right) {                      \
        return dsl::operate<ir::Opcode::code, T>({left.handle, right.handle}, right.site);                   \
    }
    CUBEREF_OPERATOR(+, Add, Side, Side)
    CUBEREF_OPERATOR(-, Sub, Side, Side)
    CUBEREF_OPERATOR(*, Mul, Side, Side)
    CUBEREF_OPERATOR(/, Div, Side, Side)
    CUBEREF_OPERATOR(%, Rem, Side, Side)
    CUBEREF_OPERATOR(&, And, Side, Side)
    CUBEREF_OPERATOR(|, Or, Side, Side)
    CUBEREF_OPERATOR(^, Xor, Side, Side)
    CUBEREF_OPERATOR(==, Eq, Side, Side)
    CUBEREF_OPERATOR(!=, Ne, Side, Side)
    CUBEREF_OPERATOR(<, Lt, Side, Side)
    CUBEREF_OPERATOR(<=, Le, Side, Side)
    CUBEREF_OPERATOR(>, Gt, Side, Side)
    CUBEREF_OPERATOR(>=, Ge, Side, Side)
    CUBEREF_OPERATOR(<<, Shl, Shifted, ShiftCount)
    CUBEREF_OPERATOR(>>, Shr, Shifted, ShiftCount)
#undef CUBEREF_OPERATOR

    friend Value operator-(const dsl::Side<T>& operand) {
        return dsl::operate<ir::Opcode::Neg, T>({operand.handle}, operand.site);
    }
    friend Value operator~(const dsl::Side<T>& operand) {
        dsl::require<dsl::type_of<T>.scalar != Scalar::Bool, dsl::Misuse::LogicalNot, T>();
        return dsl::operate<ir::Opcode::Not, T>({operand.handle}, operand.site);
    }
    /// By value: a wrapper would tie with the built-in `!`, so here the copy notes the line.
    friend Value operator!(Value operand) {
        dsl::require<dsl::type_of<T>.scalar == Scalar::Bool, dsl::Misuse::LogicalNot, T>();
        return Value(dsl::apply_op(ir::Opcode::Not, {operand.handle_}, operand.copied_at_));
    }

    // The rest exist to say what to write instead.
    void operator=(const Value&) const { dsl::refuse<dsl::Misuse::AssignValue, T>(); }
    template <class A>
    void operator=(const A&) const {
        dsl::refuse<dsl::Misuse::AssignValue, T, A>();
    }
    void operator++() const { dsl::refuse<dsl::Misuse::Increment, T>(); }
    void operator--() const { dsl::refuse<dsl::Misuse::Increment, T>(); }
    void operator++(int) const { dsl::refuse<dsl::Misuse::Increment, T>(); }
    void operator--(int) const { dsl::refuse<dsl::Misuse::Increment, T>(); }
    template <class Host>
        requires std::is_arithmetic_v<Host>
    explicit operator Host() const {
        dsl::refuse<std::is_same_v<Host, bool> ? dsl::Misuse::HostCondition : dsl::Misuse::HostConversion,
                    T>();
        return {};
    }

    static constexpr unsigned lanes = dsl::type_of<T>.lanes;

private:
    dsl::Handle now(dsl::Site site) const {
        return handle_.kind <= dsl::Handle::Kind::Result ? handle_ : dsl::read(handle_, lanes, site);
    }

    dsl::Handle handle_;
    dsl::Site copied_at_;
};
// NOLINTEND(bugprone-crtp-constructor-accessibility)

template <dsl::Number A>
Value(A) -> Value<dsl::ElementFor<dsl::operand_type<A>().type.scalar>>;

/// N elements that belong to one unit. It is both the type in `Array<Line<f32, 4>>` and a value of that type.
template <class T, unsigned N>
class Line : public Value<Line<T, N>> {
public:
    /// From another line, or from one scalar for all lanes.
    template <dsl::Readable A>
    Line(A&& operand, dsl::Site site = dsl::Site::current()) : Value<Line>(std::forward<A>(operand), site) {}

    template <dsl::Readable... Rest>
    Line(const dsl::Operand<T>& first, const dsl::Operand<T>& second, Rest&&... rest)
        : Value<Line>(dsl::apply_op(
              ir::Opcode::MakeLine,
              {first.handle, second.handle, dsl::Operand<T>(std::forward<Rest>(rest), first.site).handle...},
              first.site)) {
        dsl::require<2 + sizeof...(Rest) == N, dsl::Misuse::LaneCount, Line, Rest...>();
    }

    using Value<Line>::operator=;
};

template <dsl::Readable A, dsl::Readable B>
    requires dsl::KernelValue<A> || dsl::KernelValue<B>
Value<bool> operator&&(const A&, const B&) {
    dsl::refuse<dsl::Misuse::ShortCircuit, dsl::InOp<ir::Opcode::And>, A, B>();
    return false;
}

template <dsl::Readable A, dsl::Readable B>
    requires dsl::KernelValue<A> || dsl::KernelValue<B>
Value<bool> operator||(const A&, const B&) {
    dsl::refuse<dsl::Misuse::ShortCircuit, dsl::InOp<ir::Opcode::Or>, A, B>();
    return false;
}

} // namespace cuberef
