#pragma once

#include <cuberef/error.hpp>

#include <functional>
#include <string>

namespace cuberef::test {

/// The message of the `Expected` that `action` throws. Any other exception fails the test.
template <class Expected = InputError>
std::string failure_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Expected& error) {
        return error.what();
    }
    return "nothing was thrown";
}

} // namespace cuberef::test
