#pragma once

#include "passes/pipeline.hpp"

#include <filesystem>

namespace cuberef::jit {

/// A kernel's machine code, ready to link.
struct Object {
    std::string bytes;
    u64 scratch_bytes = 0;
};

/// One kernel's place in the cache of compiled code. Nothing that goes wrong with the disk is an error: the
/// kernel is then compiled. docs/compiling.md has the rules.
class CacheEntry {
public:
    /// `machine` names all that decides the code, beyond the kernel and this library's source.
    CacheEntry(const DeviceOptions& options, const passes::Lowered& lowered, const std::string& machine);

    std::optional<Object> read() const;
    void write(const Object& object) const;

private:
    /// Empty if there is no cache.
    std::filesystem::path file_;
    std::string key_;
};

} // namespace cuberef::jit
