#include "generate/contents.hpp"
#include "generate/shrinker.hpp"
#include "ir/verify.hpp"

#include <algorithm>
#include <bit>

namespace cuberef::generate {
namespace {

using namespace ir;

/// Any computation weighs more than the load of an input that could stand for it.
u64 weight_of(const Op& op) {
    if (!op.regions.empty()) return 40;
    if (op.code == Opcode::Builtin) return op.builtin() == Builtin::AbsolutePos ? 2 : 3;
    if (op.code == Opcode::Load || op.code == Opcode::Store) return 4;
    return op.code == Opcode::Splat || op.code == Opcode::MakeComplex ? 5 : 16;
}

u64 weight_of(Dim3 extents) {
    return 4 * extents.volume() + (extents.y > 1 ? 1 : 0) + (extents.z > 1 ? 2 : 0);
}

} // namespace

Sample shrink(Sample sample, const std::function<Trial(const Sample&)>& test, const Scope& scope) {
    return Shrinker(std::move(sample), test, scope).run();
}

Shrinker::Shrinker(Sample sample, const std::function<Trial(const Sample&)>& test, const Scope& scope)
    : best_(std::move(sample)), size_(size_of(best_)), test_(test), scope_(scope) {
    try {
        findings_ = inspect(best_, scope_.profile.name);
    } catch (const Error&) {
        findings_.reset();
    }
}

Shrinker::Size Shrinker::size_of(const Sample& sample) {
    const ir::Kernel& kernel = sample.kernel;
    const Geometry& geometry = sample.geometry;
    u64 ops = kernel.memories.size() + (kernel.address != Scalar::U32) + (kernel.cluster != Dim3{});
    u64 contents = 0, constants = 0;
    walk(kernel.body, [&](const Op& op) {
        ops += weight_of(op) + op.unroll;
        for (const Value operand : op.operands)
            if (operand.is_constant) constants += std::bit_width(operand.bits());
    });
    for (const Memory& memory : kernel.memories) {
        ops += memory.space == Space::Constant ? 4 : 0;
        contents += memory.length;
    }
    for (const RawBuffer& input : sample.inputs)
        contents += input.size() + spell_contents(input, true).size();
    u64 lanes = 0;
    walk(kernel.body, [&](const Op& op) { lanes += op.type.lanes - 1; });
    const u64 launch = weight_of(geometry.cubes) * 8192 + weight_of(geometry.dim) + (geometry.plane != 32);
    return {ops * 64 + lanes, launch, contents, constants};
}

bool Shrinker::attempt(const std::function<void(Sample&)>& edit, bool for_findings) {
    if (trials_left_ == 0) return false;
    Sample candidate = best_;
    Size size;
    std::optional<FindingKinds> findings;
    try {
        edit(candidate);
        sweep(candidate);
        size = size_of(candidate);
        if (size >= size_ && !for_findings) return false;
        verify(candidate.kernel);
        if (!tried_.insert(std::to_string(candidate.geometry.plane) + to_text(candidate)).second)
            return false;
        if (findings_) {
            findings = inspect(candidate, scope_.profile.name);
            if (!findings || (*findings & ~*findings_).any()) return false;
        }
        if (for_findings && findings == findings_) return false;
    } catch (const Error&) {
        // The edit made a kernel that is ill-typed, or past a limit.
        return false;
    }
    const Trial trial = test_(candidate);
    trials_left_ = trial == Trial::GiveUp ? 0 : trials_left_ - 1;
    if (trial != Trial::Fails) return false;
    best_ = std::move(candidate);
    size_ = size;
    findings_ = findings;
    return true;
}

Sample Shrinker::run() {
    for (Size before{}; before != size_ && trials_left_ > 0;) {
        before = size_;
        drop_statements();
        observe_earlier();
        unwrap_regions();
        drop_attributes();
        shrink_geometry();
        replace_values(false);
        narrow_lines();
        if (before[0] != size_[0]) continue;
        lengthen_memories();
        // These tie the failure to particular units, which would block the edits above.
        shrink_geometry();
        replace_values(true);
        simplify_constants();
        shrink_memories();
    }
    return std::move(best_);
}

} // namespace cuberef::generate
