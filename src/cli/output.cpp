#include "cli/output.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace cuberef::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string_view name_of(Engine engine) {
    return engine == Engine::Jit ? "jit" : "interp";
}

/// A path or a source line need not be valid UTF-8.
std::string dump(const Json& object) {
    return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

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

} // namespace

std::string run_text(const RunResult& result) {
    const std::size_t launches = result.launch_us.size();
    std::string text;
    for (const std::string& message : result.messages)
        text += message + "\n";
    if (result.omitted_messages > 0) text += fmt::format("... and {} more\n", result.omitted_messages);
    text += fmt::format("{} on {}: compiled in {:.2f} ms, ran in {:.1f} us{}\n", result.kernel,
                        name_of(result.engine), result.compile_ms, std::ranges::min(result.launch_us),
                        launches > 1 ? fmt::format(" (best of {})", launches) : "");
    for (const Summary& buffer : result.buffers)
        text += summary_text(buffer);
    return text;
}

std::string run_json(const RunResult& result) {
    Json buffers = Json::array();
    for (const Summary& buffer : result.buffers)
        buffers.push_back(summary_json(buffer));
    return dump({{"kernel", result.kernel},
                 {"engine", name_of(result.engine)},
                 {"compile_ms", result.compile_ms},
                 {"launch_us", result.launch_us},
                 {"buffers", buffers},
                 {"messages", result.messages},
                 {"omitted_messages", result.omitted_messages}});
}

std::string text_json(const std::string& text) {
    return dump(Json::object({{"text", text}}));
}

std::string error_json(const std::string& message, int status) {
    return dump({{"error", message}, {"status", status}});
}

} // namespace cuberef::cli
