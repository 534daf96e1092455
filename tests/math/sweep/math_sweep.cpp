// Measures the errors that docs/operations.md lists. It takes too long to be a test.

#include "math/support/samples.hpp"
#include "math/sweep/every_input.hpp"

#include <fmt/core.h>

#include <charconv>

using namespace cuberef;
using namespace cuberef::math_test;

namespace {

constexpr std::string_view usage =
    R"(usage: math_sweep every N [FUNCTION...]    unary f32 functions on every Nth run of bit patterns; 1 is all
       math_sweep sample N [FUNCTION...]   each float type on its edge cases and N random inputs
Prints each function's largest error in ULP. The exit status is 1 if any reaches 1.
)";

bool report(Opcode code, Scalar type, const WorstCase& worst) {
    fmt::print("{:13}{:5}{:.4f} at{}\n", ir::info(code).spelling, to_string(type), worst.ulps,
               worst.operands);
    std::fflush(stdout);
    return worst.ulps < 1;
}

bool sample(Opcode code, u64 count) {
    bool within = true;
    for (const Scalar type : float_types) {
        const Columns inputs = samples_for(code, type, count);
        within &=
            report(code, type, worst_by_mpfr(code, inputs, evaluate(Engine::Interp, inputs, just(code))[0]));
    }
    return within;
}

int refuse(std::string_view cause) {
    fmt::print(stderr, "math_sweep: {}\n{}", cause, usage);
    return 2;
}

int measure(const std::vector<std::string_view>& words) {
    if (words.size() < 2 || (words[0] != "every" && words[0] != "sample"))
        return refuse("say what to measure");
    const bool sweeps = words[0] == "every";
    u32 count = 0;
    const char* const end = words[1].data() + words[1].size();
    if (std::from_chars(words[1].begin(), end, count).ptr != end || count == 0)
        return refuse(fmt::format("N must be a positive integer, not `{}`", words[1]));

    const std::vector<Opcode> known = sweeps ? unary_functions() : math_functions();
    std::vector<Opcode> chosen;
    for (const std::string_view name : std::span(words).subspan(2)) {
        const auto found =
            std::ranges::find(known, name, [](Opcode code) { return ir::info(code).spelling; });
        if (found == known.end()) return refuse(fmt::format("`{}` is not such a function", name));
        chosen.push_back(*found);
    }

    bool within = true;
    for (const Opcode code : chosen.empty() ? known : chosen)
        within &= sweeps ? report(code, Scalar::F32, worst_of_f32(code, count)) : sample(code, count);
    return within ? 0 : 1;
}

} // namespace

int main(int argc, char** argv) {
    try {
        return measure({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "math_sweep: %s\n", error.what());
        return 3;
    }
}
