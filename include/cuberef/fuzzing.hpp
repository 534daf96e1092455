#pragma once

#include <cuberef/backend.hpp>

namespace cuberef {

/// The arguments of one execution, by the names of the kernel's parameters.
class FuzzArguments {
public:
    explicit FuzzArguments(const Job& job) : job_(job) {}

    /// Each throws `InputError` for a wrong name or type.
    const RawBuffer& raw(std::string_view name) const;
    template <Element T>
    Buffer<T> buffer(std::string_view name) const {
        return Buffer<T>(raw(name));
    }
    template <Element T>
    T& scalar(std::string_view name) const {
        return buffer<T>(name)[0];
    }

private:
    const Job& job_;
};

/// Lets libFuzzer look for inputs on which a kernel fails: the checker has a finding, a loop never ends, or
/// an expectation is not met. The kernel's branches, comparisons and indices are its coverage.
///
///     CUBEREF_FUZZ(InputFuzzer(Program::load("decode.cube")).range("count", 0, 65))
///
/// The launch gives the geometry, the buffers' lengths and the first input. Every parameter that is not `mut`
/// varies. A method that takes a name throws `InputError` if the kernel has no such parameter.
class InputFuzzer {
public:
    explicit InputFuzzer(Job job, DeviceOptions options = {});
    explicit InputFuzzer(const Program& program, DeviceOptions options = {})
        : InputFuzzer(Job::from(program), std::move(options)) {}

    /// Leaves a parameter as the launch has it.
    InputFuzzer& keep(std::string_view name);
    /// Also varies a `mut` buffer.
    InputFuzzer& vary(std::string_view name);
    /// Varies a parameter, with `low` <= x < `high` for each of its numbers.
    InputFuzzer& range(std::string_view name, long double low, long double high);
    /// Varies a buffer's length too, from `least` elements up to the launch's.
    InputFuzzer& shorten(std::string_view name, u32 least = 0);
    /// Changes each input before anything else looks at it, for instance to sort it.
    InputFuzzer& prepare(std::function<void(const FuzzArguments&)> change);
    /// Skips the inputs for which `holds` is false.
    InputFuzzer& assume(std::function<bool(const FuzzArguments&)> holds);
    /// Fails if `holds` is false of the arguments after the launch.
    InputFuzzer& expect(std::function<bool(const FuzzArguments&)> holds);
    /// A launch whose cubes go round loops more often than this, in all, counts as endless.
    InputFuzzer& limit_iterations(u64 most);

    struct Outcome {
        /// An assumption did not hold, and nothing ran.
        bool skipped = false;
        /// Why it failed, for a person; empty if it did not.
        std::string failure{};
        /// After a failure, a `.cube` file with these inputs.
        std::string reproducer{};
    };
    /// What an execution has reached. They must be zero before it.
    using Counters = std::array<u8, 1 << 15>;
    /// One execution. Bytes that `input` lacks are those of the launch.
    Outcome run(std::span<const u8> input, Counters* counters = nullptr) const;
    /// The input that stands for the launch as it was given.
    std::vector<u8> first_input() const;

    /// libFuzzer's three entry points, for `CUBEREF_FUZZ`. After a failure, `test` prints it, writes the
    /// reproducer beside libFuzzer's own file, and aborts.
    static int initialize(const InputFuzzer& (*get)(), int* count, char*** words);
    int test(const u8* data, std::size_t size, Counters& counters) const;
    /// Mostly through `usual`. An input keeps its full size, so that each byte keeps its meaning.
    std::size_t mutate(u8* data, std::size_t size, std::size_t room, unsigned seed,
                       std::size_t (*usual)(u8*, std::size_t, std::size_t)) const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace cuberef

/// Makes this source a libFuzzer target for the `InputFuzzer` that the expression gives.
#define CUBEREF_FUZZ(...)                                                                                    \
    static const ::cuberef::InputFuzzer& cuberef_fuzzer() {                                                  \
        static const ::cuberef::InputFuzzer fuzzer = __VA_ARGS__;                                            \
        return fuzzer;                                                                                       \
    }                                                                                                        \
    extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t*, std::size_t, std::size_t);                        \
    extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {                                         \
        return ::cuberef::InputFuzzer::initialize(cuberef_fuzzer, count, words);                             \
    }                                                                                                        \
    extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,   \
                                                   unsigned seed) {                                          \
        return cuberef_fuzzer().mutate(data, size, room, seed, LLVMFuzzerMutate);                            \
    }                                                                                                        \
    extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {                      \
        alignas(64)                                                                                          \
            [[gnu::section("__libfuzzer_extra_counters")]] static ::cuberef::InputFuzzer::Counters counters; \
        return cuberef_fuzzer().test(data, size, counters);                                                  \
    }
