// Follows the manual's links, parses its kernels, and types its commands.
#include "support/scratch_folder.hpp"

#include <cuberef/program.hpp>

#include <gmock/gmock.h>

#include <regex>

namespace cuberef::test {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

struct Block {
    /// What follows the fence: a language, and then perhaps `file=NAME`.
    std::string label;
    Lines lines;
};

struct Page {
    Lines prose;
    std::vector<Block> blocks;
};

Page read_page(const fs::path& file) {
    Page page;
    std::ifstream stream(file);
    bool is_fenced = false;
    for (std::string line; std::getline(stream, line);) {
        if (!line.starts_with("```")) {
            (is_fenced ? page.blocks.back().lines : page.prose).push_back(line);
            continue;
        }
        is_fenced = !is_fenced;
        if (is_fenced) page.blocks.push_back({line.substr(3), {}});
    }
    return page;
}

std::string joined(const Lines& lines) {
    std::string text;
    for (const std::string& line : lines)
        text += line + '\n';
    return text;
}

std::set<std::string> anchors_of(const fs::path& file) {
    std::set<std::string> anchors;
    for (const std::string& line : read_page(file).prose) {
        if (!line.starts_with('#')) continue;
        std::string anchor;
        for (const unsigned char c : line.substr(line.find(' ') + 1))
            if (std::isalnum(c) != 0 || c == ' ' || c == '-' || c == '_')
                anchor += c == ' ' ? '-' : static_cast<char>(std::tolower(c));
        anchors.insert(anchor);
    }
    return anchors;
}

std::string without_times(const std::string& text) {
    static const std::regex time(R"([0-9.]+ (us|ms|s|a second)\b)");
    return std::regex_replace(text, time, "TIME");
}

/// A line of three dots stands for any number of lines.
bool fits(std::string_view shown, std::string_view printed) {
    const std::size_t gap = shown.find("...\n");
    if (gap == std::string_view::npos) return shown == printed;
    if (!printed.starts_with(shown.substr(0, gap))) return false;
    for (std::size_t at = gap; at <= printed.size(); ++at)
        if (fits(shown.substr(gap + 4), printed.substr(at))) return true;
    return false;
}

std::string output_of(const std::string& command, const ScratchFolder& folder) {
    const ScratchFolder streams;
    const std::string script = "cd '" + folder.path().string() +
                               "'; PATH='" CUBEREF_COMMAND_FOLDER "':$PATH; exec >'" +
                               (streams.path() / "out").string() + "' 2>&1; " + command;
    EXPECT_NE(std::system(script.c_str()), -1); // NOLINT(bugprone-command-processor): as a reader types it
    return streams.read("out");
}

void type_commands(const Lines& lines, const ScratchFolder& folder) {
    const auto is_command = [](const std::string& line) { return line.starts_with("$ "); };
    for (auto command = lines.begin(); command != lines.end();) {
        ASSERT_TRUE(is_command(*command)) << *command;
        const auto next = std::find_if(command + 1, lines.end(), is_command);
        const std::string printed = output_of(command->substr(2), folder);
        EXPECT_TRUE(fits(without_times(joined({command + 1, next})), without_times(printed)))
            << *command << '\n'
            << printed;
        command = next;
    }
}

class Manual : public testing::TestWithParam<fs::path> {
protected:
    const Page page = read_page(GetParam());
};

TEST_P(Manual, HasNoDeadLink) {
    ASSERT_FALSE(page.prose.empty());
    const std::regex link(R"(\]\(([^):#]*)(#([^)]*))?\))");
    const std::regex code("`[^`]*`");
    for (const std::string& prose : page.prose) {
        const std::string line = std::regex_replace(prose, code, "");
        for (std::sregex_iterator found(line.begin(), line.end(), link), end; found != end; ++found) {
            const fs::path target =
                found->length(1) == 0 ? GetParam() : GetParam().parent_path() / found->str(1);
            EXPECT_TRUE(fs::exists(target)) << found->str();
            if ((*found)[2].matched) {
                EXPECT_THAT(anchors_of(target), testing::Contains(found->str(3))) << found->str();
            }
        }
    }
}

TEST_P(Manual, ShowsWhatHappens) {
    const ScratchFolder folder;
    for (const char* name : {"bench", "examples", "tests"})
        fs::create_directory_symlink(fs::path(CUBEREF_SOURCE_DIR) / name, folder.path() / name);
    for (const Block& block : page.blocks) {
        const std::string text = joined(block.lines);
        if (text.starts_with("kernel ")) {
            EXPECT_NO_THROW(Program::parse(text)) << text;
        }
        if (const std::size_t at = block.label.find("file="); at != std::string::npos)
            folder.write(block.label.substr(at + 5), text);
        if (block.label == "console") type_commands(block.lines, folder);
    }
}

std::vector<fs::path> pages() {
    std::vector<fs::path> found;
    for (const char* folder : {CUBEREF_SOURCE_DIR, CUBEREF_SOURCE_DIR "/docs"})
        for (const fs::path& file : fs::directory_iterator(folder))
            if (file.extension() == ".md") found.push_back(file);
    return found;
}

INSTANTIATE_TEST_SUITE_P(, Manual, testing::ValuesIn(pages()), [](const auto& info) {
    std::string name = info.param.stem();
    std::ranges::replace(name, '-', '_');
    return name;
});

} // namespace
} // namespace cuberef::test
