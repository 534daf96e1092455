#include "marked.hpp"

namespace cuberef::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> kernels_in(const char* folder) {
    std::vector<fs::path> files;
    for (const fs::path& file : fs::directory_iterator(fs::path(CUBEREF_SOURCE_DIR) / folder))
        if (file.extension() == ".cube") files.push_back(file);
    return files;
}

TEST(CheckedKernels, TheFaultyOnesAreJudgedAsMarked) {
    const std::vector<fs::path> files = kernels_in("tests/kernels/faulty");
    EXPECT_GE(files.size(), 11);
    for (const fs::path& file : files)
        EXPECT_TRUE(is_judged_as_marked(text_of(file)));
}

TEST(CheckedKernels, TheBenchmarkIsCleanAtFullSize) {
    const std::vector<fs::path> files = kernels_in("bench/kernels");
    EXPECT_EQ(files.size(), 18);
    for (const fs::path& file : files)
        EXPECT_NO_FINDINGS(Program::load(file)) << file;
}

TEST(CheckedKernels, EachOfTheBenchmarksBarriersIsMissed) {
    const std::string barrier = "sync_cube();";
    int removed = 0;
    for (const fs::path& file : kernels_in("bench/kernels")) {
        const std::string text = text_of(file);
        for (std::size_t at = text.find(barrier); at != std::string::npos;
             at = text.find(barrier, at + 1), ++removed) {
            Program program = Program::parse(std::string(text).erase(at, barrier.size()), file);
            program.set_cubes(2);
            // With so few cubes, these would loop over all the input.
            if (file.stem() == "histogram") program.set_argument("x", "uniform(4096, 0, 256)");
            EXPECT_FINDING(FindingKind::Race, program) << file << " without the barrier at byte " << at;
        }
    }
    EXPECT_EQ(removed, 18);
}

} // namespace
} // namespace cuberef::test
