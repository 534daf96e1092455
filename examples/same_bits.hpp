#pragma once

#include <cuberef/cuberef.hpp>

#include <cstdio>

/// Launches `kernel` and the kernel in `file` as that file's launch block says, on each engine.
/// Gives an exit status: 0 if they leave the same bits in every buffer.
inline int check_same_bits(const cuberef::Kernel& kernel, const char* file) {
    using namespace cuberef;
    const Program program = Program::load(file);
    const auto run = [&](const Device& device, const Kernel& version) {
        std::vector<RawBuffer> buffers = program.make_inputs();
        device.launch(version, program.cubes().value_or(1), program.dim().value_or(1),
                      program.arguments(buffers));
        return buffers;
    };
    const auto same = [](const RawBuffer& a, const RawBuffer& b) {
        return std::memcmp(a.bytes().data(), b.bytes().data(), a.bytes().size()) == 0;
    };

    int status = 0;
    for (const Engine engine : {Engine::Interp, Engine::Jit}) {
        const char* name = engine == Engine::Jit ? "jit" : "interp";
        if (!is_available(engine)) {
            std::printf("%s: skipped, not in this build\n", name);
            continue;
        }
        const Device device({.engine = engine});
        const bool equal = std::ranges::equal(run(device, kernel), run(device, program.kernel()), same);
        std::printf("%s: %s %s\n", name, equal ? "the same bits as" : "DIFFERS from", file);
        if (!equal) status = 1;
    }
    return status;
}
