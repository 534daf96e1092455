#include "cli/json.hpp"

#include <cuberef/error.hpp>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

namespace cuberef::cli {

// Each is in a file of the same name.
std::unique_ptr<Command> run_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> diff_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> fuzz_command();
std::unique_ptr<Command> emit_command();

namespace {

constexpr int bad_input = 2;
constexpr int launch_failed = 3;

Commands all_commands() {
    Commands commands;
    commands.push_back(run_command());
    commands.push_back(check_command());
    commands.push_back(diff_command());
    commands.push_back(compare_command());
    commands.push_back(fuzz_command());
    commands.push_back(emit_command());
    return commands;
}

bool print(const std::string& text, std::FILE* stream) {
    return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

int fail(const std::string& message, int status, bool json) {
    print(message + "\n", stderr);
    if (json) print(dump({{"error", message}, {"status", status}}), stdout);
    return status;
}

int respond(int count, const char* const* words) {
    // Looked for apart from the other flags, so that a mistake in them is reported as JSON too.
    const bool json = std::find(words, words + count, std::string_view("--json")) != words + count;
    try {
        const Answer answer = dispatch(all_commands(), count, words, json);
        if (print(answer.text, stdout)) return answer.status;
        return fail("error: cannot write the output: " + std::generic_category().message(errno), bad_input,
                    false);
    } catch (const InputError& error) {
        return fail(error.what(), bad_input, json);
    } catch (const LaunchError& error) {
        return fail(error.what(), launch_failed, json);
    } catch (const std::bad_alloc&) {
        return fail("error: out of memory", launch_failed, json);
    } catch (const std::exception& error) {
        return fail(std::string("error: internal fault: ") + error.what(), launch_failed, json);
    }
}

} // namespace
} // namespace cuberef::cli

int main(int count, char** words) try {
    // Past a file size limit a write then fails, and its file is removed; the signal would leave it.
    std::signal(SIGXFSZ, SIG_IGN);
    return cuberef::cli::respond(count, words);
} catch (const std::exception& error) {
    // Reporting a failure has failed too.
    std::fprintf(stderr, "error: %s\n", error.what());
    return cuberef::cli::launch_failed;
}
