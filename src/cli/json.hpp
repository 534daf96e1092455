#pragma once

#include "cli/command.hpp"

#include <nlohmann/json.hpp>

namespace cuberef::cli {

using Json = nlohmann::ordered_json;

/// One line. A path or a source line need not be valid UTF-8.
inline std::string dump(const Json& object) {
    return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// For an answer that is text in either form.
inline Answer text_answer(Text text, bool json) {
    return {json ? dump(Json::object({{"text", text}})) : text};
}

} // namespace cuberef::cli
