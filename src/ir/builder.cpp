#include "ir/builder.hpp"

#include "ir/complex_contract.hpp"
#include "ir/limits.hpp"
#include "ir/typing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace cuberef::ir {
namespace {

bool broadcasts(Signature signature) {
    return signature < Signature::Convert || signature == Signature::Across;
}

} // namespace

Builder::Builder(Kernel& kernel) : kernel_(&kernel), open_(1), location_(kernel.location) {
    kernel.value_count = 0;
}

void Builder::finish() {
    if (!errors_.empty()) throw InputError(errors_.text());
    kernel_->body = close();
}

void Builder::defer_error(std::string_view cause) {
    errors_.add(*kernel_, location_, cause);
}

u32 Builder::add_memory(Memory memory) {
    memory.location = location_;
    if (memory.space == Space::Argument) memory.length = 1;
    if (memory.space == Space::Shared || memory.space == Space::Local) memory.writable = true;
    if (memory.is_parameter() && kernel_->memories.size() >= limits::parameters)
        reject(*kernel_, location_, fmt::format("a kernel has at most {} parameters", limits::parameters));
    if (memory.space == Space::Argument && memory.element.is_line())
        reject(*kernel_, location_,
               fmt::format("parameter `{}` is a line; pass scalars or a buffer", memory.name));
    if (!memory.is_parameter() && memory.length > limits::array_bytes / memory.element.bytes())
        throw LaunchError(diagnostic(*kernel_, location_,
                                     fmt::format("array `{}` of {} elements is over the limit of {} bytes",
                                                 memory.name, memory.length, limits::array_bytes)));
    if (memory.alignment != 0 &&
        (!std::has_single_bit(memory.alignment) || memory.alignment > limits::alignment))
        reject(*kernel_, location_,
               fmt::format("an alignment is a power of two up to {}, not {}", limits::alignment,
                           memory.alignment));
    kernel_->memories.push_back(std::move(memory));
    return static_cast<u32>(kernel_->memories.size() - 1);
}

Value Builder::apply(Opcode code, Values operands) {
    const Signature signature = info(code).signature;
    if (is_outside_contract(code, operands)) return reject_complex(contract_name(code), code, operands);
    if (signature == Signature::Shift && operands.size() == 2)
        operands[1] = shift_count(operands[1], operands[0].scalar());
    if (broadcasts(signature)) {
        unsigned lanes = 1;
        for (const Value operand : operands)
            lanes = std::max<unsigned>(lanes, operand.type.lanes);
        for (Value& operand : operands)
            operand = splat(operand, lanes);
    }
    return append({.code = code, .operands = std::move(operands)}).front();
}

Value Builder::apply_in_place(Opcode code, Values operands) {
    if (!has_complex(operands) || is_bitwise(code)) return apply(code, std::move(operands));
    return reject_complex(fmt::format("{}=", info(code).spelling), code, operands);
}

// Gives a stand-in for the result, so that later errors are found too.
Value Builder::reject_complex(std::string_view name, Opcode code, const Values& operands) {
    defer_error(rejection(name, operands));
    return zero(stand_in_type(code, operands));
}

// As in Rust, a count may be any integer. One too large for the shifted type stays too large.
Value Builder::shift_count(Value count, Scalar shifted) {
    if (count.scalar() == shifted || !is_integer(count.scalar()) || !is_integer(shifted)) return count;
    const u64 width = bit_width(shifted);
    if (count.is_constant) return constant(shifted, std::min(count.bits(), width));
    if (size_of(count.scalar()) > size_of(shifted)) {
        const Scalar plain = unsigned_of_size(size_of(count.scalar()));
        count = apply(Opcode::Min, {cast(count, plain), constant(plain, width)});
    }
    return cast(count, shifted);
}

Value Builder::cast(Value value, Type to) {
    if (!to.is_line()) to = converted(value.type, to.scalar);
    const unsigned lanes = to.lanes * packing_of(to.scalar) / packing_of(value.scalar());
    if (lanes > 1 && lanes <= max_line_lanes) value = splat(value, lanes);
    if (value.type == to) return value;
    return append({.code = Opcode::Cast, .type = to, .operands = {value}}).front();
}

Value Builder::reinterpret(Value value, Type to) {
    if (value.type == to) return value;
    return append({.code = Opcode::Reinterpret, .type = to, .operands = {value}}).front();
}

Value Builder::splat(Value value, unsigned lanes) {
    if (lanes == 1 || value.type.is_line()) return value;
    return append({.code = Opcode::Splat, .type = {value.scalar(), lanes}, .operands = {value}}).front();
}

Value Builder::filled(Type type, u64 bits) {
    const Value part = constant(component_of(type.scalar), bits);
    return splat(is_complex(type.scalar) ? apply(Opcode::MakeComplex, {part, part}) : part, type.lanes);
}

Value Builder::zero(Type type) {
    return filled(type, 0);
}

Value Builder::unwritten(Type type) {
    return filled(type, ~u64{0});
}

Value Builder::builtin(Builtin builtin) {
    return append({.code = Opcode::Builtin, .target = static_cast<u32>(builtin)}).front();
}

Op Builder::access(Opcode code, u32 memory, Values operands, std::optional<Type> as) {
    const Type type = as.value_or(kernel_->memories.at(memory).element);
    for (std::size_t i = 1; i < operands.size(); ++i)
        operands[i] = splat(operands[i], type.lanes);
    return {.code = code, .type = type, .target = memory, .operands = std::move(operands)};
}

Value Builder::length(u32 memory, std::optional<Type> as) {
    return append(access(Opcode::Length, memory, {}, as)).front();
}

Value Builder::load(u32 memory, Value index, std::optional<Type> as) {
    return append(access(Opcode::Load, memory, {index}, as)).front();
}

void Builder::store(u32 memory, Value index, Value value, std::optional<Type> as) {
    append(access(Opcode::Store, memory, {index, value}, as));
}

Values Builder::atomic(Opcode code, u32 memory, Values operands, std::optional<Type> as) {
    return append(access(code, memory, std::move(operands), as));
}

u32 Builder::declare(std::string name, Value initial) {
    const auto variable = static_cast<u32>(kernel_->variables.size());
    kernel_->variables.push_back({std::move(name), initial.type});
    append({.code = Opcode::Declare, .target = variable, .operands = {initial}});
    return variable;
}

Value Builder::get(u32 variable) {
    return append({.code = Opcode::Get, .target = variable}).front();
}

void Builder::set(u32 variable, Value value) {
    value = splat(value, kernel_->variables.at(variable).type.lanes);
    append({.code = Opcode::Set, .target = variable, .operands = {value}});
}

void Builder::statement(Opcode code) {
    append({.code = code});
}

void Builder::print(std::string format, Values operands) {
    const auto number = static_cast<u32>(kernel_->formats.size());
    kernel_->formats.push_back(std::move(format));
    append({.code = Opcode::Print, .target = number, .operands = std::move(operands)});
}

Values Builder::open(const Types& arguments) {
    if (depth() >= limits::lowered_nesting)
        throw LaunchError(diagnostic(*kernel_, location_,
                                     fmt::format("blocks and the early exits in them nest more than {} deep",
                                                 limits::lowered_nesting)));
    open_.push_back({.arguments = fresh(arguments)});
    return open_.back().arguments;
}

Region Builder::close(Values yields) {
    Region region = std::move(open_.back());
    open_.pop_back();
    region.yields = std::move(yields);
    return region;
}

Values Builder::if_(Value condition, Region then, Region otherwise) {
    Op op{.code = Opcode::If, .operands = {condition}};
    op.regions.push_back(std::move(then));
    op.regions.push_back(std::move(otherwise));
    return append(std::move(op));
}

Values Builder::loop(Values initial, Region body, bool unroll) {
    Op op{.code = Opcode::Loop, .unroll = unroll, .operands = std::move(initial)};
    op.regions.push_back(std::move(body));
    return append(std::move(op));
}

void Builder::break_if(Value condition, Values results) {
    results.insert(results.begin(), condition);
    append({.code = Opcode::BreakIf, .operands = std::move(results)});
}

void Builder::for_(Value start, Value end, Value step, Region body, bool unroll) {
    Op op{.code = Opcode::For, .unroll = unroll, .operands = {start, end, step}};
    op.regions.push_back(std::move(body));
    append(std::move(op));
}

void Builder::switch_(Value selector, const Values& cases, std::vector<Region> regions) {
    Op op{.code = Opcode::Switch, .operands = {selector}, .regions = std::move(regions)};
    op.operands.insert(op.operands.end(), cases.begin(), cases.end());
    append(std::move(op));
}

const Values& Builder::append(Op op) {
    op.location = location_;
    const Types results = result_types(*kernel_, op);
    return append(std::move(op), results);
}

const Values& Builder::append(Op op, const Types& results) {
    if (++op_count_ > limits::ops)
        throw LaunchError(diagnostic(*kernel_, location_,
                                     fmt::format("the kernel grows past the limit of {} ops", limits::ops)));
    op.location = location_;
    op.results = fresh(results);
    return open_.back().ops.emplace_back(std::move(op)).results;
}

Values Builder::fresh(const Types& types) {
    Values values;
    values.reserve(types.size());
    for (const Type type : types)
        values.push_back({kernel_->value_count++, type, false});
    return values;
}

} // namespace cuberef::ir
