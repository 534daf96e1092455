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
    if (parameter.has_metadata == argument.metadata().empty())
        throw InputError(message(parameter.has_metadata
                                     ? "must be a tensor: pass HostTensor(memory, shape)"
                                     : "is not a tensor parameter, but a tensor was passed"));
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
    for (const u64 word : argument.metadata())
        if (kernel.ir().address == Scalar::U32 && word >> 32 != 0)
            throw LaunchError(message(fmt::format(
                "has a length, extent or stride of {}, which u32 cannot hold; give the kernel u64 addresses",
                word)));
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
    std::array<bool, ir::limits::parameters> written{};
    const auto bind = [&](const Argument& argument, bool is_mutable) {
        const std::size_t i = own_count_++;
        written[i] = is_mutable;
        // The verifier has made sure that nothing writes through a parameter that is not `mut`.
        auto* data = static_cast<std::byte*>(is_mutable ? argument.data_to_write()
                                                        : const_cast<void*>(argument.data()));
        bindings_[i] = {argument.size() > 0 ? data : &nowhere, argument.size() * size_of(argument.element())};
        largest_bytes_ = std::max(largest_bytes_, bindings_[i].bytes);
        for (std::size_t j = 0; j < i; ++j)
            aliased_ |= (written[i] || written[j]) && overlap(bindings_[i], bindings_[j]);
    };
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        check(kernel, parameters[i], arguments[i]);
        bind(arguments[i], parameters[i].is_mutable);
        if (parameters[i].has_metadata) bind(arguments[i].metadata(), false);
    }
}

} // namespace cuberef::runtime
