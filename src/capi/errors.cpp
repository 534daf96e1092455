#include "capi/errors.hpp"

#include <cuberef/error.hpp>

#include <string>

namespace cuberef::capi {
namespace {

constexpr const char* out_of_memory = "error: out of memory";

thread_local std::string kept;
thread_local const char* last_error = "";

cuberef_status record(cuberef_status status, const char* message) noexcept {
    try {
        kept = message;
        last_error = kept.c_str();
    } catch (const std::bad_alloc&) {
        last_error = out_of_memory;
    }
    return status;
}

} // namespace

cuberef_status record_exception() noexcept {
    try {
        throw;
    } catch (const InputError& error) {
        return record(CUBEREF_BAD_INPUT, error.what());
    } catch (const LaunchError& error) {
        return record(CUBEREF_LAUNCH_FAILED, error.what());
    } catch (const std::bad_alloc&) {
        return record(CUBEREF_LAUNCH_FAILED, out_of_memory);
    } catch (const std::exception& error) {
        return record(CUBEREF_INTERNAL_ERROR, error.what());
    } catch (...) {
        return record(CUBEREF_INTERNAL_ERROR, "internal error: an exception of an unknown type");
    }
}

void reject_null(std::string_view name) {
    throw InputError("error: `" + std::string(name) + "` is a null pointer");
}

} // namespace cuberef::capi

const char* cuberef_last_error() {
    return cuberef::capi::last_error;
}

const char* cuberef_version() {
    return CUBEREF_VERSION;
}
