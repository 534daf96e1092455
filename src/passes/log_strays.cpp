#include "passes/log_strays.hpp"

#include "passes/loops.hpp"
#include "passes/rewriter.hpp"

#include <algorithm>

namespace cuberef::passes {
namespace {

class StrayLogging final : public Rewriter {
public:
    StrayLogging(Kernel& kernel, const OwnMemories& own, FailureLogLayout& layout, u32 log)
        : Rewriter(kernel), own_(own), first_array_(OwnMemories(kernel).parameters), layout_(layout),
          log_(log) {}

private:
    void rewrite(const Op& op) override {
        if (is_access(op.code) && can_stray(op.target)) watch(op, kernel().memories[op.target]);
        copy(op);
    }

    bool can_stray(u32 memory) const {
        if (memory >= first_array_) return memory - first_array_ < own_.arrays;
        return memory < own_.parameters && kernel().memories[memory].space == Space::Global;
    }

    void watch(const Op& op, const Memory& memory) {
        const Term length = term(builder().length(op.target, op.type));
        const Term given = operand(op, 0);
        const Scalar wider = given.scalar() == length.scalar() ? given.scalar() : Scalar::U64;
        const Term index = given.cast(wider);
        const Value word = constant(Scalar::U32, FailureLogLayout::first_stray_word + layout_.strays.size());
        when(!(index < length.cast(wider)),
             [&] { log_failure(builder(), log_, word, min(index, ~u32{0}).cast(Scalar::U32)); });
        layout_.strays.push_back({op.location, op.code, op.type, memory.name,
                                  memory.is_parameter() ? std::optional(op.target) : std::nullopt,
                                  memory.bytes()});
    }

    const OwnMemories& own_;
    std::size_t first_array_;
    FailureLogLayout& layout_;
    u32 log_;
};

} // namespace

OwnMemories::OwnMemories(const Kernel& kernel)
    : parameters(std::ranges::count_if(kernel.memories, &Memory::is_parameter)),
      arrays(kernel.memories.size() - parameters) {}

void log_strays(Kernel& kernel, const OwnMemories& own, FailureLogLayout* layout) {
    const u32 log = failure_parameter(kernel, *layout);
    StrayLogging(kernel, own, *layout, log).run();
}

} // namespace cuberef::passes
