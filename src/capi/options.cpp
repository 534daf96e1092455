#include "capi/options.hpp"

#include "capi/errors.hpp"

#include <cuberef/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ranges>

namespace cuberef::capi {
namespace {

constexpr std::array engine_names{"auto", "interp", "jit", "cuda", "opencl"};
constexpr std::array bounds_names{"checked", "clamp", "unchecked", "validate", "strict"};

/// One option's value, or a part of it.
struct Text {
    const cuberef_option& option;
    std::string_view text = option.value;

    [[noreturn]] void reject(std::string_view wanted) const {
        throw InputError(
            fmt::format("error: the option `{}` takes {}, not \"{}\"", option.name, wanted, option.value));
    }

    template <class T>
    T number(std::string_view wanted = "a whole number") const {
        T value{};
        const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
        if (error != std::errc() || end != text.end()) reject(wanted);
        return value;
    }

    template <class T>
    T choice(const auto& names) const {
        const auto found = std::ranges::find(names, text);
        if (found == names.end()) reject(fmt::format("one of {}", fmt::join(names, ", ")));
        return static_cast<T>(found - names.begin());
    }

    bool flag() const { return choice<int>(std::array{"0", "1", "false", "true"}) % 2 == 1; }

    /// What comes before the colon, and the number after it.
    template <class T>
    std::pair<Text, T> pair(std::string_view wanted) const {
        const std::size_t colon = text.find(':');
        if (colon == std::string_view::npos) reject(wanted);
        return {Text{option, text.substr(0, colon)}, Text{option, text.substr(colon + 1)}.number<T>(wanted)};
    }
};

struct Reader {
    std::string_view name;
    void (*read)(DeviceOptions&, const Text&);
};

constexpr auto readers = std::to_array<Reader>({
    {"engine", [](DeviceOptions& to, const Text& value) { to.engine = value.choice<Engine>(engine_names); }},
    {"threads", [](DeviceOptions& to, const Text& value) { to.threads = value.number<unsigned>(); }},
    {"plane", [](DeviceOptions& to, const Text& value) { to.plane = value.number<unsigned>(); }},
    {"profile", [](DeviceOptions& to, const Text& value) { to.profile = value.text; }},
    {"bounds", [](DeviceOptions& to, const Text& value) { to.bounds = value.choice<Bounds>(bounds_names); }},
    {"expected-launches",
     [](DeviceOptions& to, const Text& value) { to.expected_launches = value.number<unsigned>(); }},
    {"timeout",
     [](DeviceOptions& to, const Text& value) {
         to.timeout = std::chrono::duration<double>(value.number<double>("a number of seconds"));
     }},
    {"vendor-math", [](DeviceOptions& to, const Text& value) { to.vendor_math = value.flag(); }},
    {"share-arena", [](DeviceOptions& to, const Text& value) { to.share_arena = value.flag(); }},
    {"cache", [](DeviceOptions& to, const Text& value) { to.cache = value.flag(); }},
    {"cache-folder", [](DeviceOptions& to, const Text& value) { to.cache_folder = value.text; }},
    {"specialise", [](DeviceOptions& to, const Text& value) { to.specialise = value.flag(); }},
    {"check", [](DeviceOptions& to, const Text& value) { to.check = value.flag(); }},
    {"waive",
     [](DeviceOptions& to, const Text& value) {
         const auto [kind, line] = value.pair<u32>("KIND:LINE");
         to.waivers.push_back({kind.choice<FindingKind>(finding_kind_names), line});
     }},
    {"trace",
     [](DeviceOptions& to, const Text& value) {
         const auto [cube, unit] = value.pair<u32>("CUBE:UNIT");
         to.trace = UnitId{cube.number<u64>("CUBE:UNIT"), unit};
     }},
    {"watch",
     [](DeviceOptions& to, const Text& value) {
         const auto [buffer, index] = value.pair<u64>("BUFFER:INDEX");
         to.watch = ElementId{std::string(buffer.text), index};
     }},
    {"schedule", [](DeviceOptions& to, const Text& value) { to.schedule = value.number<u64>(); }},
});

} // namespace

DeviceOptions read_options(std::span<const cuberef_option> options) {
    DeviceOptions read;
    for (const cuberef_option& option : options) {
        const std::string_view name = required(option.name, "name");
        required(option.value, "value");
        const auto* const reader = std::ranges::find(readers, name, &Reader::name);
        if (reader == readers.end())
            throw InputError(fmt::format("error: there is no option `{}`; choose from {}", name,
                                         fmt::join(readers | std::views::transform(&Reader::name), ", ")));
        reader->read(read, {option});
    }
    return read;
}

const char* engine_name(Engine engine) {
    return engine_names[static_cast<std::size_t>(engine)];
}

const char* bounds_name(Bounds bounds) {
    return bounds_names[static_cast<std::size_t>(bounds)];
}

} // namespace cuberef::capi
