#pragma once

#include "ir/asynchrony.hpp"
#include "passes/async/faults.hpp"

/// Copies move their data as soon as they are issued.
namespace cuberef::passes::async {

/// One load and one store of a copy. Both indices count in `type`.
struct Move {
    Type type;
    Start source, destination;
    /// Where this is false, `fill` is stored and nothing is read.
    Value readable = boolean(true);
    Value fill{};
};

/// Emits a move of `copy`, whose operands are the new ones.
void emit_move(Builder& builder, const Op& copy, const Move& move);

/// Each emits a whole copy, and gives how many bytes its barrier is told of.
Term emit_bulk_copy(Builder& builder, const Op& copy, const Faults& faults);
Term emit_tma_copy(Builder& builder, const Op& copy, const Faults& faults);

} // namespace cuberef::passes::async
