#include "dsl/recorder.hpp"

#include "dsl/literal.hpp"
#include "ir/diagnostic.hpp"
#include "ir/limits.hpp"
#include "ir/tensor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <utility>

namespace cuberef::dsl {
namespace {

thread_local Recorder* current = nullptr;
std::atomic<u64> kernels_started{0};

/// Naming an element reads it, even where it is then only written. Backwards, so that a lane's read
/// takes that of its variable with it.
void drop_unused_reads(ir::Region& region, std::vector<u32>& uses) {
    const auto unused = [&](const ir::Op& op) {
        return (op.code == ir::Opcode::Load || op.code == ir::Opcode::Extract ||
                op.code == ir::Opcode::Get) &&
               uses[op.result().id()] == 0;
    };
    for (std::size_t i = region.ops.size(); i-- > 0;) {
        ir::Op& op = region.ops[i];
        for (ir::Region& inner : op.regions)
            drop_unused_reads(inner, uses);
        if (!unused(op)) continue;
        for (const ir::Value operand : op.operands)
            if (!operand.is_constant) --uses[operand.id()];
    }
    std::erase_if(region.ops, unused);
}

std::string lower_case(std::string_view name) {
    std::string text(name);
    for (char& letter : text)
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    return text;
}

} // namespace

Recorder::Recorder(std::string_view name, Scalar address, Site site)
    : kernel_{.name = std::string(name), .address = address}, builder_(kernel_), serial_(++kernels_started),
      outer_(current) {
    move_to(site);
    kernel_.location = builder_.location();
    current = this;
}

Recorder::~Recorder() {
    current = outer_;
}

Recorder& Recorder::at(Site site) {
    if (!current)
        throw InputError(ir::diagnostic(ir::Source{site.file_name()}, {.line = site.line()},
                                        "kernel code is used outside a kernel; it belongs in the body "
                                        "given to `kernel`, on the thread that calls it"));
    current->move_to(site);
    return *current;
}

// Compilers disagree on the column of an implicit conversion, so only the line is kept.
void Recorder::move_to(Site site) {
    if (site.line() == 0) return;
    auto& sources = kernel_.sources;
    const auto known = std::ranges::find(sources, std::string_view(site.file_name()), &ir::Source::path);
    const auto source = static_cast<u32>(known - sources.begin());
    if (known == sources.end()) sources.push_back({site.file_name()});
    builder_.set_location({source, site.line()});
}

void Recorder::fail(std::string_view cause) const {
    ir::reject(kernel_, builder_.location(), cause);
}

void Recorder::check_kernel(const Handle& handle, std::string_view what) const {
    if (handle.kernel != serial_) fail(fmt::format("{} of another kernel is used here", what));
}

void Recorder::check_visible(const Handle& handle, std::string_view what, std::string_view advice) const {
    check_kernel(handle, what);
    if (!std::ranges::binary_search(open_, handle.block, {}, &OpenBlock::number))
        fail(fmt::format("{} is used outside the block that made it; {}", what, advice));
}

ir::Value Recorder::value(const Handle& handle) {
    switch (handle.kind) {
    case Handle::Kind::Constant: return ir::constant(handle.type.scalar, handle.id);
    case Handle::Kind::Result:
        check_visible(handle, "a value", "carry it out in a Var");
        return {handle.id, handle.type, false};
    case Handle::Kind::Number: return literal_value(builder_, handle.literal, handle.type.scalar);
    case Handle::Kind::Variable: return builder_.get(variable(handle));
    case Handle::Kind::Builtin: {
        const ir::Value result = builder_.builtin(static_cast<ir::Builtin>(handle.id));
        if (result.type == handle.type) return result;
        return address_as(result, handle.type.scalar, lower_case(ir::builtin_names[handle.id]) + "<u64>");
    }
    case Handle::Kind::Array: break;
    }
    throw InternalError("an array was read as a value");
}

ir::Values Recorder::values(Handles operands, Effects& effects) {
    ir::Values result;
    for (const Handle& operand : operands) {
        const Effects own = operand.effects;
        if ((own.writes & (effects.reads | effects.writes)) != 0 || (own.reads & effects.writes) != 0)
            fail("one operand's atomic changes an array that another uses, and C++ does not say which "
                 "comes first; name one of them in a statement of its own");
        effects = {effects.reads | own.reads, effects.writes | own.writes};
        result.push_back(value(operand));
    }
    return result;
}

u32 Recorder::variable(const Handle& handle) const {
    check_visible(handle, "a Var", "declare it before that block");
    return static_cast<u32>(handle.id);
}

u32 Recorder::array(const Handle& handle) const {
    check_kernel(handle, "an array");
    return static_cast<u32>(handle.id);
}

ir::Value Recorder::address_as(ir::Value result, Scalar wanted, std::string_view spelling) {
    if (size_of(wanted) < size_of(result.scalar()))
        fail(fmt::format("addresses here are u64, which u32 cannot hold; write `{}`", spelling));
    return builder_.cast(result, wanted);
}

Handle Recorder::handle(Handle::Kind kind, Type type, u64 id) const {
    return {.kind = kind, .type = type, .id = id, .kernel = serial_, .block = open_.back().number};
}

Handle Recorder::handle(ir::Value value, Effects effects) const {
    Handle result =
        handle(value.is_constant ? Handle::Kind::Constant : Handle::Kind::Result, value.type, value.payload);
    result.effects = effects;
    return result;
}

Recorder::Block::Block(Recorder& recorder, BlockKind kind, const ir::Types& arguments, unsigned levels)
    : recorder_(&recorder), location_(recorder.builder_.location()) {
    const unsigned depth = recorder.open_.back().depth + levels;
    if (depth > ir::limits::nesting)
        recorder.fail(fmt::format("blocks nest more than {} deep", ir::limits::nesting));
    arguments_ = recorder.builder_.open(arguments);
    recorder.open_.push_back({recorder.block_count_++, kind, depth});
}

Recorder::Block::~Block() {
    if (recorder_) close();
}

ir::Region Recorder::Block::close(ir::Values yields) {
    Recorder& recorder = *std::exchange(recorder_, nullptr);
    recorder.open_.pop_back();
    recorder.builder_.set_location(location_);
    return recorder.builder_.close(std::move(yields));
}

void Recorder::check_exit(ir::Opcode code) const {
    const std::string name = lower_case(ir::info(code).name);
    for (std::size_t i = open_.size(); i-- > 0;) {
        if (open_[i].kind == BlockKind::Condition) fail(fmt::format("`{}_` cannot leave a condition", name));
        if (open_[i].kind == BlockKind::Loop && code != ir::Opcode::Return) return;
    }
    if (code != ir::Opcode::Return) fail(fmt::format("`{}_` is outside any loop", name));
}

Branching Recorder::mark() {
    return {serial_, open_.back().number, builder_.region().ops.size() - 1};
}

ir::Op& Recorder::marked(const Branching& mark, bool is_last) {
    std::vector<ir::Op>& ops = builder_.region().ops;
    if (mark.kernel != serial_ || mark.block != open_.back().number || mark.position >= ops.size() ||
        (is_last && mark.position + 1 < ops.size()))
        fail("a branch must directly follow its `if_` or `switch_`");
    return ops[mark.position];
}

ir::Kernel Recorder::finish() {
    builder_.finish();
    std::vector<u32> uses = ir::use_counts(kernel_);
    drop_unused_reads(kernel_.body, uses);
    return std::move(kernel_);
}

Kernel record_kernel(std::string_view name, Scalar address, std::span<const Parameter> parameters,
                     std::span<const std::string_view> names, Callback<void, const Handle*> body, Site site) {
    Recorder recorder(name, address, site);
    if (!names.empty() && names.size() != parameters.size())
        recorder.fail(fmt::format("it has {} parameters, but names for {}", parameters.size(), names.size()));

    std::vector<Handle> handles;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (!names.empty() && std::ranges::count(names, names[i]) > 1)
            recorder.fail(fmt::format("two parameters are named `{}`", names[i]));
        const Parameter& parameter = parameters[i];
        const u32 memory = recorder.builder().add_memory(
            {.name = names.empty() ? fmt::format("arg{}", i) : std::string(names[i]),
             .space = parameter.is_buffer ? ir::Space::Global : ir::Space::Argument,
             .element = parameter.type,
             .writable = parameter.is_mutable,
             .holds = parameter.is_tensor_map ? ir::Holds::TensorMap : ir::Holds::Elements});
        if (parameter.has_metadata) ir::add_metadata(recorder.builder());
        handles.push_back(parameter.is_buffer
                              ? recorder.handle(Handle::Kind::Array, parameter.type, memory)
                              : recorder.handle(recorder.builder().load(memory, ir::constant(address, 0))));
    }
    body(handles.data());
    return Kernel(recorder.finish());
}

} // namespace cuberef::dsl
