// Takes the place of the JIT in a build without LLVM.
#include "jit/jit.hpp"

#include <cuberef/error.hpp>

namespace cuberef::jit {
namespace {

[[noreturn]] void refuse() {
    throw LaunchError(
        "error: this build of cuberef has no JIT; use the interpreter, or build with CUBEREF_JIT=ON");
}

} // namespace

bool is_built() {
    return false;
}
void require() {
    refuse();
}
std::unique_ptr<engine::Executable> compile(const passes::Lowered&, const DeviceOptions&) {
    refuse();
}
bool is_cached(const passes::Lowered&, const DeviceOptions&) {
    return false;
}

std::string llvm_listing(const passes::Lowered&) {
    refuse();
}
std::string assembly_listing(const passes::Lowered&) {
    refuse();
}

} // namespace cuberef::jit
