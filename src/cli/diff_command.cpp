#include "cli/backend_flags.hpp"
#include "cli/differences.hpp"
#include "cli/findings.hpp"
#include "cli/report_file.hpp"
#include "io/files.hpp"
#include "io/npy.hpp"
#include "io/tensors.hpp"

namespace cuberef::cli {
namespace {

Json first_json(const DiffReport::Element& first) {
    Json object{{"buffer", first.buffer}};
    object.update(mismatch_json(first.mismatch));
    object["writer"] = nullptr;
    if (const std::optional<Writer>& writer = first.writer)
        object["writer"] = {{"cube", writer->unit.cube},
                            {"unit", writer->unit.unit},
                            {"file", writer->place.file},
                            {"line", writer->place.line}};
    return object;
}

Json report_json(const DiffReport& report) {
    Json buffers = Json::array();
    u64 mismatches = 0;
    for (const BufferDiff& buffer : report.buffers) {
        buffers.push_back(buffer_json(buffer));
        mismatches += buffer.comparison.mismatches;
    }
    return {
        {"kernel", report.kernel},
        {"backend", report.backend},
        {"verdict", verdict_names[static_cast<std::size_t>(report.verdict)]},
        {"summary", report.headline()},
        {"mismatches", mismatches},
        {"failure", report.failure ? Json(failure_names[static_cast<std::size_t>(*report.failure)]) : Json()},
        {"message", report.message},
        {"first", report.first ? first_json(*report.first) : Json()},
        {"buffers", buffers},
        {"findings", findings_json(report.findings)}};
}

class Diff final : public Command {
public:
    std::string name() const override { return "diff"; }
    std::string help() const override {
        return "Run a kernel on the reference and on a backend, and compare";
    }

    Flags flags() override {
        Flags more = backend_.flags();
        more.push_back(page_.flag("--html", "Also write a report with a map of the errors"));
        more.push_back({"--columns", "N", "Elements in a row of each buffer, for the map",
                        [this](Text v) { columns_ = parse_count("--columns", v); }});
        more.push_back({"--out", "DIR",
                        "Write the reference's mut buffers to DIR, and the backend's to DIR/backend",
                        [this](Text v) {
                            if (out_.emplace(v).empty()) refuse("--out", "a folder", v);
                        }});
        more.push_back({"--repeat", "N", "Compare up to N times, to catch a fault that comes and goes",
                        [this](Text v) { repeat_ = parse_count("--repeat", v); }});
        return request_.flags(more);
    }

    Answer answer(bool json) override {
        const Program program = request_.load();
        const Dim3 dim = request_.dim_of(program);
        const DiffOptions options = backend_.options(request_.device);
        page_.try_writing();
        if (out_) const io::StagedFiles trial(*out_ / "backend");
        const std::unique_ptr<Backend> backend = backend_.open(request_.device);
        const std::vector<RawBuffer> inputs = program.make_inputs();
        const Job job{program.kernel(), request_.cubes_of(program, inputs), dim, inputs};

        DiffReport report = diff(job, *backend, options);
        for (u32 run = 1; run < repeat_ && report.passed(); ++run)
            report = diff(job, *backend, options);
        if (report.verdict == Verdict::Unsupported)
            throw LaunchError("error: " + report.headline() + "\n" + report.message);
        for (BufferDiff& buffer : report.buffers)
            buffer.columns = columns_.value_or(buffer.columns);
        page_.write([&] { return report.html(); });
        if (out_) write_buffers(*out_, report);
        return {json ? dump(report_json(report)) : report.text(), report.passed() ? 0 : found_faults};
    }

private:
    static void write_buffers(const std::filesystem::path& folder, const DiffReport& report) {
        io::StagedFiles expected(folder), actual(folder / "backend");
        for (const BufferDiff& buffer : report.buffers) {
            const std::string header =
                io::npy_header(buffer.expected.element(), io::shape_of(buffer.expected));
            expected.write(buffer.name + ".npy", header, io::packed(buffer.expected).bytes());
            actual.write(buffer.name + ".npy", header, io::packed(buffer.actual).bytes());
        }
        expected.commit();
        actual.commit();
    }

    LaunchRequest request_;
    BackendRequest backend_;
    ReportFile page_;
    std::optional<u64> columns_;
    std::optional<std::filesystem::path> out_;
    u32 repeat_ = 1;
};

} // namespace

std::unique_ptr<Command> diff_command() {
    return std::make_unique<Diff>();
}

} // namespace cuberef::cli
