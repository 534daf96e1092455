#include "cli/fuzz_request.hpp"

#include "io/random.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cuberef::cli {
namespace {

using namespace generate;

/// A generated kernel runs in far less, even behind a slow compiler.
constexpr std::chrono::seconds default_timeout{30};

std::string shell_word(const std::string& text) {
    const auto is_plain = [](char c) {
        return std::isalnum(static_cast<u8>(c)) != 0 || std::string_view("_-./:,=+").contains(c);
    };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
    std::string word = "'";
    for (const char c : text)
        word += c == '\'' ? "'\\''" : std::string(1, c);
    return word + "'";
}

std::string digest(std::string_view text) {
    return fmt::format("{:08x}", io::Random(text).next() >> 32);
}

u64 parse_whole(std::string_view flag, std::string_view text, u64 least) {
    const std::optional<u64> number = parse_number<u64>(text);
    if (!number || *number < least)
        refuse(flag, least > 0 ? "a positive whole number" : "a whole number below 2^64", text);
    return *number;
}

Shard parse_shard(std::string_view text) {
    const std::size_t slash = std::min(text.find('/'), text.size());
    const std::optional<u32> index = parse_number<u32>(text.substr(0, slash));
    const u32 count = parse_number<u32>(text.substr(std::min(slash + 1, text.size()))).value_or(0);
    if (!index || count == 0 || *index > count)
        refuse("--shard", "I/N, with I from 1 to N or from 0 to N - 1", text);
    return {*index, count};
}

std::vector<std::string> parse_features(Text text) {
    std::vector<std::string> names = split_list(text);
    for (Text name : names)
        if (!Scope().remove(name))
            refuse("--without",
                   fmt::format("functions, types but bool, u32 and i32, or any of {}, {} and {}",
                               fmt::join(group_names, ", "), name_of(defined_findings[0]),
                               name_of(defined_findings[1])),
                   name);
    return names;
}

} // namespace

Flags FuzzRequest::noted(Flags flags, std::string& words) {
    for (Flag& flag : flags)
        flag.take = [&words, plain = flag](Text value) {
            plain.take(value);
            // No result depends on the first, and each reproducer has its own second.
            if (plain.name == "--threads" || plain.name == "--plane") return;
            words += " " + plain.name + (plain.placeholder.empty() ? "" : " " + shell_word(value));
        };
    return flags;
}

Flags FuzzRequest::flags() {
    Flags all = noted(backend_.flags(), diff_words_);
    const Flags own{
        {"--seed", "S", "Chooses the kernels (default: 1)",
         [this](Text v) { campaign_.each.seed = parse_whole("--seed", v, 0); }},
        {"--cases", "N", "How many kernels, in all shards together (default: 1000)",
         [this](Text v) { campaign_.cases = parse_whole("--cases", v, 1); }},
        {"--shard", "I/N", "Take every Nth case, from case I",
         [this](Text v) { campaign_.shard = parse_shard(v); }},
        {"--without", "NAME,...", "Types, functions or groups of ops that the backend lacks",
         [this](Text v) { std::ranges::copy(parse_features(v), std::back_inserter(without_)); }},
        {"--stop-after", "N", "End at the Nth mismatch",
         [this](Text v) { campaign_.most_mismatches = parse_count("--stop-after", v); }},
        {"--no-shrink", "", "Keep each mismatch as it was generated",
         [this](Text) { campaign_.each.shrinks = false; }},
    };
    std::ranges::copy(noted(own, own_words_), std::back_inserter(all));
    std::ranges::copy(noted(device_flags(device_), diff_words_), std::back_inserter(all));
    return all;
}

std::unique_ptr<Backends> FuzzRequest::open() const {
    DeviceOptions device = backend_.options(device_).reference;
    // This also refuses a bad option before anything forks.
    const unsigned threads = Device(device).options().threads;
    device.threads = 1;
    // No kernel comes twice.
    device.cache = false;
    const std::optional<Engine> engine = engine_named(against());
    const bool takes_any_plane =
        engine && *engine <= Engine::Jit && device.plane == 0 && device.profile == "default";
    const auto open_one = [&](Setting setting) {
        device.plane = setting.plane;
        device.specialise = setting.specialise && device_.specialise;
        // If the interpreter crashed, so would the reference, so a process of its own would gain nothing.
        if (engine == Engine::Interp && !backend_.source) {
            device.engine = Engine::Interp;
            device.timeout = {};
            return device_backend(Device(device));
        }
        if (device.timeout.count() == 0) device.timeout = default_timeout;
        return backend_.open(device);
    };
    return std::make_unique<Backends>(open_one,
                                      takes_any_plane ? Scope().planes : std::vector<u32>{device.plane},
                                      threads, engine == Engine::Jit && device_.specialise);
}

CampaignOptions FuzzRequest::options(Backends& backends) const {
    CampaignOptions options = campaign_;
    options.each.scope = backends.scope();
    for (const std::string& name : without_)
        options.each.scope.remove(name);
    // The model leaves it open, and only our own engines are known to settle it as the reference does.
    if (!engine_named(against()) &&
        !std::ranges::contains(backend_.defined, FindingKind::UndefinedArithmetic))
        options.each.scope.remove(FindingKind::UndefinedArithmetic);
    options.each.diff = backend_.options(device_);
    options.each.diff.reference.cache = false;
    return options;
}

std::string FuzzRequest::description() const {
    return "cuberef fuzz" + diff_words_ + own_words_ +
           (device_.plane > 0 ? fmt::format(" --plane {}", device_.plane) : "");
}

std::string FuzzRequest::state_name() const {
    return fmt::format("state-{}.json", digest(description()));
}

std::string FuzzRequest::reproducer_name(const Reproducer& reproducer) const {
    const std::string engine = engine_named(against()) ? against() : "exec";
    // Any other flag may make another kernel of the same case.
    const std::string others = fmt::format("{} {} {} {}", diff_words_, device_.plane,
                                           fmt::join(without_, ","), campaign_.each.shrinks);
    return fmt::format("{}-seed{}-case{}-{}.cube", engine, campaign_.each.seed, reproducer.number,
                       digest(others).substr(0, 4));
}

std::string FuzzRequest::diff_command(const std::string& file, const Reproducer& reproducer) const {
    const bool has_own_plane = reproducer.setting.plane != runtime::find_profile(device_.profile).plane;
    return fmt::format("cuberef diff {}{}{}{}{}{}", shell_word(file), diff_words_,
                       has_own_plane ? fmt::format(" --plane {}", reproducer.setting.plane) : "",
                       reproducer.setting.specialise ? "" : " --no-specialise",
                       reproducer.findings.empty() ? "" : " --defined ", fmt::join(reproducer.findings, ","));
}

} // namespace cuberef::cli
