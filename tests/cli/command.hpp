#pragma once

#include "support/npy_bytes.hpp"
#include "support/scratch_folder.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>

namespace cuberef::test {

struct Outcome {
    /// -1 after a signal.
    int status;
    std::string out, err;
};

/// Runs the built command in a folder of its own, which starts with `scale.cube`.
class Command : public testing::Test {
protected:
    Command() {
        folder.write("scale.cube", R"(
kernel scale(a: f32, x: [f32], out: mut [f32], calls: mut [u32]) {
    out[ABSOLUTE_POS] = a * x[ABSOLUTE_POS];
    atomic_add(calls[0], 1);
}
launch cubes(2) dim(2) { a = 2; x = [1, 2, 3, -4]; out = zeros(4); calls = [0]; }
)");
    }

    /// `arguments` and `setup` are shell text.
    Outcome cuberef(const std::string& arguments, const std::string& setup = "true") const {
        const ScratchFolder streams;
        const std::string line = "cd '" + folder.path().string() + "' && " + setup +
                                 " && exec '" CUBEREF_COMMAND "' >'" + (streams.path() / "out").string() +
                                 "' 2>'" + (streams.path() / "err").string() + "' " + arguments;
        const int result = std::system(line.c_str()); // NOLINT(bugprone-command-processor): as a user runs it
        return {WIFEXITED(result) ? WEXITSTATUS(result) : -1, streams.read("out"), streams.read("err")};
    }

    std::string output_of(const std::string& arguments) const {
        const Outcome outcome = cuberef(arguments);
        EXPECT_EQ(outcome.status, 0) << arguments;
        EXPECT_EQ(outcome.err, "") << arguments;
        return outcome.out;
    }

    /// Also checks that the command printed no result and left no file.
    void expect_failure(const std::string& arguments, int status, const std::string& message,
                        const std::string& setup = "true") const {
        const std::set<std::string> before = folder.entries();
        const Outcome outcome = cuberef(arguments, setup);
        EXPECT_EQ(outcome.status, status) << arguments;
        EXPECT_THAT(outcome.err, testing::HasSubstr(message)) << arguments;
        EXPECT_EQ(outcome.out, "") << arguments;
        EXPECT_EQ(folder.entries(), before) << arguments;
    }

    /// A written `.npy` file without its header.
    std::string data_in(const std::string& name) const { return folder.read(name).substr(128); }

    ScratchFolder folder;
};

} // namespace cuberef::test
