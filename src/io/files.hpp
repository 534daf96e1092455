#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

/// Every failure here is an `InputError` that names the file and the system's reason.
namespace cuberef::io {

class InputFile {
public:
    explicit InputFile(std::filesystem::path path);

    /// Fills `bytes`, or as much of it as the file has left, and gives the count.
    std::size_t read(std::span<std::byte> bytes);
    /// The next `count` bytes, or fewer at the end. Memory grows only with what is there.
    std::string read_text(std::size_t count);
    std::uintmax_t size() const;

private:
    struct Close {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    std::filesystem::path path_;
    std::unique_ptr<std::FILE, Close> file_;
};

/// Files that take their names only once all of them are whole. Without `commit`, nothing is left behind.
/// A link, pipe or device of such a name stays what it is, and `commit` writes through it.
class StagedFiles {
public:
    /// Creates the folder if need be.
    explicit StagedFiles(std::filesystem::path folder);
    ~StagedFiles() { discard(); }
    StagedFiles(const StagedFiles&) = delete;
    StagedFiles& operator=(const StagedFiles&) = delete;

    void write(const std::string& name, std::string_view header, std::span<const std::byte> contents);
    void commit();

private:
    void discard() noexcept;

    std::filesystem::path folder_;
    /// Innermost first.
    std::vector<std::filesystem::path> new_folders_;
    std::vector<std::filesystem::path> temporaries_, targets_;
    std::vector<std::pair<std::filesystem::path, std::string>> written_through_;
};

} // namespace cuberef::io
