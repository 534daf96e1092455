#pragma once

#include <cuberef/diff.hpp>

#include <gmock/gmock.h>

namespace cuberef::test {

/// A backend that is whatever function it is given.
class FakeBackend final : public Backend {
public:
    explicit FakeBackend(std::function<void(const Job&)> launch, BackendTraits traits = {})
        : launch_(std::move(launch)), traits_(std::move(traits)) {}

    std::string name() const override { return "fake"; }
    BackendTraits traits() const override { return traits_; }
    void launch(const Job& job) override { launch_(job); }

private:
    std::function<void(const Job&)> launch_;
    BackendTraits traits_;
};

inline void launch_correctly(const Job& job) {
    job.launch_on(Device({.engine = Engine::Interp, .threads = 1}));
}

inline Job job_of(const std::string& text) {
    return Job::from(Program::parse(text, "test.cube"));
}

template <class T>
std::vector<T> values_of(const RawBuffer& buffer) {
    const Buffer<T> typed(buffer);
    return {typed.begin(), typed.end()};
}

/// The report on a backend that computes the right results, and then has `tamper` change them.
inline DiffReport diff_tampered(const std::string& text, const std::function<void(const Job&)>& tamper,
                                const DiffOptions& options = {}) {
    FakeBackend backend([&](const Job& job) {
        launch_correctly(job);
        tamper(job);
    });
    return diff(job_of(text), backend, options);
}

inline constexpr const char* scale = R"(kernel scale(a: f32, x: [f32], out: mut [f32]) {
    out[ABSOLUTE_POS] = a * x[ABSOLUTE_POS];
}
launch cubes(2) dim(2) { a = 2; x = [1, 2, 3, -4]; out = uninit(4); }
)";

} // namespace cuberef::test
