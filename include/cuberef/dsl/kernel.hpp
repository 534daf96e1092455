#pragma once

#include <cuberef/dsl/array.hpp>

#include <utility>

namespace cuberef {
namespace dsl {

template <class P>
struct ParameterTraits {
    static constexpr bool valid = false;
};
template <Element T>
struct ParameterTraits<Value<T>> {
    static constexpr bool valid = true;
    static Parameter describe() { return {{}, type_of<T>, false, false}; }
};
template <class T>
struct ParameterTraits<Array<T>> {
    static constexpr bool valid = true;
    static Parameter describe() { return {{}, type_of<T>, true, false}; }
};
template <class T>
struct ParameterTraits<ArrayMut<T>> {
    static constexpr bool valid = true;
    static Parameter describe() { return {{}, type_of<T>, true, true}; }
};

template <class... P>
struct ParameterList {
    static constexpr bool valid = (ParameterTraits<P>::valid && ...);

    static std::array<Parameter, sizeof...(P)> describe() { return {ParameterTraits<P>::describe()...}; }

    template <class F>
    static void invoke([[maybe_unused]] F& body, [[maybe_unused]] const Handle* handles) {
        if constexpr (std::is_invocable_v<F&, P&...>)
            [&]<std::size_t... I>(std::index_sequence<I...>) {
                [&](P... parameters) { body(parameters...); }(P(handles[I])...);
            }(std::index_sequence_for<P...>{});
        else
            require<sizeof...(P) == 0, Misuse::Parameter, F>();
    }
};

// Only their types are used.
template <class... P>
ParameterList<std::remove_cvref_t<P>...> parameters_of(void (*)(P...));
template <class F, class... P>
ParameterList<std::remove_cvref_t<P>...> parameters_of(void (F::*)(P...));
template <class F, class... P>
ParameterList<std::remove_cvref_t<P>...> parameters_of(void (F::*)(P...) const);
template <class F>
auto parameters_of(const F&) -> decltype(parameters_of(&F::operator()));

/// The parameters of `body`; none, once it has been refused.
template <class F>
auto checked_parameters([[maybe_unused]] F& body) {
    if constexpr (requires { dsl::parameters_of(body); }) {
        using List = decltype(dsl::parameters_of(body));
        require<List::valid, Misuse::Parameter, List>();
        return std::conditional_t<List::valid, List, ParameterList<>>{};
    } else {
        refuse<Misuse::Signature, F>();
        return ParameterList<>{};
    }
}

template <class Address, class F>
Kernel define(std::string_view name, std::span<const std::string_view> names, F& body, Site site) {
    require<AddressType<Address>, Misuse::Address, Address>();
    using List = decltype(checked_parameters(body));
    const auto run = [&](const Handle* handles) { List::invoke(body, handles); };
    return record_kernel(name, type_of<Address>.scalar, List::describe(), names, run, site);
}

} // namespace dsl

/// Runs `body` once, now, and records what it does to kernel values. `body` is a lambda or function whose
/// parameters are `Value<T>`, `Array<T>` and `ArrayMut<T>`. `Address` is u32 or u64: the type of lengths and
/// flattened positions. Throws `InputError` with the source line of a mistake.
template <class Address = u32, class F>
Kernel kernel(std::string_view name, F&& body, dsl::Site site = dsl::Site::current()) {
    return dsl::define<Address>(name, {}, body, site);
}

/// The same, with a name for each parameter in messages and listings.
template <class Address = u32, class F>
Kernel kernel(std::string_view name, std::initializer_list<std::string_view> parameter_names, F&& body,
              dsl::Site site = dsl::Site::current()) {
    return dsl::define<Address>(name, parameter_names, body, site);
}

} // namespace cuberef
