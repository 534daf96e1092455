#pragma once

#include "engine/executable.hpp"
#include "passes/pipeline.hpp"

/// The LLVM engine. In a build without it, all but `is_built` throw `LaunchError`.
namespace cuberef::jit {

bool is_built();
void require();

/// Code for this CPU, which is freed with the result.
/// It comes from the disk cache, or goes there, if `options` allow.
std::unique_ptr<engine::Executable> compile(const passes::Lowered& lowered,
                                            const DeviceOptions& options = {.cache = false});
bool is_cached(const passes::Lowered& lowered, const DeviceOptions& options);

std::string llvm_listing(const passes::Lowered& lowered);
std::string assembly_listing(const passes::Lowered& lowered);

} // namespace cuberef::jit
