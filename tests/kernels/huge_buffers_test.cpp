// Buffers of gigabytes, where an index or a byte offset outgrows 32 bits. Only the pages that are used exist.
#include "support/engines.hpp"

#include <cuberef/program.hpp>

#include <fmt/core.h>

#include <sys/mman.h>

namespace cuberef::test {
namespace {

constexpr u32 units = 96;

class HugeBuffer : public OnEachEngine {
protected:
    /// Units read and then increase the elements from `first` on, which run past the end, or wrap to the
    /// start.
    static void check(const char* index_type, u64 length, u64 first) {
        void* mapping = mmap(nullptr, length * sizeof(u32), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapping == MAP_FAILED) GTEST_SKIP() << "this system does not hand out that much address space";
        const std::span data(static_cast<u32*>(mapping), length);
        const u64 mask = index_type == std::string("u32") ? ~0U : ~u64{0};
        // Neighbours, a small stride, a wide one, and indices that are known only at run time.
        for (const auto& [step, stride] :
             {std::pair{"1", 1U}, {"3", 3}, {"40", 40}, {"steps[0]", 1}, {"steps[1]", 40}}) {
            SCOPED_TRACE(fmt::format("{} from {} of {}, by {}", index_type, first, length, step));
            const auto index_of = [&](u32 unit) { return (first + u64{unit} * stride) & mask; };
            std::vector<u32> expected(units), seen(units, 1);
            for (u32 unit = 0; unit < units; ++unit)
                if (index_of(unit) < length) expected[unit] = data[index_of(unit)] = 1000 + unit;
            const Program program = Program::parse(fmt::format(
                R"(#[address({0})] kernel huge(first: u64, steps: [u32], data: mut [u32], seen: mut [u32]) {{
                    let i = first as {0} + (UNIT_POS * {1}) as {0};
                    seen[UNIT_POS] = data[i];
                    data[i] += 500;
                }})",
                index_type, step));
            Device({.engine = GetParam()})
                .launch(program.kernel(), 1, units, first, std::array{1U, 40U}, data, seen);
            EXPECT_EQ(seen, expected);
            for (u32 unit = 0; unit < units; ++unit) {
                const u32 after = index_of(unit) < length ? data[index_of(unit)] : 500;
                EXPECT_EQ(after, expected[unit] + 500) << "unit " << unit;
            }
        }
        munmap(mapping, length * sizeof(u32));
    }
};

TEST_P(HugeBuffer, WithU32Indices) {
    constexpr u64 longest = ((u64{1} << 32) - 65536) / sizeof(u32);
    for (const u64 length : {(u64{1} << 28) - 1, (u64{1} << 28) + 9, (u64{1} << 29) + 9, longest})
        check("u32", length, length - 53);
    check("u32", longest, (u64{1} << 32) - 21);
}

TEST_P(HugeBuffer, WithU64Indices) {
    constexpr u64 length = (u64{1} << 32) + 9;
    check("u64", length, length - 53);
    check("u64", length, 0 - u64{21});
}

CUBEREF_ON_EACH_ENGINE(HugeBuffer);

} // namespace
} // namespace cuberef::test
