#include "cli/command.hpp"

#include "cli/json.hpp"

#include <cuberef/error.hpp>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace cuberef::cli {
namespace {

void add(CLI::App& command, const Flag& flag) {
    const auto take_all = [take = flag.take](const CLI::results_t& values) {
        std::ranges::for_each(values, take);
        return true;
    };
    if (!flag.name.starts_with('-'))
        command.add_option(flag.name, take_all, flag.help)->type_name("")->required(flag.required);
    else if (flag.placeholder.empty())
        command.add_flag_callback(
                   flag.name, [take = flag.take] { take(""); }, flag.help)
            ->disable_flag_override();
    else
        command.add_option(flag.name, take_all, flag.help)
            ->type_name(flag.placeholder)
            ->take_all()
            ->required(flag.required);
}

} // namespace

Answer dispatch(const Commands& commands, int count, const char* const* words, bool json) {
    CLI::App app("Runs GPU kernels on the CPU.", "cuberef");
    app.set_version_flag("--version", "cuberef " CUBEREF_VERSION);
    app.require_subcommand(0, 1);
    std::vector<std::string> names;
    for (const auto& command : commands) {
        CLI::App& parser = *app.add_subcommand(names.emplace_back(command->name()), command->help());
        for (const Flag& flag : command->flags())
            add(parser, flag);
        add(parser, {"--json", "", "Print one JSON object in place of the text", [](Text) {}});
    }
    const std::string known = fmt::format("the commands are {}", fmt::join(names, ", "));
    if (count > 1 && words[1][0] != '-' && std::ranges::find(names, words[1]) == names.end())
        throw InputError(fmt::format("error: unknown command `{}`; {}", words[1], known));
    try {
        app.parse(count, words);
    } catch (const CLI::CallForVersion& version) {
        return text_answer(std::string(version.what()) + "\n", json);
    } catch (const CLI::CallForHelp&) {
        return text_answer(app.help(), json);
    } catch (const CLI::ParseError& error) {
        throw InputError(fmt::format("error: {}; see `cuberef --help`", error.what()));
    }
    for (const auto& command : commands)
        if (app.got_subcommand(command->name())) return command->answer(json);
    throw InputError(fmt::format("error: give a command; {}; see `cuberef --help`", known));
}

} // namespace cuberef::cli
