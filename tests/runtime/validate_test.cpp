#include "on_device.hpp"

namespace cuberef::test {
namespace {

using testing::ElementsAre;

CUBEREF_ON_DEVICE(Validate);

std::string line(const std::string& access, u64 index, u64 length) {
    return fmt::format("[VALIDATION k]: Encountered OOB {} at {}, length is {}", access, index, length);
}

TEST_P(Validate, ReportsEachKindOfAccessAndComputesAsChecked) {
    const Kernel kernel = parse(R"(kernel k(x: [u32x2], none: [u32], out: mut [u32]) {
        shared s: [u32; 2];
        s[9] = 1;
        out[0] = x[1][1] + x[2][0] + s[7] + len(s);
        out[u64::MAX] = none[0];
        out[1] = atomic_add(out[2], 5);
    })");
    const std::vector<u32> x{1, 2, 3, 4}, none;
    std::vector<u32> out{9, 9};
    const LaunchReport report = device({.bounds = Bounds::Validate}).launch(kernel, 1, 1, x, none, out);
    EXPECT_THAT(out, ElementsAre(6, 0));
    EXPECT_THAT(report.messages, ElementsAre(line("read in x", 2, 2), line("read in none", 0, 0),
                                             line("write in out", ~u64{0}, 2), line("read in out", 2, 2)));
    EXPECT_EQ(report.omitted_messages, 0U);
    EXPECT_THAT(device().launch(kernel, 1, 1, x, none, out).messages, ElementsAre());
}

TEST_P(Validate, KeepsTheFirstLinesInOrderAndCountsTheRest) {
    const Kernel kernel = parse(R"(kernel k(x: [u32], out: mut [u32]) {
        if ABSOLUTE_POS % 3 != 0 { out[ABSOLUTE_POS] = x[ABSOLUTE_POS]; }
    })");
    constexpr u32 cubes = 50, dim = 72, plane = 32, length = 40;
    std::vector<std::string> expected;
    for (u32 cube = 0; cube < cubes; ++cube)
        for (u32 first = 0; first < dim; first += plane)
            for (const char* access : {"read in x", "write in out"})
                for (u32 i = cube * dim + first; i < cube * dim + std::min(first + plane, dim); ++i)
                    if (i % 3 != 0 && i >= length) expected.push_back(line(access, i, length));
    const std::size_t omitted = expected.size() - 1000;
    expected.resize(1000);

    std::vector<u32> x(length), out(length);
    for (const unsigned threads : {1U, 2U, 7U}) {
        const Device validating = device({.threads = threads, .bounds = Bounds::Validate});
        const LaunchReport report = validating.launch(kernel, cubes, dim, x, out);
        EXPECT_EQ(report.messages, expected);
        EXPECT_EQ(report.omitted_messages, omitted);
        EXPECT_THAT(validating.launch(kernel, 1, length, x, out).messages, ElementsAre());
    }
}

} // namespace
} // namespace cuberef::test
