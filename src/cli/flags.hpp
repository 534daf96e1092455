#pragma once

#include "cli/command.hpp"

#include <cuberef/options.hpp>
#include <cuberef/program.hpp>

#include <charconv>

/// The flags that several commands share, and how their values are read.
namespace cuberef::cli {

/// Throws `InputError`: "FLAG takes WANTED, not `GIVEN`".
[[noreturn]] void refuse(std::string_view flag, std::string_view wanted, std::string_view given);

/// Decimal only: CLI11's own conversion would read 010 as eight.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && stop == text.end() ? std::optional(number) : std::nullopt;
}

/// A whole number from 1 to `most`.
u32 parse_count(std::string_view flag, std::string_view text, u32 most = ~u32{0});
/// X, X,Y or X,Y,Z. An axis that is left out is `rest`.
Dim3 parse_extents(std::string_view flag, Text text, u32 rest = 1);

std::string_view name_of(Engine engine);
std::optional<Engine> engine_named(std::string_view name);

/// Those of the emulated device. They fill in `device`.
Flags device_flags(DeviceOptions& device);

/// A `.cube` file, and how the command line says to launch it.
struct LaunchRequest {
    std::string file;
    DeviceOptions device;
    std::optional<Dim3> cubes, dim;
    /// Names and values, in the order given.
    std::vector<std::pair<std::string, std::string>> arguments;

    /// FILE, the overrides of its launch block, the device's flags, and then `more`.
    Flags flags(const Flags& more = {});
    Program load() const;
    /// Each throws `InputError` if neither the file nor a flag gives it.
    Dim3 dim_of(const Program& program) const;
    Dim3 cubes_of(const Program& program, const std::vector<RawBuffer>& inputs) const;
};

} // namespace cuberef::cli
