#include "capi/owned.hpp"

namespace cuberef::test {
namespace {

class CQueue : public testing::Test {
protected:
    CQueue() {
        cuberef_queue* made = nullptr;
        EXPECT_EQ(cuberef_queue_create(open().get(), &made), CUBEREF_OK);
        queue.reset(made);
    }

    /// Its kernel, scalar and tensors are all gone when this returns.
    Owned<cuberef_queued> add(const std::string& body, std::uint32_t n, std::uint32_t& cell) {
        const Described scalar{&n, uint32}, buffer{&cell, uint32, {1}};
        const std::array<DLTensor, 2> tensors{scalar, buffer};
        cuberef_queued* queued = nullptr;
        EXPECT_EQ(cuberef_queue_launch(queue.get(),
                                       parse("kernel k(n: u32, x: mut [u32]) {" + body + "}").get(),
                                       {1, 1, 1}, {1, 1, 1}, tensors.data(), nullptr, 2, &queued),
                  CUBEREF_OK);
        return {queued, cuberef_queued_free};
    }

    Owned<cuberef_queue> queue{nullptr, cuberef_queue_free};
};

TEST_F(CQueue, RunsInOrderAndReports) {
    std::uint32_t x = 1;
    add("x[0] += n;", 2, x);
    const Owned<cuberef_queued> last = add("x[0] *= n; print(\"%u\", x[0]);", 5, x);
    cuberef_report* report = nullptr;
    ASSERT_EQ(cuberef_queued_wait(last.get(), &report), CUBEREF_OK);
    EXPECT_STREQ(cuberef_report_messages(report, nullptr)[0], "15");
    cuberef_report_free(report);
    EXPECT_EQ(x, 15);
    EXPECT_EQ(cuberef_queue_wait(queue.get()), CUBEREF_OK);
}

TEST_F(CQueue, ACancelledLaunchFailsThoseThatTakeItsOutput) {
    std::uint32_t x = 0, apart = 0;
    const Owned<cuberef_queued> endless = add("while x[0] != n { x[0] += 2; }", 1, x);
    const Owned<cuberef_queued> dependent = add("x[0] = n;", 1, x);
    add("x[0] = n;", 7, apart);
    bool has_ended = true;
    EXPECT_EQ(cuberef_queued_wait_for(endless.get(), 0.001, &has_ended), CUBEREF_OK);
    EXPECT_FALSE(has_ended);
    EXPECT_EQ(cuberef_queued_cancel(endless.get()), CUBEREF_OK);
    expect_error(cuberef_queue_wait(queue.get()), "was cancelled", CUBEREF_LAUNCH_FAILED);
    expect_error(cuberef_queued_wait(dependent.get(), nullptr), "did not run", CUBEREF_LAUNCH_FAILED);
    EXPECT_EQ(apart, 7);

    add("while x[0] != n { x[0] += 2; }", 1, x);
    EXPECT_EQ(cuberef_queue_cancel(queue.get()), CUBEREF_OK);
    expect_error(cuberef_queue_wait(queue.get()), "was cancelled", CUBEREF_LAUNCH_FAILED);
}

TEST_F(CQueue, RefusesNullHandles) {
    cuberef_queue* made = nullptr;
    expect_error(cuberef_queue_create(nullptr, &made), "`device` is a null pointer");
    expect_error(cuberef_queue_wait(nullptr), "`queue` is a null pointer");
    expect_error(cuberef_queued_wait(nullptr, nullptr), "`queued` is a null pointer");
}

} // namespace
} // namespace cuberef::test
