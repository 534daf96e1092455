#pragma once

#include "ir/term.hpp"

namespace cuberef::ir {

/// Emits a loop of loads and stores for `copy_bulk`. `call` has the type and the operands of a `MemcpyAsync`,
/// less its barrier.
inline void emit_copy_bulk(Builder& builder, const Op& call) {
    const Values& given = call.operands;
    Scalar index = Scalar::U32;
    for (const Value number : {given[1], given[3], given[4]}) {
        if (number.type != Scalar::U32 && number.type != Scalar::U64)
            reject(builder.kernel(), builder.location(),
                   "`copy_bulk` needs indices and a count of u32 or u64, not " + to_string(number.type));
        if (number.type == Scalar::U64) index = Scalar::U64;
    }
    const auto operand = [&](std::size_t i) { return Term(builder, given[i]).cast(index); };
    const Term from = operand(1), to = operand(3), count = operand(4);
    const Term i = count.like(builder.open({index}).front());
    const Value element = builder.load(given[0].id(), from + i, call.type);
    builder.store(given[2].id(), to + i, element, call.type);
    builder.for_(count.like(0), count, count.like(1), builder.close());
}

} // namespace cuberef::ir
