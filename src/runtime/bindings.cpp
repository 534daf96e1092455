#include "runtime/bindings.hpp"

#include "ir/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::runtime {
namespace {

constexpr u64 largest_with_u32_addresses = (u64{1} << 32) - engine::index_headroom;

std::string describe(bool is_buffer, Type type) {
    return (is_buffer ? "a buffer of " : "a single ") + to_string(type);
}

void check(const Kernel& kernel, const Parameter& parameter, const Argument& argument) {
    const auto message = [&](const std::string& cause) {
        return fmt::format("error: kernel \"{}\": argument `{}` {}", kernel.name(), parameter.name, cause);
    };
    if (argument.is_buffer() != parameter.is_buffer || argument.element() != parameter.type.scalar)
        throw InputError(
            message(fmt::format("must be {}, not {}", describe(parameter.is_buffer, parameter.type.scalar),
                                describe(argument.is_buffer(), argument.element()))));
    if (parameter.is_mutable && !argument.is_writable())
        throw InputError(message("is `mut`, but the memory passed is const"));
    if (argument.size() % parameter.type.lanes != 0)
        throw InputError(message(fmt::format("has {} elements, which is not a whole number of {} lines",
                                             argument.size(), to_string(parameter.type))));
    if (argument.size() > 0 && argument.data() == nullptr) throw InputError(message("is a null pointer"));
    if (const unsigned alignment = size_of(component_of(argument.element()));
        reinterpret_cast<std::uintptr_t>(argument.data()) % alignment != 0)
        throw InputError(message(fmt::format("is not aligned to {} bytes", alignment)));
    if (kernel.ir().address == Scalar::U32 &&
        argument.size() > largest_with_u32_addresses / size_of(argument.element()))
        throw LaunchError(message(
            fmt::format("has {} bytes, over the limit of {} for u32 addresses; give the kernel u64 addresses",
                        argument.size() * size_of(argument.element()), largest_with_u32_addresses)));
}

bool overlap(engine::Binding a, engine::Binding b) {
    constexpr std::less<> before;
    return a.bytes > 0 && b.bytes > 0 && before(a.data, b.data + b.bytes) && before(b.data, a.data + a.bytes);
}

} // namespace

Bindings::Bindings(const Kernel& kernel, std::span<const Argument> arguments) {
    const std::span<const Parameter> parameters = kernel.parameters();
    if (arguments.size() != parameters.size())
        throw InputError(fmt::format("error: kernel \"{}\" takes {} argument{}, not {}", kernel.name(),
                                     parameters.size(), parameters.size() == 1 ? "" : "s", arguments.size()));
    alignas(engine::scratch_alignment) static std::byte nowhere;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Argument& argument = arguments[i];
        check(kernel, parameters[i], argument);
        // The verifier has made sure that nothing writes through a parameter that is not `mut`.
        auto* data = static_cast<std::byte*>(const_cast<void*>(argument.data()));
        bindings_[i] = {argument.size() > 0 ? data : &nowhere, argument.size() * size_of(argument.element())};
        largest_bytes_ = std::max(largest_bytes_, bindings_[i].bytes);
        for (std::size_t j = 0; j < i; ++j)
            aliased_ |=
                (parameters[i].is_mutable || parameters[j].is_mutable) && overlap(bindings_[i], bindings_[j]);
    }
}

} // namespace cuberef::runtime
