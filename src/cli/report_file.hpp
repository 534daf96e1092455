#pragma once

#include "cli/command.hpp"

#include <filesystem>
#include <optional>

namespace cuberef::cli {

/// The whole file, or none of it.
void write_file(const std::filesystem::path& file, Text contents);

/// A file that a flag asks for. Without the flag, nothing is written.
class ReportFile {
public:
    Flag flag(Text name, Text help);
    /// Refuses a bad path before any work is done.
    void try_writing() const;
    void write(const std::function<std::string()>& contents) const {
        if (path_) write_file(*path_, contents());
    }

private:
    std::optional<std::filesystem::path> path_;
};

} // namespace cuberef::cli
