#include "generate/inspect.hpp"

#include "generate/contents.hpp"
#include "generate/edits.hpp"
#include "ir/term.hpp"

namespace cuberef::generate {
namespace {

using namespace ir;

constexpr u32 most_rounds = 4096;

/// A unit that passes `most_rounds` sets a new last output, and returns.
Sample with_round_limit(Sample sample) {
    ir::Kernel& kernel = sample.kernel;
    const u32 flag = add_buffer(sample, Scalar::U32, zeros(Scalar::U32, 1), true);
    const Value zero = constant(Scalar::U32, 0);
    u32 rounds = 0;
    insert_before(kernel, {&kernel.body, 0}, [&](Builder& builder) {
        rounds = builder.declare("rounds", zero);
        builder.length(flag);
    });
    walk(kernel.body, [&](Op& op) {
        if (op.code != Opcode::Loop && op.code != Opcode::For) return;
        insert_before(kernel, {op.regions.data(), 0}, [&](Builder& builder) {
            const Term count = Term(builder, builder.get(rounds)) + 1;
            builder.set(rounds, count);
            const Term is_over = count > most_rounds;
            builder.open();
            builder.store(flag, zero, count);
            builder.statement(Opcode::Return);
            builder.if_(is_over, builder.close());
        });
    });
    tidy_memories(sample);
    return sample;
}

std::pair<RawBuffer, LaunchReport> launch(const Sample& sample, std::string_view profile, bool check) {
    const Job job = sample.job().copy();
    const Device device({.engine = Engine::Interp,
                         .threads = 1,
                         .plane = sample.geometry.plane,
                         .profile = std::string(profile),
                         .check = check});
    return {job.inputs.back(), job.launch_on(device)};
}

} // namespace

std::optional<FindingKinds> inspect(const Sample& sample, std::string_view profile) {
    const auto [flag, report] = launch(with_round_limit(sample), profile, true);
    if (Buffer<u32>(flag)[0] != 0) return std::nullopt;
    FindingKinds kinds;
    for (const Finding& finding : report.findings)
        kinds.set(static_cast<std::size_t>(finding.kind));
    return kinds;
}

RawBuffer last_output(const Sample& sample, std::string_view profile) {
    return launch(sample, profile, false).first;
}

} // namespace cuberef::generate
