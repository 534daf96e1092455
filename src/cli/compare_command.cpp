#include "cli/backend_flags.hpp"
#include "cli/differences.hpp"
#include "cli/report_file.hpp"
#include "diff/wording.hpp"
#include "io/npy.hpp"

#include <fmt/format.h>

namespace cuberef::cli {
namespace {

Scalar parse_element(Text name) {
    const std::optional<Type> type = parse_type(name);
    if (!type || type->is_line()) refuse("--type", "an element type, such as bf16", name);
    return type->scalar;
}

class Compare final : public Command {
public:
    std::string name() const override { return "compare"; }
    std::string help() const override { return "Compare two .npy files"; }

    Flags flags() override {
        Flags all{
            {"EXPECTED", "", "A .npy file", [this](Text v) { expected_ = v; }, true},
            {"ACTUAL", "", "A .npy file of the same type and shape", [this](Text v) { actual_ = v; }, true},
            {"--type", "TYPE", "What unsigned integers stand for, if NumPy lacks the type",
             [this](Text v) { element_ = parse_element(v); }},
            {"--columns", "N", "Elements in a row, for the map (default: the last extent)",
             [this](Text v) { columns_ = parse_count("--columns", v); }},
            page_.flag("--html", "Also write a report with a map of the errors"),
        };
        std::ranges::copy(tolerance_flags(tolerance_), std::back_inserter(all));
        return all;
    }

    Answer answer(bool json) override {
        page_.try_writing();
        BufferDiff buffer = read_files();
        const Comparison& result = buffer.comparison = compare(buffer.expected, buffer.actual, tolerance_);
        const bool matches = result.mismatches == 0;
        const std::string headline =
            fmt::format("{} {} {}", actual_, matches ? "matches" : "differs from", expected_);
        std::vector<std::string> notes;
        if (result.first) notes.push_back("first wrong element: " + differ::describe(buffer, *result.first));
        page_.write([&] {
            compare(buffer.expected, buffer.actual, tolerance_, &buffer.marks);
            return differ::page(matches ? Verdict::Match : Verdict::BackendFault, headline, notes,
                                {&buffer, 1});
        });
        return {json ? dump(buffer_json(buffer))
                     : headline + "\n" + (matches ? "" : notes[0] + "\n") + differ::buffer_text(buffer),
                matches ? 0 : found_faults};
    }

private:
    BufferDiff read_files() const {
        const Scalar element = element_ ? *element_ : io::npy_element(expected_);
        std::vector<u64> shape, other_shape;
        BufferDiff buffer{std::filesystem::path(actual_).stem(), io::read_npy(expected_, element, &shape),
                          io::read_npy(actual_, element, &other_shape)};
        // A flat array is the usual form of any shape, but two shapes that differ are a mistake.
        if (buffer.expected.size() != buffer.actual.size() ||
            (shape.size() > 1 && other_shape.size() > 1 && shape != other_shape))
            throw InputError(fmt::format("error: {} has shape [{}], but {} has [{}]", expected_,
                                         fmt::join(shape, ", "), actual_, fmt::join(other_shape, ", ")));
        if (shape.size() < 2) shape = other_shape;
        buffer.columns = columns_.value_or(shape.size() < 2 ? 0 : shape.back());
        return buffer;
    }

    std::string expected_, actual_;
    std::optional<Scalar> element_;
    std::optional<u64> columns_;
    Tolerance tolerance_;
    ReportFile page_;
};

} // namespace

std::unique_ptr<Command> compare_command() {
    return std::make_unique<Compare>();
}

} // namespace cuberef::cli
