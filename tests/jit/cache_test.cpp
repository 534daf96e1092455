#include "jit/on_each_cpu.hpp"
#include "support/scratch_folder.hpp"

#include <cuberef/program.hpp>

#include <fmt/core.h>

#include <sys/stat.h>
#include <unistd.h>

#include <thread>

namespace cuberef::test {
namespace {

namespace fs = std::filesystem;

class JitCache : public testing::Test {
protected:
    void SetUp() override {
        if (!is_available(Engine::Jit)) GTEST_SKIP() << "this build has no JIT";
    }

    /// Runs a new kernel that stores `number`, and gives what it stored.
    u32 run(u32 number) const {
        u32 result = 0;
        const Program program =
            Program::parse(fmt::format("kernel k(out: mut [u32]) {{ out[0] = {}; }}", number));
        Device(options).launch(program.kernel(), 1, 1, std::span(&result, 1));
        return result;
    }

    std::vector<fs::path> files() const {
        std::vector<fs::path> found;
        for (const std::string& name : folder.entries())
            if (fs::is_regular_file(folder.path() / name)) found.push_back(folder.path() / name);
        return found;
    }

    /// A file that was compiled again is a new one, since it is renamed into place.
    static ino_t identity(const fs::path& file) {
        struct stat status{};
        EXPECT_EQ(lstat(file.c_str(), &status), 0);
        return status.st_ino;
    }

    void expect_recompiled_after(const std::function<void(const fs::path&)>& tamper) const {
        ASSERT_EQ(run(7), 7U);
        const fs::path entry = files().at(0);
        const std::string sound = contents_of(entry);
        tamper(entry);
        const ino_t tampered = identity(entry);
        EXPECT_EQ(run(7), 7U);
        EXPECT_NE(identity(entry), tampered);
        EXPECT_EQ(contents_of(entry), sound);
    }

    ScratchFolder folder;
    DeviceOptions options{.engine = Engine::Jit, .cache_folder = folder.path() / "cache"};
};

TEST_F(JitCache, ServesTheSameKernelAndNoOther) {
    EXPECT_EQ(run(1), 1U);
    const fs::path entry = files().at(0);
    const ino_t first = identity(entry);
    EXPECT_EQ(run(1), 1U);
    EXPECT_EQ(identity(entry), first);
    EXPECT_EQ(run(2), 2U);
    EXPECT_EQ(files().size(), 2U);
}

TEST_F(JitCache, IsPrivate) {
    run(1);
    for (const std::string& name : folder.entries())
        EXPECT_EQ(fs::status(folder.path() / name).permissions() & ~fs::perms::owner_all, fs::perms::none)
            << name;
}

TEST_F(JitCache, CanBeTurnedOff) {
    options.cache = false;
    EXPECT_EQ(run(1), 1U);
    EXPECT_TRUE(folder.entries().empty());
}

TEST_F(JitCache, RecompilesADamagedEntry) {
    expect_recompiled_after([](const fs::path& entry) { fs::resize_file(entry, fs::file_size(entry) / 2); });
    expect_recompiled_after([](const fs::path& entry) { fs::resize_file(entry, 0); });
    expect_recompiled_after([](const fs::path& entry) { std::fstream(entry).seekp(70).put('\xCC'); });
}

TEST_F(JitCache, RecompilesAnotherKernelsEntry) {
    run(8);
    const std::string other = contents_of(files().at(0));
    fs::remove(files().at(0));
    expect_recompiled_after([&](const fs::path& entry) { std::ofstream(entry) << other; });
}

TEST_F(JitCache, RecompilesWhatOthersCouldHaveWritten) {
    expect_recompiled_after([](const fs::path& entry) { fs::permissions(entry, fs::perms::all); });
    const ScratchFolder elsewhere;
    expect_recompiled_after([&](const fs::path& entry) {
        fs::rename(entry, elsewhere.path() / "entry");
        fs::create_symlink(elsewhere.path() / "entry", entry);
    });
}

TEST_F(JitCache, RecompilesAnotherUsersEntry) {
    if (geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
    expect_recompiled_after([](const fs::path& entry) { ASSERT_EQ(chown(entry.c_str(), 1, 1), 0); });
}

TEST_F(JitCache, IsDoneWithoutWhereItCannotBeMade) {
    options.cache_folder = folder.write("file", "") / "cache";
    EXPECT_EQ(run(1), 1U);
}

TEST_F(JitCache, MakesRoomByDroppingTheOldest) {
    run(1);
    const fs::path entry = files().at(0);
    fs::remove(entry);
    for (const int age : {1, 2, 3}) {
        const fs::path old = entry.parent_path() / std::to_string(age);
        std::ofstream(old) << std::string(std::size_t{3} << 19, 'x');
        fs::last_write_time(old, fs::last_write_time(old) - std::chrono::hours(age));
    }
    run(1);
    EXPECT_EQ(files().size(), 3U);
    EXPECT_FALSE(fs::exists(entry.parent_path() / "3"));
}

TEST_F(JitCache, IsSharedByManyWriters) {
    {
        std::vector<std::jthread> writers(4);
        for (std::jthread& writer : writers)
            writer = std::jthread([&] {
                for (u32 number = 0; number < 5; ++number)
                    EXPECT_EQ(run(number), number);
            });
    }
    EXPECT_EQ(files().size(), 5U);
}

} // namespace
} // namespace cuberef::test
