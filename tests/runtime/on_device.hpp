#pragma once

#include "support/engines.hpp"

#include <cuberef/program.hpp>

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace cuberef::test {

inline Kernel parse(const std::string& text) {
    return Program::parse(text).kernel();
}

/// A fixture whose tests run with each engine, and with `Auto`.
class OnDevice : public OnEachEngine {
protected:
    static Device device(DeviceOptions options = {}) {
        options.engine = GetParam();
        return Device(std::move(options));
    }
};

template <class ErrorType>
auto fails_with(const std::string& text) {
    return testing::ThrowsMessage<ErrorType>(testing::HasSubstr(text));
}

} // namespace cuberef::test

#define CUBEREF_ON_DEVICE(Suite)                                                                             \
    class Suite /* NOLINT(bugprone-macro-parentheses) */ : public cuberef::test::OnDevice {};                \
    INSTANTIATE_TEST_SUITE_P(                                                                                \
        , Suite, testing::Values(Engine::Interp, Engine::Jit, Engine::Auto),                                 \
        [](const auto& run) { return run.param == Engine::Auto ? "auto" : engine_name(run.param); })
