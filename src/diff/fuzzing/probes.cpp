#include "diff/fuzzing/probes.hpp"

#include "passes/rewriter.hpp"

namespace cuberef::differ {
namespace {

using namespace ir;

class CoverageProber final : public passes::Rewriter {
public:
    using Rewriter::Rewriter;

    std::vector<CoverageSite> sites;

private:
    void rewrite(const Op& op) override {
        if (op.code == Opcode::Loop) loop_bodies_.emplace(&op.regions.front(), op.location);
        if (op.code == Opcode::If || op.code == Opcode::BreakIf || op.code == Opcode::Select) {
            probe({Sight::Choice}, {operand(op, 0).cast(Scalar::U64)});
        } else if (is_comparison(op)) {
            const Sight sight =
                op.code == Opcode::Eq || op.code == Opcode::Ne ? Sight::Equality : Sight::Order;
            probe({sight}, {bits_of(op, 0), bits_of(op, 1)});
        } else if (is_access(op.code) && !op.operands[0].is_constant) {
            const Term length = term(builder().length(op.target, op.type));
            probe({Sight::Index}, {operand(op, 0).cast(Scalar::U64), length.cast(Scalar::U64)});
        }
        copy(op);
    }

    void rewrite_ops(const Region& region) override {
        if (const auto loop = loop_bodies_.find(&region); loop != loop_bodies_.end())
            probe({Sight::Iteration, loop->second}, {});
        Rewriter::rewrite_ops(region);
    }

    static bool is_comparison(const Op& op) {
        return info(op.code).signature == Signature::Test && op.operands.size() == 2 &&
               is_in(op.operands[0].scalar(), family::real);
    }

    Value bits_of(const Op& op, std::size_t i) {
        return operand(op, i)
            .reinterpret(unsigned_of_size(size_of(op.operands[i].scalar())))
            .cast(Scalar::U64);
    }

    void probe(CoverageSite site, Values operands) {
        builder().append({.code = Opcode::Probe,
                          .target = static_cast<u32>(sites.size()),
                          .operands = std::move(operands)},
                         {});
        sites.push_back(site);
    }

    std::unordered_map<const Region*, Location> loop_bodies_;
};

} // namespace

std::vector<CoverageSite> add_coverage_probes(Kernel& kernel) {
    CoverageProber prober(kernel);
    prober.run();
    return std::move(prober.sites);
}

} // namespace cuberef::differ
