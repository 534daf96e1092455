#pragma once

#include <cuberef/dsl/value.hpp>

namespace cuberef {
namespace dsl {

template <class F, class... Arguments>
concept Procedure = std::is_void_v<std::invoke_result_t<F&, Arguments...>>;

template <class F>
auto as_body(F& body) {
    require<Procedure<F>, Misuse::Body, F>();
    return [&] {
        if constexpr (Procedure<F>) body();
    };
}

template <Misuse IfEager, class F>
auto as_test(F& test, Site site) {
    require<std::is_invocable_v<F&>, IfEager, F>();
    return [&, site] {
        if constexpr (std::is_invocable_v<F&>)
            return read(Condition(test(), site).handle, 1, site);
        else
            return Handle{};
    };
}

template <bool Decisive, class... Rest>
Value<bool> chain_tests(const Condition& first, Rest&... rest) {
    Handle result = read(first.handle, 1, first.site);
    ((result = short_circuit(result, Decisive, as_test<Misuse::EagerOperand>(rest, first.site), first.site)),
     ...);
    return Value<bool>(result);
}

/// What `if_` gives. It is continued in the same expression, or not at all.
class IfChain {
public:
    explicit IfChain(Branching chain) : chain_(chain) {}
    IfChain(const IfChain&) = delete;

    /// Only units that took no earlier branch evaluate `condition`.
    template <class F>
    IfChain else_if_(const Condition& condition, F&& body, Site site = Site::current()) && {
        chain_ = record_else_if(chain_, condition.handle, as_body(body), site);
        return IfChain(chain_);
    }

    template <class F>
    void else_(F&& body, Site site = Site::current()) && {
        record_else(chain_, as_body(body), site);
    }

private:
    Branching chain_;
};

/// What `switch_` gives. It can be named, so that a C++ loop adds the cases.
template <class T>
class Cases {
public:
    explicit Cases(Branching cases) : cases_(cases) {}

    template <class A, class F>
    Cases case_(const A& value, F&& body, Site site = Site::current()) {
        require<std::is_integral_v<A>, Misuse::Case, A>();
        record_case(cases_, handle_of(value, type_of<T>.scalar), as_body(body), site);
        return Cases(cases_);
    }

    template <class F>
    void default_(F&& body, Site site = Site::current()) {
        record_else(cases_, as_body(body), site);
    }

private:
    Branching cases_;
};

template <class T>
constexpr void require_integer_scalar() {
    require<is_integer(type_of<T>.scalar), Misuse::NeedsInteger, T>();
    require<!type_of<T>.is_line(), Misuse::LineForScalar, T>();
}

/// What `range` gives.
template <class T>
struct Range {
    Handle start, end, stride;
    bool unrolled = false;
    Site site;

    [[nodiscard]] Range step(const Operand<T>& by) const {
        return {start, end, read(by.handle, 1, by.site), unrolled, site};
    }
    /// `#[unroll]` in `.cube`.
    [[nodiscard]] Range unroll(bool wanted = true) const { return {start, end, stride, wanted, site}; }
};

template <class A, class B>
using IndexFor = std::conditional_t<Number<A> && Number<B>, u32,
                                    ElementFor<common_type({operand_type<A>(), operand_type<B>()}).scalar>>;

} // namespace dsl

template <class F>
dsl::IfChain if_(const dsl::Condition& condition, F&& body) {
    return dsl::IfChain(dsl::record_if(condition.handle, dsl::as_body(body), condition.site));
}

/// No case falls through, and `break_` belongs to the enclosing loop.
template <class T>
dsl::Cases<T> switch_(const Value<T>& selector, dsl::Site site = dsl::Site::current()) {
    dsl::require_integer_scalar<T>();
    return dsl::Cases<T>(dsl::record_switch(selector.handle(), site));
}

/// From `start` up to `end`, which is excluded. Both are read once, here.
/// Between two numbers the index is u32, unless it is named as in `range<i32>(-2, 3)`.
template <class Index = void, class A, class B>
[[nodiscard]] auto range(A&& start, B&& end, dsl::Site site = dsl::Site::current()) {
    using T = std::conditional_t<std::is_void_v<Index>, dsl::IndexFor<A, B>, Index>;
    dsl::require_integer_scalar<T>();
    return dsl::Range<T>{Value<T>(start, site).handle(), Value<T>(end, site).handle(),
                         dsl::handle_of(1, dsl::type_of<T>.scalar), false, site};
}

template <class T, class F>
void for_(const dsl::Range<T>& indices, F&& body) {
    dsl::require<dsl::Procedure<F, Value<T>>, dsl::Misuse::ForBody, F>();
    const auto run = [&]([[maybe_unused]] const dsl::Handle& index) {
        if constexpr (dsl::Procedure<F, Value<T>>) body(Value<T>(index));
    };
    dsl::record_for(indices.start, indices.end, indices.stride, indices.unrolled, run, indices.site);
}

/// `condition` is a lambda, so that it can be evaluated before each iteration.
template <class C, class F>
void while_(C&& condition, F&& body, dsl::Site site = dsl::Site::current()) {
    dsl::record_while(dsl::as_test<dsl::Misuse::EagerCondition>(condition, site), dsl::as_body(body), site);
}

template <class F>
void loop_(F&& body, dsl::Site site = dsl::Site::current()) {
    dsl::record_loop(dsl::as_body(body), site);
}

inline void break_(dsl::Site site = dsl::Site::current()) {
    dsl::statement(ir::Opcode::Break, site);
}
inline void continue_(dsl::Site site = dsl::Site::current()) {
    dsl::statement(ir::Opcode::Continue, site);
}
/// Ends the unit, also from inside a C++ function that the kernel calls.
inline void return_(dsl::Site site = dsl::Site::current()) {
    dsl::statement(ir::Opcode::Return, site);
}
/// For a path that no unit should take. One that does ends there.
inline void unreachable_(dsl::Site site = dsl::Site::current()) {
    return_(site);
}

/// `&&` in `.cube`. Each later operand is a lambda, evaluated only by units for which all before it hold.
template <class... Rest>
Value<bool> and_(const dsl::Condition& first, Rest&&... rest) {
    return dsl::chain_tests<false>(first, rest...);
}

/// `||` in `.cube`.
template <class... Rest>
Value<bool> or_(const dsl::Condition& first, Rest&&... rest) {
    return dsl::chain_tests<true>(first, rest...);
}

} // namespace cuberef
