#pragma once

#include <cuberef/buffer.hpp>
#include <cuberef/kernel.hpp>

namespace cuberef::differ {

/// The part of a fuzzer's input that one parameter is made from. Where the bytes are already a valid value
/// they stand for themselves, so that libFuzzer can put a compared value in their place.
class Field {
public:
    Field(Parameter parameter, RawBuffer given)
        : varies(!parameter.is_mutable), parameter_(std::move(parameter)), given_(std::move(given)) {}

    /// Both throw `InputError` if the parameter cannot have that.
    void set_range(long double low, long double high);
    void set_least_length(u32 least);

    /// Appends the bytes that stand for the given value.
    void encode(std::vector<u8>& input) const;
    /// Takes as many bytes from the front of `input`.
    RawBuffer decode(std::span<const u8>& input) const;

    bool varies;

private:
    [[noreturn]] void refuse(std::string_view cause) const;
    u64 confined(u64 bits) const;

    Parameter parameter_;
    RawBuffer given_;
    /// Integers, or the `float_rank`s of floats. The second is excluded.
    std::optional<std::pair<__int128_t, __int128_t>> range_;
    std::optional<u32> least_length_;
};

} // namespace cuberef::differ
