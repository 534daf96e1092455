#pragma once

#include "support/engines.hpp"
#include "support/failure.hpp"
#include "text/text.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <fstream>

namespace cuberef::test {

/// Parses `source`, prints it and parses that, so that every kernel here tests the printer too.
inline Kernel reprinted(const std::string& source) {
    const std::string listing = text::print(text::parse_kernel(source));
    EXPECT_EQ(text::print(text::parse_kernel(listing)), listing);
    return Kernel(text::parse_kernel(listing));
}

inline std::string parse_error(const std::string& source) {
    return failure_of([&] { text::parse_kernel(source); });
}

struct Column {
    std::string name;
    RawBuffer data;

    std::string type() const { return to_string(data.element()); }
    u64 bits(std::size_t i) const {
        u64 value = 0;
        const unsigned size = size_of(data.element());
        std::memcpy(&value, &data.bytes()[i * size], size);
        return value;
    }
};

/// A recording from an NVIDIA H100 (CUDA 13.0): for each column a line `NAME TYPE COUNT`, then that many
/// little-endian elements.
inline std::vector<Column> read_columns(const std::string& file_name) {
    std::ifstream file(CUBEREF_SOURCE_DIR "/tests/model/" + file_name, std::ios::binary);
    std::vector<Column> columns;
    std::string name;
    std::string type;
    std::size_t count = 0;
    while (file >> name >> type >> count) {
        const RawBuffer data(parse_type(type).value_or(Type()).scalar, count);
        file.ignore().read(reinterpret_cast<char*>(data.bytes().data()), std::ssize(data.bytes()));
        columns.push_back({name, data});
    }
    return columns;
}

class OnDevice : public OnEachEngine {
protected:
    static Device device(std::string profile = "default", u32 plane = 0) {
        return Device({.engine = GetParam(), .plane = plane, .profile = std::move(profile)});
    }
};

} // namespace cuberef::test
