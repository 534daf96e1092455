#pragma once

#include <stdexcept>

namespace cuberef {

/// The base of everything that cuberef throws. `what()` is a complete message for a person.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The kernel, an argument, an option or a file is wrong.
class InputError : public Error {
public:
    using Error::Error;
};

/// The input is well formed but cannot run: a limit, the timeout, a missing engine, no memory.
class LaunchError : public Error {
public:
    using Error::Error;
};

/// A broken invariant: a fault in cuberef itself.
class InternalError : public Error {
public:
    using Error::Error;
};

} // namespace cuberef
