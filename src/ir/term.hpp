#pragma once

#include "ir/builder.hpp"

#include <concepts>

namespace cuberef::ir {

/// A scalar value with operators, so that a lowering reads like the formula it stands for.
/// A C++ number takes the type of the term that it meets.
class Term {
public:
    Term(Builder& builder, Value value) : builder_(&builder), value_(value) {}

    operator Value() const { return value_; }
    Value value() const { return value_; }
    Scalar scalar() const { return value_.scalar(); }
    Builder& builder() const { return *builder_; }

    /// `other` as a term beside this one.
    Term like(Value other) const { return {*builder_, other}; }
    Term like(double other) const { return like(number(scalar(), other)); }
    template <std::integral Integer>
    Term like(Integer other) const {
        if (is_float(scalar())) return like(static_cast<double>(other));
        return like(constant(scalar(), static_cast<u64>(other)));
    }

    /// The op applied to this term and then `rest`.
    template <class... Rest>
    Term apply(Opcode code, Rest... rest) const {
        return like(builder_->apply(code, {value_, like(rest).value_...}));
    }

    Term cast(Scalar to) const { return like(builder_->cast(value_, to)); }
    Term reinterpret(Scalar to) const { return like(builder_->reinterpret(value_, to)); }

private:
    Builder* builder_;
    Value value_;
};

template <class A, class B>
concept MeetsTerm = std::same_as<A, Term> || std::same_as<B, Term>;

/// Whichever of the two is a term.
template <class A, class B>
    requires MeetsTerm<A, B>
Term either(A a, B b) {
    if constexpr (std::same_as<A, Term>)
        return a;
    else
        return b;
}

#define CUBEREF_TERM_FUNCTION(function, code, first, second)                                                 \
    template <class A, class B>                                                                              \
        requires MeetsTerm<A, B>                                                                             \
    Term function(A a, B b) {                                                                                \
        return either(a, b).like(first).apply(Opcode::code, second);                                         \
    }
CUBEREF_TERM_FUNCTION(operator+, Add, a, b)
CUBEREF_TERM_FUNCTION(operator-, Sub, a, b)
CUBEREF_TERM_FUNCTION(operator*, Mul, a, b)
CUBEREF_TERM_FUNCTION(operator/, Div, a, b)
CUBEREF_TERM_FUNCTION(operator%, Rem, a, b)
CUBEREF_TERM_FUNCTION(operator&, And, a, b)
CUBEREF_TERM_FUNCTION(operator|, Or, a, b)
CUBEREF_TERM_FUNCTION(operator^, Xor, a, b)
CUBEREF_TERM_FUNCTION(operator<<, Shl, a, b)
CUBEREF_TERM_FUNCTION(operator>>, Shr, a, b)
CUBEREF_TERM_FUNCTION(operator<, Lt, a, b)
CUBEREF_TERM_FUNCTION(operator<=, Le, a, b)
CUBEREF_TERM_FUNCTION(operator>, Lt, b, a)
CUBEREF_TERM_FUNCTION(operator>=, Le, b, a)
CUBEREF_TERM_FUNCTION(equal, Eq, a, b)
CUBEREF_TERM_FUNCTION(unequal, Ne, a, b)
CUBEREF_TERM_FUNCTION(min, Min, a, b)
CUBEREF_TERM_FUNCTION(max, Max, a, b)
#undef CUBEREF_TERM_FUNCTION

inline Term operator-(Term a) {
    return a.apply(Opcode::Neg);
}
inline Term operator!(Term a) {
    return a.apply(Opcode::Not);
}
inline Term abs(Term a) {
    return a.apply(Opcode::Abs);
}
inline Term sqrt(Term a) {
    return a.apply(Opcode::Sqrt);
}

template <class B, class C>
Term fma(Term a, B b, C c) {
    return a.apply(Opcode::Fma, b, c);
}

template <class A, class B>
    requires MeetsTerm<A, B>
Term select(Term condition, A if_true, B if_false) {
    const Term model = either(if_true, if_false);
    return condition.apply(Opcode::Select, model.like(if_true), model.like(if_false));
}

/// Like `select`, but each unit computes only the side that it takes.
template <class Then, class Otherwise>
Term branch(Term condition, const Then& then, const Otherwise& otherwise) {
    Builder& builder = condition.builder();
    builder.open();
    Region taken = builder.close({then()});
    builder.open();
    Region other = builder.close({otherwise()});
    return condition.like(builder.if_(condition, std::move(taken), std::move(other)).front());
}

} // namespace cuberef::ir
