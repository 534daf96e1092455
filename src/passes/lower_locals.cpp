#include "passes/lower_locals.hpp"

#include "passes/rewriter.hpp"

#include <algorithm>
#include <map>

namespace cuberef::passes {
namespace {

/// A local array becomes rows, each with one word for every unit. A word is its widest scalar.
struct Layout {
    u64 bytes_per_unit = 0;
    unsigned word_bytes = 1;

    u64 rows() const { return (bytes_per_unit + word_bytes - 1) / word_bytes; }
};

class LocalLowering final : public Rewriter {
public:
    LocalLowering(Kernel& kernel, const std::map<u32, Layout>& layouts, u32 units)
        : Rewriter(kernel), layouts_(layouts), units_(units) {}

private:
    void rewrite(const Op& op) override {
        if (!is_access(op.code) || !layouts_.contains(op.target)) return copy(op);
        for (unsigned lane = 0; lane < op.type.lanes; ++lane) {
            Op access = header_of(op);
            access.type = op.type.scalar;
            access.operands = {index_of(op, lane)};
            if (is_load(op.code)) {
                bind(op.results[lane], builder().append(std::move(access), {op.result().type}));
            } else {
                access.operands.push_back(mapped(op.operands[1 + lane]));
                builder().append(std::move(access), {});
            }
        }
    }

    Term index_of(const Op& op, unsigned lane) {
        const Layout& layout = layouts_.at(op.target);
        const u32 per_word = layout.word_bytes / size_of(op.type.scalar);
        const Term index = operand(op, 0);
        Term scalar = index.cast(Scalar::U32) * op.type.lanes + lane;
        // A stray index goes to the row past the end, and never to another unit's word.
        if (op.guarded)
            scalar =
                select(index < layout.bytes_per_unit / op.type.bytes(), scalar, layout.rows() * per_word);
        const Term unit = term(builder().builtin(Builtin::UnitPos));
        const Term word = scalar / per_word * units_ + unit;
        const Term within = scalar % per_word;
        return word * per_word + within;
    }

    const std::map<u32, Layout>& layouts_;
    u32 units_;
};

} // namespace

void lower_locals(Kernel& kernel, u32 units) {
    std::map<u32, Layout> layouts;
    for (u32 i = 0; i < kernel.memories.size(); ++i)
        if (kernel.memories[i].space == Space::Local) layouts[i].bytes_per_unit = kernel.memories[i].bytes();
    if (layouts.empty()) return;
    walk(kernel.body, [&](const Op& op) {
        if (is_access(op.code) && layouts.contains(op.target))
            layouts[op.target].word_bytes = std::max(layouts[op.target].word_bytes, size_of(op.type.scalar));
    });
    LocalLowering(kernel, layouts, units).run();
    for (const auto& [number, layout] : layouts) {
        Memory& memory = kernel.memories[number];
        memory.space = Space::Shared;
        memory.element = unsigned_of_size(layout.word_bytes);
        memory.length = layout.rows() * units;
    }
}

} // namespace cuberef::passes
