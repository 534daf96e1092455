#pragma once

#include "text/literal.hpp"

#include <cuberef/layout/host_tensor_map.hpp>

namespace cuberef::text {

/// What a launch block gives one parameter. It is checked against the parameter's type.
struct LaunchValue {
    enum class Kind : u8 { Zeros, Iota, Uninit, Uniform, Sorted, Listed, File };

    Kind kind = Kind::Listed;
    /// In scalars; unknown for a file.
    u64 count = 0;
    /// A number's or a list's contents.
    std::vector<std::byte> bytes{};
    std::string path{};
    /// The range of random integers, without `high`. For floats, the `float_rank`s of the range.
    WideInteger low = 0, high = 0;
    /// As written; unused for a file.
    std::string spelling{};
    /// A tensor's, if given. No strides mean that it is packed.
    std::optional<std::vector<u64>> shape{};
    std::vector<u64> strides{};
    /// A tensor map's description, and that as written.
    std::optional<TensorMapOptions> map{};
    std::string map_spelling{};
};

struct Launch {
    std::optional<Dim3> cubes, dim;
    /// In place of `cubes`, the parameter that holds them.
    std::string cubes_buffer;
    /// One for each parameter in the IR. A tensor's metadata never has a value.
    std::vector<std::optional<LaunchValue>> values;
};

/// Numbers a float type's finite values in ascending order, with both zeros at 0.
i64 float_rank(Scalar type, u64 bits);
u64 float_at_rank(Scalar type, i64 rank);

/// Parses a launch block if one comes next.
Launch read_launch(Tokens& tokens, const ir::Kernel& kernel);
/// A value given outside a launch block, where a path needs no quotes. `origin` names it in messages.
LaunchValue parse_value(std::string_view text, const ir::Kernel& kernel, std::size_t parameter,
                        std::string origin);

/// The parameter's number, or why there is none.
std::optional<std::size_t> find_parameter(const ir::Kernel& kernel, std::string_view name);
std::string no_such_parameter(const ir::Kernel& kernel, std::string_view name);

/// Nothing for a launch that gives nothing.
std::string print(const Launch& launch, const ir::Kernel& kernel);

/// A tensor map's format and what follows it, as in `tiled(16, 32) swizzle(b64)`.
TensorMapOptions read_tensor_map(Tokens& tokens);

/// `name(x, y, z)`, where y and z are optional.
Dim3 read_extents(Tokens& tokens);

} // namespace cuberef::text
