// The commands diff, compare and fuzz, with shell scripts for backends.
#include "command.hpp"

#include <nlohmann/json.hpp>

namespace cuberef::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

class Comparing : public Command {
protected:
    /// Gives the flag for a backend that runs `first`, and then the launch in the folder `$1`.
    std::string backend(const std::string& first) const {
        folder.write("backend.sh", first + "\nexec '" CUBEREF_COMMAND "' run --engine interp --threads 1 " +
                                       R"("$1/kernel.cube" --out "$1/out")");
        return " --against 'exec:sh backend.sh'";
    }

    json json_of(const std::string& arguments, int status) const {
        const Outcome outcome = cuberef(arguments + " --json");
        EXPECT_EQ(outcome.status, status) << arguments << "\n" << outcome.err;
        return json::parse(outcome.out);
    }
};

using DiffCommand = Comparing;
using CompareCommand = Comparing;
using FuzzCommand = Comparing;

TEST_F(DiffCommand, AnEngineAndTheExampleBackendMatch) {
    EXPECT_THAT(output_of("diff scale.cube --against auto"),
                HasSubstr("scale on auto: matches the reference"));
    EXPECT_THAT(output_of("diff scale.cube --against \"exec:'" CUBEREF_SOURCE_DIR
                          "/examples/backend.sh' '" CUBEREF_COMMAND "'\""),
                HasSubstr("matches the reference"));
}

TEST_F(DiffCommand, AWrongResultInEachForm) {
    const std::string against = backend(R"(sed -i 's/ \* / + /' "$1/kernel.cube")");
    const json report = json_of("diff scale.cube --html page.html --out kept" + against, 1);
    EXPECT_EQ(report["verdict"], "backend-fault");
    EXPECT_EQ(report["mismatches"], 3);
    EXPECT_EQ(report["first"]["actual"], "3.0");
    EXPECT_EQ(report["first"]["writer"],
              json({{"cube", 0}, {"unit", 0}, {"file", "scale.cube"}, {"line", 3}}));
    EXPECT_THAT(folder.read("page.html"), HasSubstr("<svg"));
    EXPECT_EQ(data_in("kept/out.npy"), bytes_of<float>({2, 4, 6, -8}));
    EXPECT_EQ(data_in("kept/backend/out.npy"), bytes_of<float>({3, 4, 5, -2}));
    EXPECT_EQ(json_of("diff scale.cube --abs 6" + against, 0)["verdict"], "match");
}

TEST_F(DiffCommand, ABackendThatFailsIsAFinding) {
    for (const auto& [script, failure, message] : {std::tuple{"kill -s SEGV $$", "crash", "signal 11"},
                                                   {"echo no compiler; exit 4", "error", "no compiler"},
                                                   {"exit 0", "error", "cannot read out/out.npy"}}) {
        const json report = json_of("diff scale.cube" + backend(script), 1);
        EXPECT_EQ(report["failure"], failure);
        EXPECT_THAT(report["message"].get<std::string>(), HasSubstr(message));
    }
    EXPECT_EQ(json_of("diff scale.cube --timeout 0.3" + backend("sleep 1000"), 1)["failure"], "hang");
}

TEST_F(DiffCommand, RefusesWhatCannotBeCompared) {
    expect_failure("diff scale.cube" + backend("echo no atomics; exit 77"), 3, "no atomics");
    expect_failure("diff scale.cube", 2, "--against is required");
    expect_failure("diff scale.cube --against vulkan", 2, "no backend \"vulkan\"");
    expect_failure("diff scale.cube --against exec:./absent", 2, "cannot run the command `./absent`");
    expect_failure("diff scale.cube --against interp --rel -1", 2, "--rel takes a number");
    expect_failure("diff scale.cube --against interp --defined race,bad", 2, "not `bad`");
    expect_failure("diff scale.cube --against interp --html scale.cube/page.html", 2, "scale.cube");
}

TEST_F(CompareCommand, ByBitsOrWithATolerance) {
    folder.write("a.npy", npy_bytes("<f4", "(2, 2)", bytes_of<float>({1, 2, 3, 4})));
    folder.write("turned.npy", npy_bytes("<f4", "(2, 2)", bytes_of<float>({1, 3, 2, 4}), true));
    folder.write("b.npy", npy_bytes("<f4", "(4,)", bytes_of<float>({1, 2, 3.5, 4})));
    EXPECT_THAT(output_of("compare a.npy turned.npy"), HasSubstr("turned.npy matches a.npy"));
    const Outcome outcome = cuberef("compare a.npy b.npy --html page.html");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, HasSubstr("b[2] (row 1, column 0) is 3.5, not 3.0"));
    EXPECT_THAT(folder.read("page.html"), HasSubstr("2 rows of 2 columns"));
    EXPECT_EQ(json_of("compare a.npy b.npy --rel 0.2", 0)["largest_absolute"], 0.5);
}

TEST_F(CompareCommand, RefusesArraysThatAreNotAlike) {
    folder.write("a.npy", npy_bytes("|u1", "(2, 3)", "abcdef"));
    folder.write("b.npy", npy_bytes("|u1", "(3, 2)", "abcdef"));
    folder.write("c.npy", npy_bytes("|i1", "(2, 3)", "abcdef"));
    expect_failure("compare a.npy b.npy", 2, "a.npy has shape [2, 3], but b.npy has [3, 2]");
    expect_failure("compare a.npy c.npy", 2, "c.npy holds int8");
    expect_failure("compare a.npy scale.cube", 2, "is not a .npy file");
}

TEST_F(FuzzCommand, TheEnginesAgreeAndNothingIsLeftBehind) {
    const std::set<std::string> before = folder.entries();
    const json report = json_of("fuzz --against jit --seed 5 --cases 150", 0);
    EXPECT_EQ(report["cases"], 150);
    EXPECT_EQ(report["mismatches"], 0);
    EXPECT_GT(report["coverage"]["ops"], 90);
    EXPECT_EQ(folder.entries(), before);
}

TEST_F(FuzzCommand, ACrashIsShrunkToAFileThatShowsIt) {
    const std::string against = backend(R"(if grep -q 'plane_' "$1/kernel.cube" &&
! grep -q 'kernel probe' "$1/kernel.cube"; then kill -s ABRT $$; fi)");
    const json report = json_of("fuzz --cases 200 --stop-after 1 --junit fuzz.xml" + against, 1);
    const json& found = report["reproducers"].at(0);
    const std::string file = found["file"], text = folder.read(file);
    EXPECT_LE(std::ranges::count(text, '\n'), 15) << text;
    EXPECT_THAT(output_of("check " + file), HasSubstr("no findings"));
    EXPECT_EQ(json_of(found["command"].get<std::string>().substr(sizeof "cuberef"), 1)["failure"], "crash");
    EXPECT_THAT(folder.read("fuzz.xml"), AllOf(HasSubstr("failures=\"1\""), HasSubstr("plane_")));
}

TEST_F(FuzzCommand, KeepsToWhatABackendSaysItHas) {
    const std::string against =
        backend(R"(if grep -qE '\bu64|atomic_' "$1/kernel.cube"; then echo lacked; exit 77; fi)");
    const json report = json_of("fuzz --cases 25" + against, 0);
    EXPECT_EQ(report["cases"], 25);
}

TEST_F(FuzzCommand, GoesOnAfterAnInterrupt) {
    const std::string campaign = "fuzz --cases 12 --threads 1 --out state" + backend(R"(
grep -q 'kernel probe' "$1/kernel.cube" || printf x >>calls
if [ -e pid ] && grep -qs xxxxxxxx calls; then sleep 0.3; kill -s INT $(cat pid); rm pid; fi)");
    const Outcome stopped = cuberef(campaign, "echo $$ >pid");
    EXPECT_EQ(stopped.status, 3);
    EXPECT_THAT(stopped.err, HasSubstr("the same command goes on from there"));
    const std::string state =
        "state/" + std::filesystem::directory_iterator(folder.path() / "state")->path().filename().string();
    const std::string saved = folder.read(state);

    folder.write(state, R"({"version": 2})");
    expect_failure(campaign, 2, "is from a later release");
    folder.write(state, saved.substr(0, saved.size() / 2));
    expect_failure(campaign, 2, "is damaged");

    folder.write(state, saved);
    folder.write("calls", "");
    const json resumed = json_of(campaign, 0);
    const int done = json::parse(saved)["tally"]["done"];
    EXPECT_EQ(folder.read("calls").size(), 12 - done);
    EXPECT_EQ(resumed["cases"], 12);
    EXPECT_EQ(resumed["coverage"], json_of(campaign, 0)["coverage"]);
}

TEST_F(FuzzCommand, WrongFlags) {
    expect_failure("fuzz --against interp --shard 5/4", 2, "--shard takes I/N");
    expect_failure("fuzz --against interp --cases 0", 2, "--cases takes a positive");
    expect_failure("fuzz --against interp --without f16,u32", 2, "not `u32`");
    expect_failure("fuzz --against exec:./absent", 2, "cannot run the command");
    expect_failure("fuzz --cases 2" + backend("echo no device; exit 77"), 3,
                   "ran none of the kernels: no device");
}

} // namespace
} // namespace cuberef::test
