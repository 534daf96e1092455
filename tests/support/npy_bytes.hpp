#pragma once

#include <string>
#include <vector>

namespace cuberef::test {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// A `.npy` file made from the format's description, without the code under test.
inline std::string npy_bytes(const std::string& dtype, const std::string& shape, const std::string& data,
                             bool fortran_order = false, char version = 1) {
    const std::string header = "{'descr': '" + dtype +
                               "', 'fortran_order': " + (fortran_order ? "True" : "False") +
                               ", 'shape': " + shape + ", }  \n";
    std::string length(version == 1 ? 2 : 4, '\0');
    length[0] = static_cast<char>(header.size());
    return std::string("\x93NUMPY") + version + '\0' + length + header + data;
}

} // namespace cuberef::test
