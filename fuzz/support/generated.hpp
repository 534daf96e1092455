#pragma once

#include "generate/generate.hpp"
#include "support/harness.hpp"

#include <cuberef/backend.hpp>

namespace cuberef::harness {

/// A generated kernel with its inputs, and ways to run it or a changed form of it.
class Generated {
public:
    Generated(std::span<const u8> input, const generate::Scope& scope);

    const ir::Kernel& kernel() const { return sample_.kernel; }
    passes::Specialisation specialisation() const;
    Device device(Engine engine, bool specialises = true) const;
    /// With memory of its own.
    Job job() const { return job_.copy(); }

    /// On the interpreter, after only the passes that it needs. `kernel` has the same parameters.
    Job run_unoptimised(ir::Kernel kernel) const;
    /// Fails, naming `suspect`, unless every buffer has the same bits in both.
    void require_same(const Job& expected, std::span<const Argument> actual, std::string_view suspect) const;
    [[noreturn]] void fail(std::string_view complaint) const;

private:
    generate::Sample sample_;
    Job job_;
};

} // namespace cuberef::harness
