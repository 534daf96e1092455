#include "jit/cache.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace cuberef::jit {

/// Of the sources that decide what is compiled, from the build.
extern const char* const source_digest;

namespace {

namespace fs = std::filesystem;

/// The cache is pruned a shelf at a time, so that a write never has to list all of it.
constexpr unsigned shelves = 64;
constexpr std::uintmax_t shelf_bytes = std::uintmax_t{4} << 20;
constexpr std::size_t digest_bytes = 32;

std::string digest(std::string_view bytes) {
    return llvm::toStringRef(llvm::BLAKE3::hash<digest_bytes>(llvm::arrayRefFromStringRef(bytes))).str();
}

/// All that the JIT reads of a kernel. The bindings fail to compile when a field is added.
class Description {
public:
    explicit Description(const passes::Lowered& lowered) {
        const auto& [dim, plane, bounds, aliased, large, exceeds_caches, rule, widest] =
            lowered.specialisation;
        const auto& [planes, cubes] = lowered.order;
        add(dim.x, dim.y, dim.z, plane, bounds, aliased, large, exceeds_caches, rule, widest, planes, cubes);
        add(lowered.kernel.value_count, lowered.kernel.memories.size());
        for (const ir::Memory& memory : lowered.kernel.memories) {
            add(memory.space, memory.element.scalar, memory.element.lanes, memory.length, memory.writable,
                memory.data.size());
            text.append(reinterpret_cast<const char*>(memory.data.data()), memory.data.size());
        }
        describe(lowered.kernel.body);
    }

    std::string text;

private:
    template <class... Numbers>
    void add(Numbers... numbers) {
        (text.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
    }

    void describe(const ir::Values& values) {
        add(static_cast<u32>(values.size()));
        for (const auto& [payload, type, is_constant] : values)
            add(payload, type.scalar, type.lanes, is_constant);
    }

    void describe(const ir::Region& region) {
        describe(region.arguments);
        add(region.ops.size());
        for (const ir::Op& op : region.ops) {
            const auto& [code, type, guarded, unroll, index_bytes, unchecked, unroll_factor, target, location,
                         operands, results, regions] = op;
            add(code, type.scalar, type.lanes, guarded, unroll, index_bytes, unchecked, unroll_factor, target,
                location.line, regions.size());
            describe(operands);
            describe(results);
            for (const ir::Region& inner : regions)
                describe(inner);
        }
        describe(region.yields);
    }
};

fs::path cache_folder(const DeviceOptions& options) {
    if (!options.cache_folder.empty()) return options.cache_folder;
    const auto from = [](const char* variable, const char* rest) {
        const char* value = secure_getenv(variable);
        return value != nullptr && *value == '/' ? fs::path(value) / rest : fs::path();
    };
    const fs::path preferred = from("XDG_CACHE_HOME", "cuberef");
    return preferred.empty() ? from("HOME", ".cache/cuberef") : preferred;
}

/// Whether nobody else can have written to it.
bool is_private(const struct stat& status) {
    return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// Removes the oldest files until `wanted` more bytes fit. Those that killed processes left go the same way.
void make_room(const fs::path& shelf, std::uintmax_t wanted) {
    std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
    std::error_code error;
    for (fs::directory_iterator file(shelf, error); !error && file != fs::directory_iterator();
         file.increment(error)) {
        std::error_code gone;
        if (const std::uintmax_t size = file->file_size(gone); !gone)
            files.emplace_back(file->last_write_time(gone), size, file->path());
    }
    std::ranges::sort(files, std::greater());
    for (const auto& [time, size, path] : files) {
        wanted += size;
        if (wanted > shelf_bytes) fs::remove(path, error);
    }
}

} // namespace

CacheEntry::CacheEntry(const DeviceOptions& options, const passes::Lowered& lowered,
                       const std::string& machine) {
    const fs::path folder = options.cache ? cache_folder(options) : fs::path();
    if (folder.empty()) return;
    key_ = digest(source_digest + machine + '\0' + Description(lowered).text);
    file_ = folder / ("code-" + std::to_string(static_cast<u8>(key_[0]) % shelves)) / llvm::toHex(key_, true);
}

// A file is the object, its scratch size, and a digest of the key and those two.
std::optional<Object> CacheEntry::read() const {
    if (file_.empty()) return std::nullopt;
    const int file = open(file_.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return std::nullopt;
    const std::unique_ptr<const int, void (*)(const int*)> closer(&file,
                                                                  [](const int* open) { close(*open); });
    struct stat status{};
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(status)) return std::nullopt;
    const auto size = static_cast<std::size_t>(status.st_size);
    if (size < digest_bytes + sizeof(u64) || size > shelf_bytes) return std::nullopt;

    Object object{std::string(size, '\0')};
    if (::read(file, object.bytes.data(), size) != status.st_size) return std::nullopt;
    const std::string_view signed_part(object.bytes.data(), size - digest_bytes);
    if (!object.bytes.ends_with(digest(key_ + std::string(signed_part)))) return std::nullopt;
    std::memcpy(&object.scratch_bytes, signed_part.end() - sizeof(u64), sizeof(u64));
    object.bytes.resize(signed_part.size() - sizeof(u64));
    futimens(file, nullptr);
    return object;
}

void CacheEntry::write(const Object& object) const {
    if (file_.empty()) return;
    std::string contents = object.bytes;
    contents.append(reinterpret_cast<const char*>(&object.scratch_bytes), sizeof(u64));
    contents += digest(key_ + contents);
    if (contents.size() > shelf_bytes) return;

    const fs::path shelf = file_.parent_path();
    std::error_code ignored;
    fs::create_directories(shelf.parent_path().parent_path(), ignored);
    mkdir(shelf.parent_path().c_str(), S_IRWXU);
    mkdir(shelf.c_str(), S_IRWXU);
    struct stat status{};
    if (lstat(shelf.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || !is_private(status)) return;
    make_room(shelf, contents.size());

    std::string draft = shelf / "draft-XXXXXX";
    const int file = mkostemp(draft.data(), O_CLOEXEC);
    if (file < 0) return;
    const bool whole =
        ::write(file, contents.data(), contents.size()) == static_cast<ssize_t>(contents.size());
    if (close(file) != 0 || !whole || rename(draft.c_str(), file_.c_str()) != 0) unlink(draft.c_str());
}

} // namespace cuberef::jit
