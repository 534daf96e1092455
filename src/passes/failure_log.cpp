#include "passes/failure_log.hpp"

#include "passes/cube_position.hpp"
#include "passes/rewriter.hpp"

namespace cuberef::passes {

u32 failure_parameter(Kernel& kernel, FailureLogLayout& layout) {
    if (!layout.parameter)
        layout.parameter =
            add_hidden_parameter(kernel, {.name = "failures", .element = Scalar::U64, .writable = true});
    return *layout.parameter;
}

void log_failure(Builder& builder, u32 log, Value word, Value value) {
    constexpr u64 last_cube = 0xFFFFFFFE;
    const Term cube = min(flat_cube_position(builder, Scalar::U64), last_cube);
    const Term low = Term(builder, value).cast(Scalar::U64);
    const Term index = Term(builder, word).cast(builder.kernel().address);
    builder.atomic(Opcode::AtomicMin, log, {index, cube << 32 | low});
}

} // namespace cuberef::passes
