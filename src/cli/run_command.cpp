#include "cli/json.hpp"
#include "cli/launches.hpp"
#include "cli/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::cli {
namespace {

/// A number or bool where JSON has one, and otherwise the spelling.
Json value_json(const std::string& spelled) {
    if (spelled.empty()) return nullptr;
    return Json::accept(spelled) ? Json::parse(spelled) : Json(spelled);
}

std::string summary_text(const Summary& buffer) {
    std::string values;
    for (const std::string& value : buffer.first)
        values += (values.empty() ? "" : ", ") + value;
    std::string facts;
    if (!buffer.min.empty()) facts += fmt::format("min {}, max {}, ", buffer.min, buffer.max);
    if (buffer.nans > 0) facts += fmt::format("{} NaN, ", buffer.nans);
    return fmt::format("{}: [{}; {}] = [{}{}]\n    {}checksum {:016x}\n", buffer.name,
                       to_string(buffer.element), buffer.count, values,
                       buffer.count > buffer.first.size() ? ", ..." : "", facts, buffer.checksum);
}

Json summary_json(const Summary& buffer) {
    Json first = Json::array();
    for (const std::string& value : buffer.first)
        first.push_back(value_json(value));
    return {{"name", buffer.name},           {"type", to_string(buffer.element)},
            {"count", buffer.count},         {"first", first},
            {"min", value_json(buffer.min)}, {"max", value_json(buffer.max)},
            {"nans", buffer.nans},           {"checksum", fmt::format("{:016x}", buffer.checksum)}};
}

std::string as_text(const Launches::Result& result, const std::vector<Summary>& buffers) {
    const std::size_t launches = result.launch_us.size();
    std::string text = result.messages_text();
    text += fmt::format("{} on {}: compiled in {:.2f} ms, ran in {:.1f} us{}\n", result.kernel.name(),
                        name_of(result.engine), result.compile_ms, std::ranges::min(result.launch_us),
                        launches > 1 ? fmt::format(" (best of {})", launches) : "");
    for (const Summary& buffer : buffers)
        text += summary_text(buffer);
    return text;
}

std::string as_json(const Launches::Result& result, const std::vector<Summary>& summaries) {
    Json buffers = Json::array();
    for (const Summary& buffer : summaries)
        buffers.push_back(summary_json(buffer));
    return dump({{"kernel", result.kernel.name()},
                 {"engine", name_of(result.engine)},
                 {"compile_ms", result.compile_ms},
                 {"launch_us", result.launch_us},
                 {"buffers", buffers},
                 {"messages", result.messages},
                 {"omitted_messages", result.omitted_messages}});
}

class Run final : public Command {
public:
    std::string name() const override { return "run"; }
    std::string help() const override { return "Run a kernel and summarise each mut buffer"; }
    Flags flags() override { return launches_.flags(); }

    Answer answer(bool json) override {
        const Launches::Result result = launches_.run(launches_.request.load());
        std::vector<Summary> summaries;
        for (std::size_t i = 0; i < result.buffers.size(); ++i)
            if (const Parameter& parameter = result.kernel.parameters()[i]; parameter.is_mutable)
                summaries.push_back(summarise(parameter.name, result.buffers[i]));
        return {json ? as_json(result, summaries) : as_text(result, summaries)};
    }

private:
    Launches launches_;
};

} // namespace

std::unique_ptr<Command> run_command() {
    return std::make_unique<Run>();
}

} // namespace cuberef::cli
