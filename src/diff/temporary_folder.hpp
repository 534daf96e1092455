#pragma once

#include "diff/process.hpp"

#include <cstdlib>

namespace cuberef::differ {

/// A new folder that only this user can enter. It goes with this object, and so does all that it holds.
class TemporaryFolder {
public:
    TemporaryFolder() {
        const char* const parent = std::getenv("TMPDIR");
        std::string pattern =
            std::filesystem::absolute(parent && *parent != '\0' ? parent : "/tmp") / "cuberef-XXXXXX";
        const std::string action = "create a folder " + pattern;
        require(mkdtemp(pattern.data()) ? 0 : -1, action);
        path_ = pattern;
    }
    ~TemporaryFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

} // namespace cuberef::differ
