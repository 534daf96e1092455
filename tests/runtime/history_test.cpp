#include "runtime/on_device.hpp"

namespace cuberef::test {
namespace {

/// A pool whose parts start at any element, so that they share words of the history.
class Pool : public testing::Test {
protected:
    Argument part(std::size_t first, std::size_t count) {
        return Argument(std::span(memory).subspan(first, count)).with_history(history, first * sizeof(u32));
    }

    /// Of the elements of a part, as the checker sees them: the first unwritten one, and how many there are.
    std::pair<u64, u64> unwritten_in(std::size_t first, u32 count) {
        std::vector<u32> out(count);
        const LaunchReport report = checking.launch(copy, 1, count, part(first, count), out);
        if (report.findings.empty()) return {0, 0};
        EXPECT_EQ(report.findings[0].kind, FindingKind::Uninitialized);
        return {report.findings[0].index, report.findings[0].count};
    }

    const Kernel copy =
        parse("kernel copy(x: [u32], out: mut [u32]) { if x[UNIT_POS] != 3 { out[UNIT_POS] = 1; } }");
    const Kernel fill = parse("kernel fill(out: mut [u32]) { out[UNIT_POS] = 1; }");
    const Device checking{{.check = true}};
    std::vector<u32> memory = std::vector<u32>(200);
    const WriteHistory history{memory.size() * sizeof(u32)};
};

using Unwritten = std::pair<u64, u64>;

TEST_F(Pool, RemembersWhatCheckedLaunchesWroteInEachPart) {
    EXPECT_EQ(unwritten_in(37, 50), Unwritten(0, 50));
    checking.launch(fill, 1, 30, part(37, 50));
    EXPECT_EQ(unwritten_in(37, 50), Unwritten(30, 20));
    EXPECT_EQ(unwritten_in(36, 31), Unwritten(0, 1));
    EXPECT_EQ(unwritten_in(37, 30), Unwritten(0, 0));
}

TEST_F(Pool, FollowsTheHostsWritesAndReuse) {
    history.mark_written(0, history.bytes());
    EXPECT_EQ(unwritten_in(0, 200), Unwritten(0, 0));
    history.mark_unwritten(21 * sizeof(u32), 90 * sizeof(u32));
    EXPECT_EQ(unwritten_in(3, 190), Unwritten(18, 90));
}

TEST_F(Pool, TakesAnUncheckedLaunchToWriteItsOwnPartOnly) {
    Device().launch(fill, 1, 1, part(10, 5));
    EXPECT_EQ(unwritten_in(10, 9), Unwritten(5, 4));
}

TEST_F(Pool, OverlappingArgumentsShareIt) {
    const Kernel relay = parse(R"(kernel k(a: mut [u32], b: [u32], out: mut [u32]) {
        a[2] = 1;
        if b[0] == 1 { out[0] = 1; }
        if b[1] == 1 { out[0] = 2; }
    })");
    std::vector<u32> out(1);
    const LaunchReport report = checking.launch(relay, 1, 1, part(5, 9), part(7, 9), out);
    ASSERT_EQ(report.findings.size(), 1);
    EXPECT_EQ(report.findings[0].index, 1);
}

TEST_F(Pool, RefusesWhatItCannotDescribe) {
    EXPECT_THAT([&] { Argument(memory).with_history(history, 1); }, fails_with<InputError>("past the end"));
    EXPECT_THAT([&] { history.mark_written(8, ~std::size_t{0}); }, fails_with<InputError>("past the end"));
    EXPECT_THAT([&] { history.mark_unwritten(801, 0); }, fails_with<InputError>("past the end"));
    EXPECT_THAT([&] { Argument(1U).with_history(history); }, fails_with<InputError>("scalar"));
    EXPECT_THAT([&] { Argument(Buffer<u32>(1)).with_history(history); }, fails_with<InputError>("its own"));
}

} // namespace
} // namespace cuberef::test
