// The part of `Expressions` that reads the calls on barrier objects, and asynchronous copies.

#include "text/expressions.hpp"

#include <fmt/core.h>

namespace cuberef::text {

using ir::Opcode;
using ir::Value;

namespace {

Value word(u32 value) {
    return ir::constant(Scalar::U32, value);
}

} // namespace

void Expressions::barrier_argument(ir::Op& op) {
    const Token& name = tokens_.peek();
    const Binding* binding = scopes_.find(name.text);
    if (!binding || binding->kind != Binding::Kind::Memory ||
        builder_.kernel().memories[binding->target].holds != ir::Holds::Barriers)
        tokens_.fail_expecting("the name of a `barrier`");
    tokens_.next();
    op.target = binding->target;
    if (!tokens_.at("[") && builder_.kernel().memories[op.target].length != 1)
        tokens_.fail(name.location, fmt::format("`{0}` is an array of barriers; write `{0}[i]`", name.text));
    op.operands = {tokens_.at("[") ? subscript(Scalar::U32) : word(0)};
}

Place Expressions::copy_start() {
    const bool is_view = tokens_.at("::", 1);
    Place start = named();
    if (start.binding.kind == Binding::Kind::Memory && !tokens_.at("[")) {
        start.index =
            start.binding.window ? start.binding.window->offset : ir::constant(builder_.kernel().address, 0);
        return start;
    }
    start = indexed(start, is_view);
    if (start.binding.kind != Binding::Kind::Memory || start.lane)
        tokens_.fail(start.name.location,
                     "expected an array, a slice, or the element at which the data starts");
    return start;
}

void Expressions::bulk_arguments(ir::Op& op) {
    const Token& first = tokens_.peek();
    const Place source = copy_start();
    const bool is_element = !source.binding.window && tokens_.text_since(first).ends_with(']');
    tokens_.expect(",");
    const Place destination = copy_start();
    if (source.type != destination.type)
        tokens_.fail(destination.name.location,
                     fmt::format("the source holds {}, but the destination {}; `view` one as the other",
                                 to_string(source.type), to_string(destination.type)));
    op.type = source.type;
    op.operands.insert(op.operands.end(), {word(source.binding.target), source.index,
                                           word(destination.binding.target), destination.index});
    const Scalar address = builder_.kernel().address;
    if (op.code == Opcode::CopyAsync) {
        tokens_.expect(",");
        op.operands.push_back(constant(address, "the count"));
        op.operands.push_back(accept_another(tokens_) ? meeting(address) : op.operands.back());
    } else if (accept_another(tokens_)) {
        op.operands.push_back(meeting(address));
    } else {
        if (is_element)
            tokens_.fail(first.location,
                         "give a count after the destination, or a slice such as `a[i..j]` here");
        op.operands.push_back(window_of(source).length);
    }
}

u32 Expressions::tensor_map() {
    const Place map = looked_up();
    if (map.binding.kind != Binding::Kind::Memory || map.binding.window)
        tokens_.fail(map.name.location, cite(map.name.text) + " is not a tensor map");
    return map.binding.target;
}

void Expressions::tma_arguments(ir::Op& op) {
    const bool stores = op.code == Opcode::TmaStore;
    u32 map = 0;
    if (!stores) {
        map = tensor_map();
        tokens_.expect(",");
    }
    const Place tile = copy_start();
    if (stores) {
        tokens_.expect(",");
        map = tensor_map();
    }
    op.type = tile.type;
    op.operands.insert(op.operands.end(), {word(map), word(tile.binding.target), tile.index});
    std::vector<Operand> numbers;
    while (accept_another(tokens_))
        numbers.push_back(expression());
    const std::size_t rank = op.code == Opcode::TmaLoadIm2col ? numbers.size() / 2 + 1 : numbers.size();
    for (std::size_t i = 0; i < numbers.size(); ++i)
        op.operands.push_back(operands_.settle(numbers[i], i < rank ? Scalar::I32 : Scalar::U16));
}

std::optional<Operand> Expressions::async_op(Opcode code, const Token& name) {
    ir::Op op{.code = code};
    const bool copies = ir::is_bulk_copy(code) || ir::is_tma_copy(code);
    tokens_.expect("(");
    if (ir::takes_barrier(code)) barrier_argument(op);
    if (ir::takes_barrier(code) && copies) tokens_.expect(",");
    if (copies)
        ir::is_bulk_copy(code) ? bulk_arguments(op) : tma_arguments(op);
    else if (ir::takes_barrier(code))
        while (accept_another(tokens_))
            op.operands.push_back(meeting(Scalar::U32));
    else if (!tokens_.at(")"))
        op.operands.push_back(constant(Scalar::U32, "the number of groups"));
    tokens_.accept(",");
    tokens_.expect(")");
    builder_.set_location(name.location);
    const ir::Values results = builder_.append(std::move(op));
    return results.empty() ? std::optional<Operand>() : results[0];
}

} // namespace cuberef::text
