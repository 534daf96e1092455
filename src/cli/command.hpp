#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace cuberef::cli {

using Text = const std::string&;

/// An option, or a positional argument if its name has no dashes.
struct Flag {
    std::string name;
    /// What the help calls its value. Empty for an option that takes none.
    std::string placeholder;
    std::string help;
    /// An option may be given again, and this sees each value in order. It throws `InputError` for a bad one.
    std::function<void(Text)> take;
    bool required = false;
};

using Flags = std::vector<Flag>;

/// The exit status when there are findings or mismatches.
inline constexpr int found_faults = 1;

struct Answer {
    std::string text;
    int status = 0;
};

/// One of the words that may follow `cuberef`. Its flags fill in its own fields.
class Command {
public:
    virtual ~Command() = default;
    virtual std::string name() const = 0;
    virtual std::string help() const = 0;
    virtual Flags flags() = 0;
    /// With `json`, the text is one JSON object.
    virtual Answer answer(bool json) = 0;
};

using Commands = std::vector<std::unique_ptr<Command>>;

/// Reads the command line, and gives the answer of the command that it names, or the help.
Answer dispatch(const Commands& commands, int count, const char* const* words, bool json);

} // namespace cuberef::cli
