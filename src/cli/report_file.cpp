#include "cli/report_file.hpp"

#include "cli/flags.hpp"
#include "io/files.hpp"

namespace cuberef::cli {
namespace {

void stage(const std::filesystem::path& file, Text contents, bool keeps) {
    io::StagedFiles files(file.has_parent_path() ? file.parent_path() : ".");
    files.write(file.filename(), contents, {});
    if (keeps) files.commit();
}

} // namespace

void write_file(const std::filesystem::path& file, Text contents) {
    stage(file, contents, true);
}

Flag ReportFile::flag(Text name, Text help) {
    return {name, "FILE", help, [this, name](Text v) {
                if (!path_.emplace(v).has_filename()) refuse(name, "a file", v);
            }};
}

void ReportFile::try_writing() const {
    if (path_) stage(*path_, {}, false);
}

} // namespace cuberef::cli
