#pragma once

#include "interp/program.hpp"
#include "passes/pipeline.hpp"

namespace cuberef::interp {

class Emitter;

Program translate(const passes::Lowered& lowered);

/// Any core op but If, Loop and BreakIf.
void translate_op(Emitter& out, const ir::Op& op);

} // namespace cuberef::interp
