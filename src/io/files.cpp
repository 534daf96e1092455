#include "io/files.hpp"

#include <cuberef/error.hpp>

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

namespace cuberef::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view verb, const fs::path& path,
                       std::error_code reason = {errno, std::generic_category()}) {
    throw InputError(fmt::format("error: cannot {} {}: {}", verb, path.string(), reason.message()));
}

bool write_file(const fs::path& path, std::string_view header, std::span<const std::byte> contents) {
    std::FILE* file = std::fopen(path.c_str(), "wb");
    if (!file) return false;
    const auto put = [&](std::span<const std::byte> bytes) {
        return bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
    };
    const bool written = put(std::as_bytes(std::span(header))) && put(contents);
    return std::fclose(file) == 0 && written;
}

} // namespace

InputFile::InputFile(fs::path path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rb")) {
    if (!file_) fail("read", path_);
}

std::size_t InputFile::read(std::span<std::byte> bytes) {
    if (bytes.empty()) return 0;
    const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), file_.get());
    if (std::ferror(file_.get()) != 0) fail("read", path_);
    return count;
}

std::string InputFile::read_text(std::size_t count) {
    constexpr std::size_t piece = 1 << 16;
    std::string text;
    while (text.size() < count && std::feof(file_.get()) == 0) {
        const std::size_t start = text.size();
        text.resize(std::min(count, start + piece));
        text.resize(start + read(std::as_writable_bytes(std::span(text).subspan(start))));
    }
    return text;
}

std::uintmax_t InputFile::size() const {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path_, error);
    if (error) fail("measure", path_, error);
    return size;
}

StagedFiles::StagedFiles(fs::path folder) : folder_(std::move(folder)) {
    std::error_code error;
    for (fs::path missing = folder_;
         !missing.empty() && fs::symlink_status(missing, error).type() == fs::file_type::not_found;
         missing = missing.parent_path())
        if (missing.filename() != "..") new_folders_.push_back(missing);
    fs::create_directories(folder_, error);
    if (!error) return;
    discard();
    fail("create the folder", folder_, error);
}

void StagedFiles::write(const std::string& name, std::string_view header,
                        std::span<const std::byte> contents) {
    const fs::path target = folder_ / name;
    std::error_code error;
    if (fs::is_directory(target, error))
        fail("write", target, std::make_error_code(std::errc::is_a_directory));
    if (const fs::file_status found = fs::symlink_status(target, error);
        fs::exists(found) && !fs::is_regular_file(found)) {
        written_through_.emplace_back(target, header)
            .second.append(reinterpret_cast<const char*>(contents.data()), contents.size());
        return;
    }
    targets_.push_back(target);
    temporaries_.push_back(folder_ / fmt::format(".{}.{}.part", name, getpid()));
    if (!write_file(temporaries_.back(), header, contents)) fail("write", target);
}

void StagedFiles::commit() {
    for (const auto& [target, bytes] : written_through_)
        if (!write_file(target, bytes, {})) fail("write", target);
    written_through_.clear();
    for (std::size_t i = 0; i < targets_.size(); ++i)
        if (std::rename(temporaries_[i].c_str(), targets_[i].c_str()) != 0) fail("write", targets_[i]);
    temporaries_.clear();
    targets_.clear();
    new_folders_.clear();
}

void StagedFiles::discard() noexcept {
    for (const fs::path& file : temporaries_)
        unlink(file.c_str());
    for (const fs::path& folder : new_folders_)
        rmdir(folder.c_str());
}

} // namespace cuberef::io
