#include "passes/hoist.hpp"

#include "passes/shapes.hpp"

#include <algorithm>

namespace cuberef::passes {
namespace {

using namespace ir;

class Hoister {
public:
    Hoister(const Kernel& kernel, const Specialisation& specialisation)
        : kernel_(kernel), specialisation_(specialisation), shapes_(kernel, specialisation, 1),
          depths_(kernel.value_count) {}

    void visit(Region& region, bool is_loop) {
        const std::size_t depth = open_.size();
        open_.push_back({.is_loop = is_loop});
        place(region.arguments, depth);
        for (Op& op : region.ops) {
            for (Region& inner : op.regions)
                visit(inner, op.code == Opcode::Loop);
            const std::size_t home = can_move(op) ? home_of(op) : depth;
            place(op.results, home);
            open_[home].ops.push_back(std::move(op));
        }
        region.ops = std::move(open_.back().ops);
        open_.pop_back();
    }

private:
    struct Level {
        bool is_loop;
        std::vector<Op> ops{};
    };

    bool can_move(const Op& op) const {
        if (!is_load(op.code)) return is_pure(op.code);
        const Memory& memory = kernel_.memories[op.target];
        return (op.guarded || memory.space == Space::Argument) && !may_change(memory, specialisation_) &&
               (shapes_[op.result()].is_uniform() || open_.back().is_loop);
    }

    std::size_t home_of(const Op& op) const {
        std::size_t home = 0;
        for (const Value operand : op.operands)
            if (!operand.is_constant) home = std::max(home, depths_[operand.id()]);
        if (shapes_[op.result()].is_uniform()) return home;
        while (home + 1 < open_.size() && !open_[home + 1].is_loop)
            ++home;
        return home;
    }

    void place(const Values& values, std::size_t depth) {
        for (const Value value : values)
            depths_[value.id()] = depth;
    }

    const Kernel& kernel_;
    const Specialisation& specialisation_;
    Shapes shapes_;
    std::vector<std::size_t> depths_;
    std::vector<Level> open_;
};

} // namespace

void hoist(Kernel& kernel, const Specialisation& specialisation) {
    Hoister(kernel, specialisation).visit(kernel.body, false);
}

} // namespace cuberef::passes
