#pragma once

#include "support/engines.hpp"

#include <cuberef/program.hpp>

#include <map>

namespace cuberef::test {

inline const std::filesystem::path benchmark_folder = CUBEREF_SOURCE_DIR "/bench/kernels";

/// The `.cube` files of a folder, in order.
std::vector<std::filesystem::path> kernels_in(const std::filesystem::path& folder);

/// An array as a kernel sees it: a stray read gives 0 and a stray write is dropped.
template <class T>
struct Checked {
    std::vector<T> values;

    u32 size() const { return static_cast<u32>(values.size()); }
    T operator[](u32 index) const { return index < size() ? values[index] : T{}; }
    void set(u32 index, T value) {
        if (index < size()) values[index] = value;
    }
};

/// Values by parameter name, spelled as in a launch block.
using Overrides = std::map<std::string, std::string>;

/// One launch of a `.cube` file, with its buffers from before and after.
class Launched {
public:
    Launched(const std::filesystem::path& file, const DeviceOptions& options, std::optional<Dim3> cubes = {},
             const Overrides& overrides = {});

    template <class T>
    Checked<T> before(std::string_view name) const {
        return copy<T>(program_.make_inputs()[position(name)]);
    }

    template <class T>
    Checked<T> out() const {
        return copy<T>(buffers_[position("out")]);
    }

    /// Whether every buffer has the same bits in both.
    testing::AssertionResult matches(const Launched& other) const;
    /// Whether `out` has exactly these bits.
    template <class T>
    testing::AssertionResult gave(const Checked<T>& expected) const {
        return same_bits("out", std::as_bytes(std::span(expected.values)), buffers_[position("out")]);
    }
    /// Whether the buffers that are not `mut` are as they were.
    testing::AssertionResult kept_its_inputs() const;

private:
    template <class T>
    static Checked<T> copy(const RawBuffer& raw) {
        const Buffer<T> buffer(raw);
        return {{buffer.begin(), buffer.end()}};
    }

    static testing::AssertionResult same_bits(std::string_view name, std::span<const std::byte> expected,
                                              const RawBuffer& actual);
    testing::AssertionResult holds(const std::vector<RawBuffer>& expected, bool in_outputs_too) const;
    std::size_t position(std::string_view name) const;

    Program program_;
    std::vector<RawBuffer> buffers_;
};

} // namespace cuberef::test
