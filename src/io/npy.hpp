#pragma once

#include <cuberef/buffer.hpp>

#include <filesystem>

/// NumPy's array files. A type that NumPy lacks is stored as the unsigned integer of its size.
namespace cuberef::io {

/// The array's scalars in row-major order, whatever its shape, layout and byte order.
/// Also gives its `shape`, if asked. Throws `InputError` if the file is damaged or holds another type.
RawBuffer read_npy(const std::filesystem::path& path, Scalar element, std::vector<u64>* shape = nullptr);

/// The type of the array's scalars. Throws `InputError` if the header is damaged or names no element type.
Scalar npy_element(const std::filesystem::path& path);

/// NumPy's own limit.
inline constexpr std::size_t most_axes = 64;

/// What comes before the bytes of a row-major array with at most `most_axes`.
std::string npy_header(Scalar element, const std::vector<u64>& shape);

} // namespace cuberef::io
