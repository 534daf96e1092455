#pragma once

#include "engine/executable.hpp"
#include "ir/builder.hpp"
#include "passes/pipeline.hpp"

#include <cstring>

namespace cuberef::interp::testing {

using Bytes = std::vector<std::byte>;

/// Calls `body` with each Highway target that this CPU has as the best one, until a test fails.
void on_each_target(const std::function<void()>& body);

/// A core kernel, built by hand and run on the interpreter with no passes between.
class Rig {
public:
    explicit Rig(u32 units, u32 plane = 32, Scalar address = Scalar::U32);

    /// Buffers come before arrays. Each returns the memory's number.
    u32 buffer(Type element, Bytes contents, bool writable = true);
    template <class T>
    u32 buffer(const std::vector<T>& contents, bool writable = true) {
        const auto* bytes = reinterpret_cast<const std::byte*>(contents.data());
        return buffer(scalar_of<T>, Bytes(bytes, bytes + contents.size() * sizeof(T)), writable);
    }
    u32 shared(Type element, u64 length);
    u32 constants(Type element, Bytes contents);

    ir::Value unit() { return build.builtin(ir::Builtin::UnitPos); }
    ir::Value apply(ir::Opcode code, ir::Value a, ir::Value b) { return build.apply(code, {a, b}); }
    ir::Value apply(ir::Opcode code, ir::Value a, u64 b) {
        return apply(code, a, ir::constant(a.scalar(), b));
    }
    /// Guarded accesses, in the memory's element type.
    ir::Values load(u32 memory, ir::Value index);
    void store(u32 memory, ir::Value index, ir::Values lanes);
    ir::Values atomic(ir::Opcode code, u32 memory, ir::Values operands);
    void when(ir::Value condition, const std::function<void()>& body);

    /// Finishes and verifies the kernel, if that has not been done.
    const passes::Lowered& finish();
    /// Runs it twice from the same contents: with an inaccessible page after each buffer and the scratch
    /// memory, then before each. Both must agree. Returns what `Executable::run` did.
    u32 run(Dim3 cubes = {}, u64 first = 0);

    template <class T>
    std::vector<T> contents(u32 memory) const {
        std::vector<T> values(buffers[memory].size() / sizeof(T));
        std::memcpy(values.data(), buffers[memory].data(), buffers[memory].size());
        return values;
    }

    passes::Lowered lowered;
    ir::Builder build{lowered.kernel};
    std::vector<Bytes> buffers;
    /// Whether the launch is stopped from the start.
    bool stopped = false;

private:
    bool finished_ = false;
};

constexpr ir::Value word(u32 value) {
    return ir::constant(Scalar::U32, value);
}

/// The low `size` bytes of a word, at element `index`.
u64 element_at(const Bytes& bytes, std::size_t index, unsigned size);
void set_element(Bytes& bytes, std::size_t index, unsigned size, u64 value);

/// SplitMix64, so that a seed means the same everywhere.
class Random {
public:
    explicit Random(u64 seed) : state_(seed) {}

    u64 bits();
    u32 below(std::size_t end) { return static_cast<u32>(bits() % end); }
    template <class T>
    T pick(const std::vector<T>& choices) {
        return choices[below(choices.size())];
    }
    Bytes bytes(std::size_t count);

private:
    u64 state_;
};

} // namespace cuberef::interp::testing
