#pragma once

#include <cuberef/buffer.hpp>

#include <filesystem>

/// NumPy's array files. A type that NumPy lacks is stored as the unsigned integer of its size.
namespace cuberef::io {

/// The array's scalars in row-major order, whatever its shape, layout and byte order.
/// Throws `InputError` if the file is damaged or holds another type.
RawBuffer read_npy(const std::filesystem::path& path, Scalar element);

/// What comes before the bytes of a one-dimensional array.
std::string npy_header(Scalar element, std::size_t count);

} // namespace cuberef::io
