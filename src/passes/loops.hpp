#pragma once

#include "ir/term.hpp"

namespace cuberef::passes {

using namespace ir;

/// Emits a loop over [0, count) whose body is what `body` emits.
inline void repeat(Builder& builder, Value count, const std::function<void(Term)>& body) {
    body(Term(builder, builder.open({count.type}).front()));
    builder.for_(constant(count.scalar(), 0), count, constant(count.scalar(), 1), builder.close());
}

/// The same, carrying a value from `initial` through each `step`, which takes it and the index.
inline Term accumulate(Term initial, u32 count, const std::function<Term(Term, Term)>& step) {
    Builder& builder = initial.builder();
    const u32 carried = builder.declare("carried", initial);
    repeat(builder, constant(Scalar::U32, count),
           [&](Term index) { builder.set(carried, step(initial.like(builder.get(carried)), index)); });
    return initial.like(builder.get(carried));
}

inline void when(Term condition, const std::function<void()>& body) {
    Builder& builder = condition.builder();
    builder.open();
    body();
    builder.if_(condition, builder.close());
}

} // namespace cuberef::passes
