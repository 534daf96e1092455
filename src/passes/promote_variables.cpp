#include "passes/promote_variables.hpp"

#include "ir/typing.hpp"
#include "passes/rewriter.hpp"

#include <algorithm>

namespace cuberef::passes {
namespace {

using Variables = std::vector<u32>;

class Promotion final : public Rewriter {
public:
    explicit Promotion(Kernel& kernel) : Rewriter(kernel), current_(kernel.variables.size()) {
        record_assignments(old_body());
    }

private:
    /// The variables that the region assigns and does not declare.
    Variables record_assignments(const Region& region) {
        Variables assigned;
        Variables declared;
        for (const Op& op : region.ops) {
            if (op.code == Opcode::Set) assigned.push_back(op.target);
            if (op.code == Opcode::Declare) declared.push_back(op.target);
            if (op.regions.empty()) continue;
            Variables own;
            for (const Region& inner : op.regions)
                std::ranges::copy(record_assignments(inner), std::back_inserter(own));
            sort_unique(own);
            assigned.insert(assigned.end(), own.begin(), own.end());
            assigned_[&op] = std::move(own);
        }
        sort_unique(assigned);
        sort_unique(declared);
        std::erase_if(assigned, [&](u32 variable) { return std::ranges::binary_search(declared, variable); });
        return assigned;
    }

    static void sort_unique(Variables& variables) {
        std::ranges::sort(variables);
        variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
    }

    /// What stands for `old`, followed by what the variables hold now.
    Values with_current(const Values& old, const Variables& variables) const {
        Values values = mapped(old);
        for (const u32 variable : variables)
            values.push_back(current_[variable]);
        return values;
    }

    /// The inverse of `with_current`.
    void receive(const Values& old, const Variables& variables, const Values& values) {
        for (std::size_t i = 0; i < old.size(); ++i)
            bind(old[i], values[i]);
        for (std::size_t i = 0; i < variables.size(); ++i)
            current_[variables[i]] = values[old.size() + i];
    }

    void rewrite(const Op& op) override {
        switch (op.code) {
        case Opcode::Declare:
        case Opcode::Set: current_[op.target] = mapped(op.operands[0]); break;
        case Opcode::Get: bind(op.result(), current_[op.target]); break;
        case Opcode::BreakIf: emit_like(op, with_current(op.operands, *loop_variables_)); break;
        case Opcode::If:
        case Opcode::Loop: control(op); break;
        default: copy(op);
        }
    }

    void control(const Op& op) {
        const Variables& variables = assigned_[&op];
        const Values before = with_current({}, variables);
        const bool loops = op.code == Opcode::Loop;
        const Variables* outer = loop_variables_;
        if (loops) loop_variables_ = &variables;

        Op fresh = header_of(op);
        fresh.operands = loops ? with_current(op.operands, variables) : mapped(op.operands);
        for (const Region& region : op.regions) {
            const Values arguments = builder().open(loops ? types_of(fresh.operands) : Types{});
            receive(region.arguments, variables, loops ? arguments : before);
            rewrite_ops(region);
            fresh.regions.push_back(builder().close(with_current(region.yields, variables)));
        }
        loop_variables_ = outer;

        Types results = types_of(op.results);
        for (const Value value : before)
            results.push_back(value.type);
        builder().set_location(op.location);
        receive(op.results, variables, builder().append(std::move(fresh), results));
    }

    Values current_;
    std::unordered_map<const Op*, Variables> assigned_;
    const Variables* loop_variables_ = nullptr;
};

} // namespace

void promote_variables(Kernel& kernel) {
    if (kernel.variables.empty()) return;
    Promotion(kernel).run();
    kernel.variables.clear();
}

} // namespace cuberef::passes
