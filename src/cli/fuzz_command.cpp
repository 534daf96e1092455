#include "cli/fuzz_report.hpp"
#include "cli/fuzz_request.hpp"
#include "cli/report_file.hpp"

#include <fmt/core.h>

#include <unistd.h>

#include <csignal>
#include <utility>

namespace cuberef::cli {
namespace {

using namespace generate;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr std::string_view default_folder = "cuberef-fuzz";
constexpr auto between_saves = 5s, between_log_lines = 10s;

volatile std::sig_atomic_t is_interrupted = 0;

/// The first signal asks the campaign to stop, and a second ends the process at once.
void catch_interrupts() {
    struct sigaction action{};
    action.sa_handler = [](int) { is_interrupted = 1; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM})
        sigaction(signal, &action, nullptr);
}

std::string commented(const std::string& text) {
    std::string comment = "// ";
    for (const char c : text)
        comment += c == '\n' || c == '\r' ? "\n// " : std::string(1, c);
    return comment + "\n";
}

/// One line that is rewritten on a terminal, and a line now and then in a log.
class Progress {
public:
    explicit Progress(u64 total) : total_(total) {}
    ~Progress() { clear(); }

    void show(const FuzzState& state) {
        if (!on_terminal_ && Clock::now() < next_line_) return;
        next_line_ = Clock::now() + between_log_lines;
        const Tally& tally = state.tally;
        const double rate = static_cast<double>(tally.done) / state.seconds;
        const std::string left =
            tally.done > 0 ? fmt::format(", {:.0f} s left", static_cast<double>(total_ - tally.done) / rate)
                           : "";
        clear();
        fmt::print(stderr, "{} of {} cases, {} mismatched, {:.0f} a second{}{}", tally.done, total_,
                   tally.mismatches, rate, left, on_terminal_ ? "" : "\n");
    }

    void say(const std::string& line) const {
        clear();
        fmt::print(stderr, "{}\n", line);
    }

private:
    void clear() const {
        if (on_terminal_) std::fputs("\r\x1B[K", stderr);
    }

    u64 total_;
    bool on_terminal_ = isatty(STDERR_FILENO) != 0;
    Clock::time_point next_line_ = Clock::now() + between_log_lines;
};

class Fuzz final : public Command {
public:
    std::string name() const override { return "fuzz"; }
    std::string help() const override { return "Compare a backend with the reference on generated kernels"; }

    Flags flags() override {
        Flags all = request_.flags();
        all.push_back({"--out", "DIR", "For reproducers and the campaign's state (default: cuberef-fuzz)",
                       [this](Text v) {
                           if (v.empty()) refuse("--out", "a folder", v);
                           folder_ = v;
                       }});
        all.push_back(junit_.flag("--junit", "Write the results as JUnit XML"));
        all.push_back({"--coverage", "", "List each op and type that no kernel had",
                       [this](Text) { lists_coverage_ = true; }});
        return all;
    }

    Answer answer(bool json) override {
        junit_.try_writing();
        const std::unique_ptr<Backends> backends = request_.open();
        const CampaignOptions options = request_.options(*backends);
        FuzzState state = read_state(state_file()).value_or(FuzzState{});
        FuzzReport report{state, options, request_.against()};
        const bool is_complete = run(state, *backends, report);
        junit_.write([&] { return report.junit(); });
        if (!is_complete)
            throw LaunchError(fmt::format("error: interrupted after {} cases, of which {} mismatched; the "
                                          "same command goes on from there",
                                          state.tally.done, state.tally.mismatches));
        remove_state();
        if (state.tally.compared == 0 && state.tally.done > 0)
            throw LaunchError("error: the backend ran none of the kernels: " +
                              state.tally.lacks.begin()->first);
        return {json ? report.json() : report.text(lists_coverage_),
                state.tally.mismatches > 0 ? found_faults : 0};
    }

private:
    fs::path state_file() const { return folder_ / request_.state_name(); }

    void remove_state() const {
        std::error_code ignored;
        // The folder goes only if it is empty.
        if (fs::remove(state_file(), ignored) && folder_ == default_folder) fs::remove(folder_, ignored);
    }

    void write_new_reproducers(FuzzReport& report, const Progress& progress) const {
        const std::vector<Group>& groups = report.state.tally.groups;
        while (report.files.size() < groups.size()) {
            const Reproducer& found = groups[report.files.size()].reproducer;
            const std::string name = request_.reproducer_name(found);
            const std::string& file = report.files.emplace_back((folder_ / name).string());
            report.commands.push_back(request_.diff_command(file, found));
            // After an interrupt it is there already, and its user may have changed it.
            if (report.files.size() <= resumed_groups_ && fs::exists(file)) continue;
            write_file(file, commented(printable(found.signature) + ". To see it:\n" +
                                       request_.diff_command(name, found)) +
                                 found.text);
            progress.say(fmt::format("case {}: {}: {}", found.number, found.signature, file));
        }
    }

    bool run(FuzzState& state, Backends& backends, FuzzReport& report) {
        Progress progress(report.options.shard.size(report.options.cases));
        if (state.tally.done > 0)
            progress.say(
                fmt::format("going on after {} cases, from {}", state.tally.done, state_file().string()));
        resumed_groups_ = state.tally.groups.size();
        catch_interrupts();
        Clock::time_point last = Clock::now(), next_save = last + between_saves;
        return run_campaign(state.tally, backends, report.options, [&] {
            const Clock::time_point now = Clock::now();
            state.seconds += std::chrono::duration<double>(now - std::exchange(last, now)).count();
            const bool goes_on = is_interrupted == 0;
            write_new_reproducers(report, progress);
            if (now >= next_save || !goes_on) {
                write_file(state_file(), state_text(state, request_.description()));
                next_save = now + between_saves;
            }
            progress.show(state);
            return goes_on;
        });
    }

    FuzzRequest request_;
    fs::path folder_ = default_folder;
    ReportFile junit_;
    bool lists_coverage_ = false;
    std::size_t resumed_groups_ = 0;
};

} // namespace

std::unique_ptr<Command> fuzz_command() {
    return std::make_unique<Fuzz>();
}

} // namespace cuberef::cli
