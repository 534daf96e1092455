#include "generate/cases.hpp"

#include "generate/generate.hpp"
#include "generate/inspect.hpp"
#include "generate/shrink.hpp"

#include <fmt/format.h>

#include <set>

namespace cuberef::generate {
namespace {

using ir::Opcode;

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Each costs seconds.
constexpr unsigned most_hangs = 12;
constexpr unsigned tries_to_repeat = 8;

/// On a faulty backend a smaller kernel may never end. It is stopped long after the whole one had.
Seconds patience_after(Seconds whole_kernel) {
    return Seconds(3) + 10 * whole_kernel;
}

/// How a comparison came out.
struct Result {
    Verdict verdict = Verdict::Match;
    /// Empty unless something is at fault.
    std::string fault{};
    std::string report{};
};

/// Nearly every kernel needs these, so they say little about a fault.
bool is_plumbing(Opcode code) {
    return ir::is_load(code) || ir::is_store(code) || code == Opcode::Builtin || code == Opcode::Splat ||
           code == Opcode::MakeComplex || ir::info(code).signature == ir::Signature::Variable;
}

std::string_view family_name(Scalar type) {
    if (is_in(type, family::boolean | family::integer)) return "int";
    return is_complex(type) ? "complex" : "float";
}

std::string signature_of(const std::string& fault, const ir::Kernel& kernel) {
    std::set<std::string> ops, plumbing;
    walk(kernel.body, [&](const ir::Op& op) {
        std::string name(ir::info(op.code).name);
        if (op.code == Opcode::Builtin) name = ir::builtin_names[op.target];
        if (!op.operands.empty() && ir::info(op.code).signature <= ir::Signature::Collective)
            name +=
                fmt::format("({}{}{})", family_name(subject_of(op)), op.code == Opcode::Cast ? " as " : "",
                            op.code == Opcode::Cast ? family_name(op.type.scalar) : "");
        (is_plumbing(op.code) ? plumbing : ops).insert(std::move(name));
    });
    if (ops.empty() && plumbing.empty()) return fault + " in any kernel";
    return fmt::format("{} with {}", fault, fmt::join(ops.empty() ? plumbing : ops, ", "));
}

Sample sample_of(u64 number, const CaseOptions& options) {
    const Scope& scope = options.scope;
    const Choices choose = Choices::from_seed(options.seed, number);
    while (true) {
        Sample sample = generate(choose, scope);
        if (scope.missing_findings.none()) return sample;
        const std::optional<FindingKinds> found = inspect(sample, scope.profile.name);
        if (found && (*found & scope.missing_findings).none()) return sample;
    }
}

class Case {
public:
    Case(u64 number, Backends& backends, const CaseOptions& options, const std::atomic<bool>& stop)
        : number_(number), backends_(backends), options_(options), stop_(stop),
          specialises_(!backends.varies_specialisation() ||
                       !Choices::from_seed(~options.seed, number).one_in(4)) {}

    Outcome run() {
        Sample sample = sample_of(number_, options_);
        const Clock::time_point start = Clock::now();
        Result result = compare(sample.job(), sample.geometry.plane);
        patience_ = patience_after(Clock::now() - start);
        Outcome outcome{result.verdict};
        if (result.verdict == Verdict::Unsupported)
            outcome.lack = std::move(result.report);
        else
            outcome.coverage.add(sample.kernel);
        if (!result.fault.empty()) outcome.reproducer = reproduce(std::move(sample), std::move(result));
        return outcome;
    }

private:
    Result compare(const Job& job, u32 plane) const {
        DiffOptions options = options_.diff;
        options.reference.threads = 1;
        options.reference.timeout = {};
        options.defined.assign(defined_findings.begin(), defined_findings.end());
        DiffReport report;
        try {
            backends_.with({plane, specialises_},
                           [&](Backend& backend) { report = diff(job, backend, options); });
        } catch (const InputError&) {
            throw;
        } catch (const Error& error) {
            return {Verdict::BackendFault, "the reference's own error", error.what()};
        }
        if (report.passed()) return {report.verdict};
        if (report.verdict == Verdict::Unsupported) return {report.verdict, {}, report.message};
        std::string fault = report.verdict == Verdict::KernelFault ? "a finding" : "wrong results";
        if (report.failure) fault = failure_names[static_cast<std::size_t>(*report.failure)];
        return {report.verdict, std::move(fault), report.text()};
    }

    /// As `cuberef diff` will see it.
    Result compare_as_text(const Sample& sample) const {
        Job job = Job::from(Program::parse(to_text(sample), "kernel"));
        job.patience = patience_;
        return compare(job, sample.geometry.plane);
    }

    Reproducer reproduce(Sample sample, Result result) const {
        std::string signature = result.fault;
        if (options_.shrinks) {
            unsigned hangs = 0;
            const auto test = [&](const Sample& candidate) {
                if (stop_ || hangs == most_hangs) return Trial::GiveUp;
                Result tried = compare_as_text(candidate);
                hangs += tried.fault == failure_names[static_cast<std::size_t>(Failure::Hang)] ? 1 : 0;
                if (tried.fault != result.fault) return Trial::Passes;
                result = std::move(tried);
                return Trial::Fails;
            };
            // Shrinking a failure that does not come again would try every edit, and keep none.
            bool repeats = false;
            for (unsigned i = 0; i < tries_to_repeat && !repeats; ++i)
                repeats = test(sample) == Trial::Fails;
            if (repeats) {
                sample = shrink(std::move(sample), test, options_.scope);
                signature = signature_of(result.fault, sample.kernel);
            } else {
                signature += " that did not repeat";
            }
        } else {
            signature += fmt::format(" in case {}", number_);
        }
        return {number_,
                std::move(signature),
                std::move(result.report),
                to_text(sample),
                {sample.geometry.plane, specialises_},
                findings_in(sample)};
    }

    std::vector<std::string> findings_in(const Sample& sample) const {
        std::vector<std::string> names;
        try {
            const FindingKinds kinds = inspect(sample, options_.scope.profile.name).value_or(0);
            for (std::size_t kind = 0; kind < kinds.size(); ++kind)
                if (kinds[kind]) names.emplace_back(finding_kind_names[kind]);
        } catch (const Error&) {
            return {};
        }
        return names;
    }

    u64 number_;
    Backends& backends_;
    const CaseOptions& options_;
    const std::atomic<bool>& stop_;
    const bool specialises_;
    Seconds patience_{};
};

} // namespace

Outcome run_case(u64 number, Backends& backends, const CaseOptions& options, const std::atomic<bool>& stop) {
    return Case(number, backends, options, stop).run();
}

} // namespace cuberef::generate
