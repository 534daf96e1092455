#include "cli/fuzz_state.hpp"

#include "cli/json.hpp"
#include "io/files.hpp"

#include <fmt/core.h>

namespace cuberef::generate {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setting, plane, specialise)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reproducer, number, signature, report, text, setting, findings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Group, reproducer, count)

/// By name, so that it outlasts changes to the op table.
void to_json(nlohmann::json& object, const Coverage& coverage) {
    object = nlohmann::json::object();
    for (std::size_t i = 0; i < ir::op_table.size(); ++i)
        for (const Scalar type : coverage.types_of(static_cast<ir::Opcode>(i)))
            object[std::string(ir::op_table[i].name)].push_back(to_string(type));
}

void from_json(const nlohmann::json& object, Coverage& coverage) {
    for (std::size_t i = 0; i < ir::op_table.size(); ++i)
        for (const std::string& name :
             object.value(std::string(ir::op_table[i].name), std::vector<std::string>{}))
            if (const std::optional<Type> type = parse_type(name))
                coverage.add(static_cast<ir::Opcode>(i), type->scalar);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, done, compared, allowed, mismatches, lacks, coverage, groups)

} // namespace cuberef::generate

namespace cuberef::cli {
namespace {

constexpr int format_version = 1;

} // namespace

std::optional<FuzzState> read_state(const std::filesystem::path& file) {
    if (std::error_code error; !std::filesystem::exists(file, error)) return std::nullopt;
    io::InputFile input(file);
    const auto unusable = [&](std::string_view why) {
        return InputError(fmt::format("error: the campaign's state in {} {}; delete it to start again",
                                      file.string(), why));
    };
    try {
        const auto object = nlohmann::json::parse(input.read_text(input.size()));
        if (object.at("version").get<int>() > format_version) throw unusable("is from a later release");
        FuzzState state{object.at("tally").get<generate::Tally>(), object.at("seconds").get<double>()};
        if (state.tally.compared > state.tally.done) throw unusable("is damaged");
        return state;
    } catch (const nlohmann::json::exception&) {
        throw unusable("is damaged");
    }
}

std::string state_text(const FuzzState& state, const std::string& campaign) {
    return dump({{"version", format_version},
                 {"campaign", campaign},
                 {"seconds", state.seconds},
                 {"tally", nlohmann::json(state.tally)}});
}

} // namespace cuberef::cli
