#include "launched.hpp"

#include <fmt/core.h>

namespace cuberef::test {

std::vector<std::filesystem::path> kernels_in(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> files;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder))
        if (file.extension() == ".cube") files.push_back(file);
    std::ranges::sort(files);
    return files;
}

Launched::Launched(const std::filesystem::path& file, const DeviceOptions& options, std::optional<Dim3> cubes,
                   const Overrides& overrides)
    : program_(Program::load(file)) {
    for (const auto& [name, value] : overrides)
        program_.set_argument(name, value);
    buffers_ = program_.make_inputs();
    const std::vector<Argument> arguments = program_.arguments(buffers_);
    const LaunchReport report =
        Device(options).launch(program_.kernel(), cubes.value_or(program_.cubes().value_or(0)),
                               program_.dim().value_or(0), std::span(arguments));
    EXPECT_EQ(report.engine, options.engine);
}

testing::AssertionResult Launched::matches(const Launched& other) const {
    return holds(other.buffers_, true);
}

testing::AssertionResult Launched::kept_its_inputs() const {
    return holds(program_.make_inputs(), false);
}

testing::AssertionResult Launched::holds(const std::vector<RawBuffer>& expected, bool in_outputs_too) const {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        const Parameter& parameter = program_.kernel().parameters()[i];
        if (parameter.is_mutable && !in_outputs_too) continue;
        if (auto result = same_bits(parameter.name, expected[i].bytes(), buffers_[i]); !result) return result;
    }
    return testing::AssertionSuccess();
}

testing::AssertionResult Launched::same_bits(std::string_view name, std::span<const std::byte> expected,
                                             const RawBuffer& actual) {
    const std::span<const std::byte> bytes = actual.bytes();
    if (expected.size() != bytes.size()) return testing::AssertionFailure() << name << " has another size";
    if (bytes.empty() || std::memcmp(expected.data(), bytes.data(), bytes.size()) == 0)
        return testing::AssertionSuccess();
    const std::size_t width = size_of(actual.element());
    const std::size_t index = (std::ranges::mismatch(bytes, expected).in1 - bytes.begin()) / width;
    const auto bits = [&](std::span<const std::byte> buffer) {
        u64 value = 0;
        std::memcpy(&value, &buffer[index * width], std::min(width, sizeof value));
        return value;
    };
    return testing::AssertionFailure()
           << fmt::format("{}[{}] is {:#x}, not {:#x}", name, index, bits(bytes), bits(expected));
}

std::size_t Launched::position(std::string_view name) const {
    const auto parameters = program_.kernel().parameters();
    return std::ranges::find(parameters, name, &Parameter::name) - parameters.begin();
}

} // namespace cuberef::test
