#include "dsl/recorder.hpp"

#include <iterator>

namespace cuberef::dsl {
namespace {

using Block = Recorder::Block;
using BlockKind = Recorder::BlockKind;

ir::Region branch(Recorder& recorder, Body body, unsigned levels = 1) {
    Block block(recorder, BlockKind::Branch, {}, levels);
    body();
    return block.close();
}

/// The `else` or default of `op`, or of the `If` that is `links` further down its chain.
ir::Region& open_end(const Recorder& recorder, ir::Op& op, unsigned links) {
    ir::Region* end = &op.regions.back();
    for (; links > 0; --links)
        end = &end->ops.back().regions.back();
    if (!end->ops.empty()) recorder.fail("this `if_` or `switch_` already has its last branch");
    return *end;
}

} // namespace

Branching record_if(const Handle& condition, Body then, Site site) {
    Recorder& recorder = Recorder::at(site);
    const ir::Value holds = recorder.value(condition);
    recorder.builder().if_(holds, branch(recorder, then));
    return recorder.mark();
}

// C++ has evaluated the condition since the last link was recorded. Its ops and the new `If` are all that
// follows the chain in this block, and they move into the chain's open end.
Branching record_else_if(Branching chain, const Handle& condition, Body then, Site site) {
    Recorder& recorder = Recorder::at(site);
    const ir::Value holds = recorder.value(condition);
    recorder.builder().if_(holds, branch(recorder, then, chain.links + 2));

    ir::Region& end = open_end(recorder, recorder.marked(chain, false), chain.links);
    std::vector<ir::Op>& ops = recorder.builder().region().ops;
    const auto first = ops.begin() + static_cast<std::ptrdiff_t>(chain.position) + 1;
    end.ops.assign(std::make_move_iterator(first), std::make_move_iterator(ops.end()));
    ops.erase(first, ops.end());
    ++chain.links;
    return chain;
}

void record_else(Branching chain, Body otherwise, Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Region region = branch(recorder, otherwise, chain.links + 1);
    open_end(recorder, recorder.marked(chain), chain.links) = std::move(region);
}

Branching record_switch(const Handle& selector, Site site) {
    Recorder& recorder = Recorder::at(site);
    recorder.builder().switch_(recorder.value(selector), {}, std::vector<ir::Region>(1));
    return recorder.mark();
}

// The verifier finds a repeated case.
void record_case(Branching cases, const Handle& value, Body body, Site site) {
    Recorder& recorder = Recorder::at(site);
    const ir::Value matched = recorder.value(value);
    ir::Region region = branch(recorder, body);
    ir::Op& op = recorder.marked(cases);
    op.operands.push_back(matched);
    op.regions.insert(op.regions.end() - 1, std::move(region));
}

void record_for(const Handle& start, const Handle& end, const Handle& step, bool unroll,
                Callback<void, const Handle&> body, Site site) {
    Recorder& recorder = Recorder::at(site);
    const std::array bounds{recorder.value(start), recorder.value(end), recorder.value(step)};
    Block block(recorder, BlockKind::Loop, {bounds[0].type});
    body(recorder.handle(block.arguments().front()));
    recorder.builder().for_(bounds[0], bounds[1], bounds[2], block.close(), unroll);
}

void record_while(Test condition, Body body, Site site) {
    const auto iteration = [&] {
        const Handle done = apply_op(ir::Opcode::Not, {condition()}, site);
        record_if(done, [&] { statement(ir::Opcode::Break, site); }, site);
        body();
    };
    record_loop(iteration, site);
}

void record_loop(Body body, Site site) {
    Recorder& recorder = Recorder::at(site);
    Block block(recorder, BlockKind::Loop);
    body();
    recorder.builder().loop({}, block.close());
}

Handle short_circuit(const Handle& left, bool decisive, Test right, Site site) {
    Recorder& recorder = Recorder::at(site);
    const ir::Value first = recorder.value(left);
    Block block(recorder, BlockKind::Condition);
    const Handle second = right();
    ir::Region then = block.close({recorder.value(second)});
    ir::Region otherwise{.yields = {ir::boolean(decisive)}};
    if (decisive) std::swap(then, otherwise);
    const ir::Value result = recorder.builder().if_(first, std::move(then), std::move(otherwise)).front();
    return recorder.handle(
        result, {left.effects.reads | second.effects.reads, left.effects.writes | second.effects.writes});
}

} // namespace cuberef::dsl
