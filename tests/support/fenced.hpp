#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <system_error>

namespace cuberef::test {

inline std::byte* map_inaccessible(std::size_t bytes) {
    void* mapping = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    return static_cast<std::byte*>(mapping);
}

/// A copy of a buffer on pages of its own, between inaccessible ones. The rest of its pages holds a pattern.
class Fenced {
public:
    Fenced(std::span<const std::byte> contents, bool against_end, bool writable) {
        const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
        const std::size_t open_size = (contents.size() + page - 1) / page * page;
        open_ = {map_inaccessible(open_size + 2 * fence) + fence, open_size};
        bytes_ = against_end ? open_.last(contents.size()) : open_.first(contents.size());
        rest_ = against_end ? open_.first(open_size - contents.size()) : open_.subspan(contents.size());
        protect(PROT_READ | PROT_WRITE);
        std::ranges::copy(contents, bytes_.begin());
        std::ranges::fill(rest_, pattern);
        if (!writable) protect(PROT_READ);
    }
    Fenced(const Fenced&) = delete;
    Fenced& operator=(const Fenced&) = delete;
    ~Fenced() { munmap(open_.data() - fence, open_.size() + 2 * fence); }

    std::span<const std::byte> bytes() const { return bytes_; }
    bool rest_is_intact() const {
        return std::string_view(reinterpret_cast<char*>(rest_.data()), rest_.size())
                   .find_first_not_of(char(pattern)) == std::string_view::npos;
    }

private:
    static constexpr std::size_t fence = std::size_t{16} << 20;
    static constexpr std::byte pattern{0x5A};

    void protect(int access) const {
        if (mprotect(open_.data(), open_.size(), access) != 0)
            throw std::system_error(errno, std::generic_category(), "mprotect");
    }

    std::span<std::byte> open_, bytes_, rest_;
};

} // namespace cuberef::test
