#include "ir/asynchrony.hpp"
#include "ir/limits.hpp"
#include "ir/matrix.hpp"
#include "ir/tensor.hpp"
#include "text/expression_printer.hpp"
#include "text/format_string.hpp"
#include "text/literal.hpp"
#include "text/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::text {
namespace {

using ir::Op;
using ir::Opcode;
using ir::Region;
using ir::Space;
using ir::Value;
using ir::Values;

/// Writes statements. The results and arguments of control ops become `let mut` variables.
class Printer {
public:
    Printer(const ir::Kernel& kernel, bool flatten)
        : kernel_(kernel), flatten_(flatten), inlining_(kernel), names_(kernel) {}

    bool is_too_deep() const { return too_deep_; }

    std::string whole_kernel() {
        if (kernel_.address != Scalar::U32) line("#[address({})]", to_string(kernel_.address));
        if (const Dim3 cluster = kernel_.cluster; cluster != Dim3{})
            line("#[cluster({}, {}, {})]", cluster.x, cluster.y, cluster.z);
        line("kernel {}({}) {{", legal_name(kernel_.name), parameters());
        ++depth_;
        for (u32 i = 0; i < kernel_.memories.size(); ++i)
            if (!kernel_.memories[i].is_parameter()) array(kernel_.memories[i], names_.memory(i));
        for (u32 i = 0; i < kernel_.fragments.size(); ++i)
            matrix(kernel_.fragments[i], names_.fragment(i));
        statements(kernel_.body.ops, nullptr);
        --depth_;
        line("}}");
        return std::move(text_);
    }

private:
    template <class... Parts>
    void line(fmt::format_string<Parts...> format, Parts&&... parts) {
        text_.append(4 * depth_, ' ');
        text_ += fmt::format(format, std::forward<Parts>(parts)...);
        text_ += '\n';
    }

    std::string parameters() const {
        std::string text;
        for (u32 i = 0; i < kernel_.memories.size() && kernel_.memories[i].is_parameter(); ++i) {
            const ir::Memory& memory = kernel_.memories[i];
            if (ir::is_metadata(kernel_, i)) continue;
            std::string type = to_string(memory.element);
            const std::string_view kind = memory.holds == ir::Holds::TensorMap ? "TensorMap" : "Tensor";
            if (memory.space == Space::Global)
                type = (memory.writable ? "mut " : "") + (ir::is_tensor(kernel_, i)
                                                              ? fmt::format("{}<{}>", kind, type)
                                                              : fmt::format("[{}]", type));
            if (i > 0) text += ", ";
            if (memory.rank != 0) text += fmt::format("#[rank({})] ", memory.rank);
            if (memory.line_use != ir::LineUse::Unchecked)
                text += fmt::format("#[lines({})] ",
                                    ir::line_use_names[static_cast<std::size_t>(memory.line_use)]);
            text += fmt::format("{}: {}", names_.memory(i), type);
        }
        return text;
    }

    void array(const ir::Memory& memory, const std::string& name) {
        const std::string declared = fmt::format(
            "{}: [{}; {}]", name, memory.holds == ir::Holds::Barriers ? "barrier" : to_string(memory.element),
            memory.length);
        if (memory.alignment != 0) line("#[align({})]", memory.alignment);
        if (memory.space != Space::Constant)
            return line("{} {};", memory.space == Space::Shared ? "shared" : "local", declared);
        constexpr std::size_t per_line = 8;
        const Scalar type = memory.element.scalar;
        std::string list;
        for (std::size_t i = 0; i < memory.data.size() / size_of(type); ++i) {
            if (i > 0) list += i % per_line == 0 ? ",\n        " : ", ";
            list += spell_scalar(type, &memory.data[i * size_of(type)]);
        }
        line("const {} = [{}];", declared, list);
    }

    void matrix(const ir::Fragment& fragment, const std::string& name) {
        const auto [m, n, k] = fragment.shape;
        line("matrix {}: {}<{}, {}, {}, {}{}>;", name,
             ir::role_names[static_cast<std::size_t>(fragment.role)], to_string(fragment.element), m, n, k,
             fragment.scope == ir::MatrixScope::Cube ? ", Cube" : "");
    }

    /// `owner` is the loop that a `BreakIf` among them leaves.
    void statements(std::span<const Op> ops, const Op* owner) {
        for (const Op& op : ops)
            if (!inlining_.is_inlined(op)) statement(op, owner);
    }

    /// A block's contents, ending with the assignment of its yields to `targets`.
    void body(const Region& region, const Values& targets = {}, const Op* owner = nullptr,
              std::size_t first = 0) {
        too_deep_ |= depth_ > ir::limits::nesting;
        ++depth_;
        statements(std::span(region.ops).subspan(first), owner);
        assign(targets, region.yields);
        --depth_;
    }

    void statement(const Op& op, const Op* owner) {
        switch (op.code) {
        case Opcode::Store:
        case Opcode::StoreLanes:
            if (op.unchecked)
                return line("write_unchecked({}, {});", expressions_.element(op), expressions_.stored(op));
            return line("{} = {};", expressions_.element(op), expressions_.stored(op));
        case Opcode::StoreLane:
            return line("{}[{}] = {};", expressions_.element(op), expressions_.typed(op.operands[1]),
                        expressions_.typed(op.operands[2]));
        case Opcode::Free: return line("free({});", names_.memory(op.target));
        case Opcode::CmmaMap: return element_function(op);
        case Opcode::Declare:
            if (kernel_.variables[op.target].starts_unwritten)
                return line("let mut {}: {};", names_.declare_variable(op.target),
                            to_string(op.operands[0].type));
            return line("let mut {} = {};", names_.declare_variable(op.target),
                        expressions_.alone(op.operands[0]));
        case Opcode::Set:
            return line("{} = {};", names_.variable(op.target), expressions_.typed(op.operands[0]));
        case Opcode::If: return inlining_.short_circuit(op) ? let(op) : conditional(op);
        case Opcode::Loop: return loop(op);
        case Opcode::BreakIf: return break_if(op, *owner);
        case Opcode::For: return counted_loop(op);
        case Opcode::Switch: return match(op);
        case Opcode::Break: return line("break;");
        case Opcode::Continue: return line("continue;");
        case Opcode::Return: return line("return;");
        case Opcode::Print: return message(op);
        default: return let(op);
        }
    }

    void element_function(const Op& op) {
        const Region& function = op.regions[0];
        std::string arguments;
        for (const Value argument : function.arguments)
            arguments += (arguments.empty() ? "" : ", ") + names_.declare(argument);
        line("cmma_map({}, {}, |{}| {{", names_.fragment(op.target), names_.fragment(op.operands[0].bits()),
             arguments);
        ++depth_;
        statements(function.ops, nullptr);
        line("yield {};", expressions_.typed(function.yields[0]));
        --depth_;
        line("}});");
    }

    void message(const Op& op) {
        std::string arguments = quote_format(kernel_.formats[op.target]);
        for (const Value value : op.operands)
            arguments += ", " + expressions_.alone(value);
        line("print({});", arguments);
    }

    void let(const Op& op) {
        const std::string text = expressions_.op(op);
        if (op.results.empty() ||
            ((ir::is_atomic(op.code) || ir::is_async_op(op.code)) && !inlining_.is_used(op.result())))
            return line("{};", text);
        if (op.results.size() == 1) return line("let {} = {};", names_.declare(op.result()), text);
        const std::string lanes = names_.temporary();
        line("let {} = {};", lanes, text);
        for (std::size_t i = 0; i < op.results.size(); ++i)
            names_.alias(op.results[i], fmt::format("{}[{}]", lanes, i));
    }

    void declare_result(Value result) {
        line("let mut {} = {};", names_.declare(result), expressions_.zero(result.type));
    }

    /// Notes `position` for each named value that the text of `value` reads.
    void note_reads(Value value, std::size_t position,
                    std::unordered_map<u32, std::size_t>& last_read) const {
        if (value.is_constant) return;
        last_read[value.id()] = position;
        const Op* op = inlining_.inlined(value);
        if (!op) return;
        for (const Value operand : op->operands)
            note_reads(operand, position, last_read);
        for (const Region& region : op->regions)
            note_reads(region.yields[0], position, last_read);
    }

    /// All at once: a target that a later value still reads is assigned last, through a temporary.
    void assign(const Values& targets, std::span<const Value> values) {
        std::unordered_map<u32, std::size_t> last_read;
        for (std::size_t i = 0; i < values.size(); ++i)
            note_reads(values[i], i, last_read);
        std::vector<std::pair<Value, std::string>> delayed;
        for (std::size_t i = 0; i < values.size(); ++i) {
            const std::string text = expressions_.typed(values[i]);
            if (text == names_.of(targets[i])) continue;
            if (last_read[targets[i].id()] <= i) {
                line("{} = {};", names_.of(targets[i]), text);
            } else {
                delayed.emplace_back(targets[i], names_.temporary());
                line("let {} = {};", delayed.back().second, expressions_.alone(values[i]));
            }
        }
        for (const auto& [target, temporary] : delayed)
            line("{} = {};", names_.of(target), temporary);
    }

    /// The first op of the region that is a statement, or the end.
    std::size_t first_statement(const Region& region) const {
        const auto is_inlined = [&](const Op& op) { return inlining_.is_inlined(op); };
        return std::ranges::find_if_not(region.ops, is_inlined) - region.ops.begin();
    }

    /// The `If` that ends the region and gives its yields.
    const Op* last_conditional(const Region& region) const {
        if (region.ops.empty()) return nullptr;
        const Op& op = region.ops.back();
        return op.code == Opcode::If && !inlining_.short_circuit(op) && op.results == region.yields ? &op
                                                                                                    : nullptr;
    }

    /// The same if it is the only statement, so that it can follow `else`.
    const Op* sole_conditional(const Region& region) const {
        return first_statement(region) + 1 == region.ops.size() ? last_conditional(region) : nullptr;
    }

    /// The longer of an `If`'s regions that end in another, or null.
    const Region* continuation(const Op& op) const {
        const Region* longest = nullptr;
        for (const Region& region : op.regions)
            if (last_conditional(region) && (!longest || ir::count_ops(region) > ir::count_ops(*longest)))
                longest = &region;
        return longest;
    }

    /// Each early exit nests the rest of its block one deeper. This writes such a chain at one depth, in a
    /// loop that runs once.
    void flat_chain(const Op& first) {
        line("loop {{");
        ++depth_;
        const Op* op = &first;
        while (const Region* rest = continuation(*op)) {
            const bool in_then = rest == op->regions.data();
            line("if {} {{", expressions_.typed(op->operands[0]));
            if (in_then) line("}} else {{");
            body(op->regions[in_then ? 1 : 0], first.results);
            line("    break;");
            line("}}");
            statements(std::span(rest->ops).first(rest->ops.size() - 1), nullptr);
            op = &rest->ops.back();
        }
        branches(*op, first.results);
        line("break;");
        --depth_;
        line("}}");
    }

    void conditional(const Op& first) {
        for (const Value result : first.results)
            declare_result(result);
        const auto leaves = [](const Op& op) {
            return op.code == Opcode::Break || op.code == Opcode::Continue;
        };
        if (flatten_ && continuation(first) && !ir::contains(first, leaves)) return flat_chain(first);
        branches(first, first.results);
    }

    void branches(const Op& first, const Values& results) {
        const Op* op = &first;
        for (std::string_view opening = "if";; opening = "} else if") {
            line("{} {} {{", opening, expressions_.typed(op->operands[0]));
            body(op->regions[0], results);
            const Op* next = sole_conditional(op->regions[1]);
            if (!next) break;
            op = next;
        }
        if (!op->regions[1].ops.empty() || !results.empty()) {
            line("}} else {{");
            body(op->regions[1], results);
        }
        line("}}");
    }

    /// The loop's argument that every exit gives as result `i`, if there is one.
    static std::optional<Value> carried_out(const Region& region, std::span<const Op* const> exits,
                                            std::size_t i) {
        if (exits.empty()) return std::nullopt;
        const Value given = exits[0]->operands[i + 1];
        const bool agreed =
            std::ranges::all_of(exits, [&](const Op* exit) { return exit->operands[i + 1] == given; });
        if (!agreed || std::ranges::find(region.arguments, given) == region.arguments.end())
            return std::nullopt;
        return given;
    }

    /// The `c` of an op that is `if !c { break; }`.
    std::optional<Value> while_condition(const Op& op) const {
        if (op.code != Opcode::If || !op.results.empty() || !op.regions[1].ops.empty()) return std::nullopt;
        const std::vector<Op>& then = op.regions[0].ops;
        const Op* test = inlining_.inlined(op.operands[0]);
        if (then.size() != 1 || then[0].code != Opcode::Break || !test || test->code != Opcode::Not)
            return std::nullopt;
        return test->operands[0];
    }

    void loop(const Op& op) {
        const Region& region = op.regions[0];
        for (std::size_t i = 0; i < op.operands.size(); ++i)
            line("let mut {} = {};", names_.declare(region.arguments[i]), expressions_.alone(op.operands[i]));
        std::vector<const Op*> exits;
        for (const Op& inner : region.ops)
            if (inner.code == Opcode::BreakIf) exits.push_back(&inner);
        for (std::size_t i = 0; i < op.results.size(); ++i) {
            if (const std::optional<Value> argument = carried_out(region, exits, i))
                names_.alias(op.results[i], names_.of(*argument));
            else
                declare_result(op.results[i]);
        }

        if (op.unroll) line("#[unroll]");
        const std::size_t first = first_statement(region);
        const std::optional<Value> condition =
            first < region.ops.size() ? while_condition(region.ops[first]) : std::nullopt;
        line("{} {{", condition ? "while " + expressions_.typed(*condition) : "loop");
        body(region, region.arguments, &op, condition ? first + 1 : 0);
        line("}}");
    }

    void break_if(const Op& op, const Op& loop) {
        line("if {} {{", expressions_.typed(op.operands[0]));
        ++depth_;
        assign(loop.results, std::span(op.operands).subspan(1));
        line("break;");
        --depth_;
        line("}}");
    }

    void counted_loop(const Op& op) {
        const auto& [start, end, step] = std::array{op.operands[0], op.operands[1], op.operands[2]};
        const bool all_constant = std::ranges::all_of(op.operands, &Value::is_constant);
        if (op.unroll) line("#[unroll]");
        line("for {} in {}..{}{} {{", names_.declare(op.regions[0].arguments[0]),
             all_constant ? expressions_.alone(start) : expressions_.typed(start), expressions_.typed(end),
             step.is(1) ? "" : " step " + expressions_.typed(step));
        body(op.regions[0]);
        line("}}");
    }

    void match(const Op& op) {
        line("match {} {{", expressions_.alone(op.operands[0]));
        ++depth_;
        for (std::size_t i = 0; i < op.regions.size(); ++i) {
            line("{} => {{", i + 1 < op.operands.size() ? expressions_.typed(op.operands[i + 1]) : "_");
            body(op.regions[i]);
            line("}}");
        }
        --depth_;
        line("}}");
    }

    const ir::Kernel& kernel_;
    bool flatten_;
    bool too_deep_ = false;
    Inlining inlining_;
    Names names_;
    ExpressionPrinter expressions_{kernel_, inlining_, names_};
    std::string text_;
    std::size_t depth_ = 0;
};

} // namespace

std::string print(const ir::Kernel& kernel) {
    Printer nested(kernel, false);
    const std::string text = nested.whole_kernel();
    return nested.is_too_deep() ? Printer(kernel, true).whole_kernel() : text;
}

} // namespace cuberef::text
