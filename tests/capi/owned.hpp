#pragma once

#include <cuberef/cuberef.h>

#include <gmock/gmock.h>

#include <memory>
#include <vector>

namespace cuberef::test {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;
using Options = std::vector<cuberef_option>;

inline constexpr DLDataType float32{kDLFloat, 32, 1}, uint32{kDLUInt, 32, 1}, uint8{kDLUInt, 8, 1};

inline Owned<cuberef_kernel> parse(const std::string& text) {
    cuberef_kernel* kernel = nullptr;
    EXPECT_EQ(cuberef_kernel_parse(text.c_str(), "test.cube", &kernel), CUBEREF_OK) << cuberef_last_error();
    return {kernel, cuberef_kernel_free};
}

inline Owned<cuberef_device> open(const Options& options = {}) {
    cuberef_device* device = nullptr;
    EXPECT_EQ(cuberef_device_create(options.data(), options.size(), &device), CUBEREF_OK)
        << cuberef_last_error();
    return {device, cuberef_device_free};
}

/// A `DLTensor` with storage for its axes.
struct Described {
    void* data;
    DLDataType dtype;
    std::vector<std::int64_t> shape{}, strides{};
    std::uint64_t byte_offset = 0;
    DLDeviceType device = kDLCPU;

    operator DLTensor() const {
        return {data,
                {device, 0},
                static_cast<int>(shape.size()),
                dtype,
                const_cast<std::int64_t*>(shape.data()),
                strides.empty() ? nullptr : const_cast<std::int64_t*>(strides.data()),
                byte_offset};
    }
};

struct Launched {
    cuberef_status status;
    Owned<cuberef_report> report;
};

/// In one cube.
inline Launched launch(const std::string& text, std::uint32_t units, const std::vector<Described>& described,
                       const Options& options = {}, const std::vector<cuberef_details>& details = {}) {
    const std::vector<DLTensor> tensors(described.begin(), described.end());
    cuberef_report* report = nullptr;
    const cuberef_status status =
        cuberef_launch_with(open(options).get(), parse(text).get(), {1, 1, 1}, {units, 1, 1}, tensors.data(),
                            details.empty() ? nullptr : details.data(), tensors.size(), &report);
    return {status, {report, cuberef_report_free}};
}

inline void expect_error(cuberef_status status, const std::string& message,
                         cuberef_status expected = CUBEREF_BAD_INPUT) {
    EXPECT_EQ(status, expected) << message;
    EXPECT_THAT(cuberef_last_error(), testing::HasSubstr(message));
}

} // namespace cuberef::test
