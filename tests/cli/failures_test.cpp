#include "command.hpp"

#include <cuberef/device.hpp>

#include <csignal>

namespace cuberef::test {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

constexpr const char* endless =
    "kernel spin(out: mut [u32]) {\n    while out[0] == 0 {\n        out[1] += 1;\n    }\n}\n"
    "launch cubes(1) dim(1) { out = zeros(2); }";

TEST_F(Command, WrongUsage) {
    for (const auto& [arguments, message] : Cases{
             {"", "give a command; the commands are run, "},
             {"rum scale.cube", "unknown command `rum`"},
             {"run", "FILE is required"},
             {"run scale.cube other.cube", "not expected: other.cube"},
             {"run scale.cube --fast", "not expected: --fast"},
             {"run scale.cube --threads", "--threads: 1 required N missing"},
             {"emit scale.cube", "--to is required"},
             {"emit scale.cube --to c", "--to takes ir, llvm, asm, cuda or opencl, not `c`"},
             {"emit scale.cube --to asm --lowered", "--lowered goes with --to ir"},
         })
        expect_failure(arguments, 2, message);
}

TEST_F(Command, WrongFlagValues) {
    for (const auto& [flags, message] : Cases{
             {"--engine gpu", "--engine takes auto, interp, jit, cuda or opencl, not `gpu`"},
             {"--bounds none", "--bounds takes checked, validate, strict, clamp or unchecked, not `none`"},
             {"--threads 0", "--threads takes a positive whole number, not `0`"},
             {"--threads -1", "--threads takes a positive whole number, not `-1`"},
             {"--threads 1000000", "threads is over the limit"},
             {"--plane 12", "the plane width is 1, 4, 8, 16, 32 or 64, not 12"},
             {"--profile toaster", "there is no profile \"toaster\""},
             {"--repeat 1.5", "--repeat takes a positive whole number, not `1.5`"},
             {"--repeat 4000000000", "--repeat takes at most 10000000"},
             {"--timeout nan", "--timeout takes a positive number of seconds, not `nan`"},
             {"--timeout -1", "--timeout takes a positive number of seconds, not `-1`"},
             {"--cubes 1,2,3,4", "--cubes takes X, X,Y or X,Y,Z"},
             {"--cubes 4294967296", "each a whole number below 2^32, not `4294967296`"},
             {"--dim 2,", "--dim takes X, X,Y or X,Y,Z"},
             {"--dim 0", "has no units"},
         })
        expect_failure("run scale.cube --out result " + flags, 2, message);
}

TEST_F(Command, WrongKernelArguments) {
    folder.write("f64.npy", npy_bytes("<f8", "(1,)", "12345678"));
    folder.write("cut.npy", npy_bytes("<f4", "(4,)", "1234"));
    for (const auto& [argument, message] : Cases{
             {"a", "--arg takes NAME=VALUE, not `a`"},
             {"b=1", "kernel \"scale\" has no parameter `b`; it has a, x, out, calls"},
             {"a=", "expected a number, found the end"},
             {"a=two", "<argument a>:1:1: error: expected a number, found `two`\ntwo\n^"},
             {"a=1,5", "expected the end of the value, found `,`"},
             {"a=[1]", "`a` is a scalar; give it one f32"},
             {"a=f64.npy", "`a` is a scalar; give it one f32"},
             {"x=3", "`x` is a buffer"},
             {"calls=[-1]", "-1 does not fit u32"},
             {"x=zeros(-1)", "-1 does not fit u64"},
             {"x=uniform(4)", "expected `,`, found `)`"},
             {"x=gone.npy", "gone.npy: No such file or directory (argument `x`)"},
             {"x=scale.cube", "scale.cube is not a .npy file"},
             {"x=f64.npy", "f64.npy holds float64, not f32; save `array.astype(\"float32\")`"},
             {"x=cut.npy", "cut.npy is cut short: its shape needs 16 bytes of data, and it has 4"},
         })
        expect_failure("run scale.cube --out result --arg '" + argument + "'", 2, message);
}

TEST_F(Command, BadSources) {
    folder.write("typo.cube", "kernel k(out: mut [u8]) {\n    out[0] = 300;\n}");
    folder.write("bare.cube", "kernel k(x: [f32x4]) {}");
    folder.write("binary.cube", npy_bytes("|u1", "()", "a"));
    std::filesystem::resize_file(folder.write("huge.cube", ""), (64 << 20) + 1);
    for (const auto& [arguments, message] : Cases{
             {"gone.cube", "cannot read gone.cube: No such file or directory"},
             {".", "cannot read .: Is a directory"},
             {"huge.cube", "huge.cube is over the limit of 64 MiB"},
             {"binary.cube", "binary.cube:1:1: error: unexpected byte 0x93"},
             {"typo.cube", "typo.cube:2:14: error: 300 does not fit u8\n    out[0] = 300;\n             ^\n"},
             {"bare.cube",
              "bare.cube gives no `cubes`; add `cubes(N)` to a launch block, or pass `--cubes N`"},
             {"bare.cube --cubes 1", "bare.cube gives no `dim`"},
             {"bare.cube --cubes 1 --dim 1", "bare.cube:1:10: error: `x` has no value"},
             {"bare.cube --cubes 1 --dim 1 --arg 'x=iota(6)'", "not a whole number of f32x4 lines"},
         })
        expect_failure("run --out result " + arguments, 2, message);
}

TEST_F(Command, LaunchesThatCannotRun) {
    folder.write("spin.cube", endless);
    folder.write("shared.cube", "kernel k() { shared t: [f32; 1 << 20]; } launch cubes(1) dim(1)");
    for (const auto& [arguments, message] : Cases{
             {"scale.cube --dim 1025", "1025 units per cube is over the default profile's limit of 1024"},
             {"scale.cube --profile webgpu --cubes 1,65536", "65536 cubes along y is over"},
             {"scale.cube --arg 'x=zeros(1_000_000_000_000_000)'", "does not fit the machine's"},
             {"shared.cube", "bytes of shared memory is over"},
             {"spin.cube --timeout 0.05", "the launch passed its timeout"},
         })
        expect_failure("run --out new/result " + arguments, 3, message);
    expect_failure("run scale.cube --engine cuda", 3, "there is no CUDA device",
                   "export CUDA_VISIBLE_DEVICES=");
    expect_failure("run scale.cube --engine opencl", 3, "there is no OpenCL device",
                   "export OCL_ICD_VENDORS=.");
}

TEST_F(Command, CtrlCNamesTheLoopAndWritesNothing) {
    folder.write("spin.cube", endless);
    std::signal(SIGINT, SIG_DFL);
    // The shell becomes the command, which is in its loop long before it has had 30 ticks of the CPU.
    const std::string press =
        "{ (while ticks=$(cut -d' ' -f14 /proc/$$/stat) && [ $ticks -lt 30 ]; do sleep 0.05; done; "
        "[ -z $ticks ] || kill -INT $$) & }";
    for (const std::string engine : {"interp", is_available(Engine::Jit) ? "jit" : "auto"})
        expect_failure("run spin.cube --out result --engine " + engine, 3,
                       "spin.cube:2:5: error: the launch was cancelled in this loop", press);
}

// Were the folder tried only after the launch, these would end in the timeout.
TEST_F(Command, ABadOutputFolderFailsBeforeTheLaunch) {
    folder.write("spin.cube", endless);
    folder.write("taken/out.npy/file", "");
    for (const auto& [out, message] : Cases{
             {"''", "--out takes a folder"},
             {"scale.cube", "cannot create the folder scale.cube"},
             {"scale.cube/inner", "cannot create the folder scale.cube/inner: Not a directory"},
             {"taken", "cannot write taken/out.npy: Is a directory"},
         })
        expect_failure("run spin.cube --timeout 10 --out " + out, 2, message);
}

TEST_F(Command, AFailedWriteLeavesEarlierOutputsAsTheyWere) {
    folder.write("result/out.npy", "earlier");
    expect_failure("run scale.cube --out result --arg 'calls=zeros(100000)'", 2,
                   "cannot write result/calls.npy: File too large", "ulimit -f 64");
    EXPECT_EQ(folder.read("result/out.npy"), "earlier");
}

TEST_F(Command, AnUnwritableStandardOutputIsAFailure) {
    expect_failure("emit scale.cube --to ir 1<scale.cube", 2, "cannot write the output");
}

} // namespace
} // namespace cuberef::test
