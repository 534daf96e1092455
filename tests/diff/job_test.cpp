#include "fakes.hpp"

#include "support/failure.hpp"

namespace cuberef::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Job, ItsTextHoldsEveryBit) {
    const Job job =
        job_of(R"(kernel k(a: c32, t: Tensor<f16>, x: [f32x2], b: [bool], z: mut [u8], u: mut [i64]) {}
launch cubes(1, 2, 3) dim(4, 5) {
    a = c32(1, -0.0); t = uniform(600, -9, 9) shape(20, 30) strides(1, 20);
    x = [f32::from_bits(0xFFC00123), 1e-45]; b = [true, false]; z = zeros(7); u = uninit(3);
})");
    const Job again = job_of(job.text());
    EXPECT_EQ(again.cubes, Dim3(1, 2, 3));
    EXPECT_EQ(again.dim, Dim3(4, 5));
    for (std::size_t i = 0; i < job.inputs.size(); ++i) {
        EXPECT_TRUE(std::ranges::equal(job.inputs[i].bytes(), again.inputs[i].bytes())) << i;
        EXPECT_TRUE(std::ranges::equal(job.inputs[i].metadata(), again.inputs[i].metadata())) << i;
    }
    EXPECT_THAT(job.text(), HasSubstr("z = zeros(7);\n    u = uninit(3);"));
}

TEST(Job, CopiesKeepABufferThatIsPassedTwice) {
    std::vector<f32> data{1, 2, 3, 4};
    const Job job =
        Job::from(Program::parse(scale).kernel(), 2, 2, std::vector<Argument>{3.F, data, data}).copy();
    launch_correctly(job);
    EXPECT_THAT(values_of<f32>(job.inputs[1]), ElementsAre(3, 6, 9, 12));
    EXPECT_THAT(data, ElementsAre(1, 2, 3, 4));
    EXPECT_THAT(failure_of([&] { job.text(); }), HasSubstr("`x` and `out` share their memory"));
}

TEST(Job, RefusesWhatItCannotReproduce) {
    std::vector<f32> data(5);
    const Kernel kernel = Program::parse(scale).kernel();
    const std::vector<Argument> shifted{3.F, std::span(data).first(4), std::span(data).last(4)};
    EXPECT_THAT(failure_of([&] { Job::from(kernel, 2, 2, shifted); }), HasSubstr("overlap in part"));
    EXPECT_THAT(failure_of([&] { Job::from(kernel, 2, 2, {}); }), HasSubstr("takes 3 arguments"));
    EXPECT_THAT(failure_of([] { job_of("kernel k() {} launch dim(1)"); }), HasSubstr("has no `cubes`"));
}

} // namespace
} // namespace cuberef::test
