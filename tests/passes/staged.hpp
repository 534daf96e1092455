#pragma once

#include "ir/verify.hpp"
#include "passes/pipeline.hpp"
#include "text/text.hpp"

#include <cuberef/error.hpp>

#include <gtest/gtest.h>

namespace cuberef::test {

inline ir::Kernel kernel_around(const std::string& body) {
    return text::parse_kernel("kernel k(n: u32, x: [u32], f: [f32], out: mut [u32], g: mut [f32]) {\n" +
                              body + "\n}");
}

/// Through the whole pipeline, with the verifier run after every pass.
inline passes::Lowered lowered(const std::string& body,
                               const passes::Specialisation& specialisation = {.dim = 64}) {
    const passes::PipelineOptions options{
        .observe = [](std::string_view, const ir::Kernel& kernel) { ir::verify(kernel); }};
    passes::Lowered result = passes::lower(kernel_around(body), specialisation, options);
    ir::verify_core(result.kernel);
    return result;
}

inline std::size_t count(const ir::Region& region, const std::function<bool(const ir::Op&)>& matches) {
    std::size_t found = 0;
    ir::walk(region, [&](const ir::Op& op) { found += matches(op) ? 1 : 0; });
    return found;
}

inline std::size_t count(const passes::Lowered& result, ir::Opcode code) {
    return count(result.kernel.body, [&](const ir::Op& op) { return op.code == code; });
}

} // namespace cuberef::test
