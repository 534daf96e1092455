#include "gpu/function.hpp"

#include "gpu/memories.hpp"
#include "gpu/operators.hpp"
#include "passes/flows.hpp"
#include "text/inlining.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace cuberef::gpu {
namespace {

using namespace ir;

/// Decides which values get a variable of their own, by giving or taking their names.
const Kernel& with_names_settled(Kernel& kernel, const Memories& memories) {
    auto& names = kernel.value_names;
    const std::vector<u32> uses = use_counts(kernel);
    const std::vector<const Op*> defined_by = definitions(kernel);
    walk(kernel.body, [&](const Op& op) {
        // The next value of a variable is assigned to it, and needs no name between.
        passes::for_each_flow(op, [&](Value source, Value destination) {
            if (source.is_constant || !names.contains(source.id())) return;
            const std::string name = names[source.id()];
            if (names.try_emplace(destination.id(), name).first->second == name && uses[source.id()] == 1 &&
                defined_by[source.id()]->regions.empty())
                names.erase(source.id());
        });
    });
    const auto is_short = [&](Value value) {
        return value.is_constant || defined_by[value.id()]->code == Opcode::Builtin;
    };
    walk(kernel.body, [&](const Op& op) {
        if (!is_access(op.code)) return;
        const u32 words = memories.words(op);
        // These are written more than once.
        if (!is_short(op.operands[0]) && (op.guarded || words * op.type.lanes > 1))
            names.try_emplace(op.operands[0].id(), "index");
        for (const Value value : std::span(op.operands).subspan(1))
            if (words > 1 && !is_short(value)) names.try_emplace(value.id());
    });
    return kernel;
}

bool has_barrier(std::string_view body) {
    bool found = false;
    for_each_identifier(body, [&](std::string_view word) { found |= word == "sync_cube"; });
    return found;
}

/// Each `sync_cube()` in the body is a case of this switch.
std::string around_one_barrier(std::string_view body) {
    return fmt::format(R"(    u32 resume_at = 0;
    do {{ switch (resume_at) {{ case 0:
{}    resume_at = 1;
    }} meet: barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }} while (resume_at != 1);
)",
                       body);
}

class Writer {
public:
    Writer(Kernel& kernel, Module& module)
        : kernel_(kernel), module_(module), names_(module.library), memories_(kernel, module.target, names_),
          inlining_(kernel.body.arguments.empty() ? with_names_settled(kernel, memories_) : kernel),
          variables_(kernel.value_count) {}

    std::string entry(Source& source) {
        const std::vector<std::string> parameters = memories_.parameters(source);
        hoists_ = module_.target.is_cpu;
        statements(kernel_.body.ops);
        const Memories::Arrays arrays = memories_.arrays(source, exchanges_);
        std::string body = arrays.filling + text_;
        if (hoists_ && has_barrier(body)) body = around_one_barrier(body);
        const std::string head =
            module_.target.is_cuda()
                ? fmt::format("extern \"C\" __global__ __launch_bounds__({})", source.units)
                : fmt::format("__kernel __attribute__((reqd_work_group_size({}, 1, 1)))", source.units);
        return wrapped(fmt::format("\n{}\nvoid {}(", head, source.entry), parameters, ") {\n") +
               memories_.constants(source) + arrays.declarations + hoisted_ + body + "}\n";
    }

    std::string routine() {
        std::vector<std::string> parameters;
        for (const Value argument : kernel_.body.arguments)
            parameters.push_back(declared(argument));
        statements({kernel_.body.ops.begin(), kernel_.body.ops.end() - 1});
        const Value result = kernel_.body.ops.back().operands[0];
        line("return " + code(result).text + ";");
        return wrapped(fmt::format("{}{} {}(", function_prefix(module_.target.language),
                                   to_string(result.type), kernel_.name),
                       parameters, ") {\n") +
               text_ + "}";
    }

private:
    void line(const std::string& statement) { text_.append(4 * depth_, ' ').append(statement) += '\n'; }

    void open(const std::string& head) {
        line(head + " {");
        ++depth_;
    }

    void close() {
        --depth_;
        line("}");
    }

    void conditional(const Code& condition, const std::vector<std::string>& body) {
        if (body.size() == 1) return line(fmt::format("if ({}) {}", condition.text, body[0]));
        open(fmt::format("if ({})", condition.text));
        for (const std::string& statement : body)
            line(statement);
        close();
    }

    /// What starts the first assignment to a new variable.
    std::string declared(std::string_view prefix, Type type, const std::string& name) {
        const std::string plain = to_string(type) + " " + name;
        if (!hoists_) return std::string(prefix) + plain;
        hoisted_ += "    " + plain + ";\n";
        return name;
    }

    std::string declared(Value value, std::string_view prefix = "") {
        const auto named = kernel_.value_names.find(value.id());
        variables_[value.id()] = names_.unique(named == kernel_.value_names.end() ? "" : named->second);
        return declared(prefix, value.type, variables_[value.id()]);
    }

    Code zero(Value like) const { return literal(constant(like.scalar(), 0), module_.target.language); }

    Code code(Value value) {
        if (value.is_constant) return literal(value, module_.target.language);
        const Op* op = inlining_.inlined(value);
        return op != nullptr ? expression(*op, 0) : Code{variables_[value.id()]};
    }

    std::vector<Code> codes(std::span<const Value> values) {
        std::vector<Code> all;
        for (const Value value : values)
            all.push_back(code(value));
        return all;
    }

    Code negated(Value condition) {
        const Op* op = inlining_.inlined(condition);
        if (op != nullptr && op->code == Opcode::Not) return code(op->operands[0]);
        if (op == nullptr || info(op->code).signature != Signature::Test ||
            is_float(op->operands[0].scalar()))
            return unary("!", code(condition));
        Op opposite = *op;
        if (op->code == Opcode::Eq || op->code == Opcode::Ne) {
            opposite.code = op->code == Opcode::Eq ? Opcode::Ne : Opcode::Eq;
        } else {
            opposite.code = op->code == Opcode::Lt ? Opcode::Le : Opcode::Lt;
            std::swap(opposite.operands[0], opposite.operands[1]);
        }
        return expression(opposite, 0);
    }

    /// The code of the op's result number `lane`.
    Code expression(const Op& op, u32 lane) {
        if (op.code == Opcode::Builtin) return {std::string(builtin_names[op.target])};
        if (op.code == Opcode::Length) return memories_.length(op);
        if (op.code == Opcode::Not && op.result().type == Scalar::Bool) return negated(op.operands[0]);
        if (op.code == Opcode::If) {
            const Region* second = inlining_.short_circuit(op);
            return binary(code(op.operands[0]), second == op.regions.data() ? "&&" : "||",
                          code(second->yields[0]));
        }
        if (!is_access(op.code)) return operation(op, codes(op.operands), module_);
        const Code index = code(op.operands[0]);
        const Code found = is_load(op.code) ? memories_.read(op, index, lane) : atomic(op, index);
        return op.guarded ? choice(memories_.in_range(op, index), found, zero(op.result())) : found;
    }

    Code atomic(const Op& op, const Code& index) {
        std::vector<Code> arguments = codes(op.operands);
        arguments[0] = memories_.cell(op, index);
        return called(atomic_name(op.code, kernel_.memories[op.target].space, op.type.scalar), arguments);
    }

    bool is_used(const Op& op) const {
        return std::ranges::any_of(op.results, [&](Value result) { return inlining_.is_used(result); });
    }

    void statements(std::span<const Op> ops) {
        for (const Op& op : ops) {
            if (inlining_.is_inlined(op)) continue;
            if (op.code == Opcode::If && inlining_.short_circuit(op) == nullptr) {
                branch(op);
            } else if (op.code == Opcode::Loop) {
                loop(op);
            } else if (op.code == Opcode::BreakIf) {
                leave(op);
            } else if (op.code == call_code) {
                call(op);
            } else if (is_cube_barrier(op.code)) {
                line("sync_cube();");
            } else if (is_store(op.code) || (is_atomic(op.code) && !is_used(op))) {
                effect(op);
            } else {
                for (u32 lane = 0; lane < op.results.size(); ++lane)
                    if (inlining_.is_used(op.results[lane])) define(op.results[lane], expression(op, lane));
            }
        }
    }

    void define(Value value, const Code& initial) {
        line(fmt::format("{} = {};", declared(value, "const "), initial.text));
    }

    void effect(const Op& op) {
        const Code index = code(op.operands[0]);
        std::vector<std::string> body;
        if (is_atomic(op.code)) body.push_back(atomic(op, index).text + ";");
        for (u32 lane = 0; is_store(op.code) && lane < op.type.lanes; ++lane)
            std::ranges::move(memories_.write(op, index, lane, code(op.operands[1 + lane])),
                              std::back_inserter(body));
        if (op.guarded) return conditional(memories_.in_range(op, index), body);
        for (const std::string& statement : body)
            line(statement);
    }

    Code invocation(const Callee& callee, std::vector<Code> arguments) {
        exchanges_ |= callee.exchanges;
        if (callee.exchanges)
            arguments.insert(arguments.begin(),
                             {{std::string(exchange_slots)}, {std::string(exchange_turn)}});
        return called(callee.name, arguments);
    }

    void call(const Op& op) {
        const Callee& callee = module_.callees.of(op);
        std::vector<Code> arguments = codes(op.operands);
        if (op.results.size() == 1) return define(op.result(), invocation(callee, arguments));
        for (const Value result : op.results) {
            line(declared(result) + ";");
            arguments.push_back(unary("&", code(result)));
        }
        line(invocation(callee, arguments).text + ";");
    }

    /// All at once: no source may see what another assignment left.
    std::vector<std::string> assignments(const Values& destinations, std::span<const Value> sources) {
        std::vector<std::string> copies;
        std::vector<std::string> updates;
        std::set<std::string, std::less<>> changed;
        for (std::size_t i = 0; i < destinations.size(); ++i) {
            const std::string& name = variables_[destinations[i].id()];
            std::string source = code(sources[i]).text;
            if (source == name) continue;
            bool is_stale = false;
            for_each_identifier(source, [&](std::string_view word) { is_stale |= changed.contains(word); });
            if (is_stale) {
                const std::string copy = names_.unique("next_" + name);
                copies.push_back(fmt::format("{} = {};", declared("const ", sources[i].type, copy), source));
                source = copy;
            }
            updates.push_back(fmt::format("{} = {};", name, source));
            changed.insert(name);
        }
        std::ranges::move(updates, std::back_inserter(copies));
        return copies;
    }

    void branch(const Op& op) {
        // Where the other side has nothing to compute, its values are the defaults.
        const bool one_sided = op.regions[1].ops.empty();
        for (std::size_t i = 0; i < op.results.size(); ++i) {
            const std::string initial = one_sided ? " = " + code(op.regions[1].yields[i]).text : "";
            line(declared(op.results[i]) + initial + ";");
        }
        const auto side = [&](const Region& region) {
            statements(region.ops);
            for (const std::string& statement : assignments(op.results, region.yields))
                line(statement);
        };
        const bool inverted = op.regions[0].ops.empty() && op.results.empty();
        open(fmt::format("if ({})", (inverted ? negated(op.operands[0]) : code(op.operands[0])).text));
        side(op.regions[inverted ? 1 : 0]);
        if (!one_sided && !inverted) {
            --depth_;
            open("} else");
            side(op.regions[1]);
        }
        close();
    }

    /// The carried value that every exit gives as this result, if there is one.
    static std::optional<Value> carried_as(const Op& loop, std::size_t result) {
        const Region& body = loop.regions[0];
        std::optional<Value> given;
        for (const Op& exit : body.ops) {
            if (exit.code != Opcode::BreakIf) continue;
            if (given && exit.operands[1 + result] != *given) return std::nullopt;
            given = exit.operands[1 + result];
        }
        return given && std::ranges::find(body.arguments, *given) != body.arguments.end() ? given
                                                                                          : std::nullopt;
    }

    /// The place of a carried integer that steps by itself and ends with the loop.
    std::optional<std::size_t> counter_of(const Op& loop, const Op& exit) const {
        const Region& body = loop.regions[0];
        for (std::size_t i = 0; i < body.arguments.size(); ++i) {
            const Value counter = body.arguments[i];
            const Op* step = inlining_.inlined(body.yields[i]);
            if (!is_integer(counter.scalar()) || step == nullptr || !is_arithmetic(step->code) ||
                std::ranges::find(exit.operands, counter) != exit.operands.end())
                continue;
            // Values are numbered in order, so the lower ones come from outside.
            if (std::ranges::all_of(step->operands, [&](Value operand) {
                    return operand.is_constant || operand == counter || operand.id() < body.arguments[0].id();
                }))
                return i;
        }
        return std::nullopt;
    }

    void loop(const Op& op) {
        const Region& body = op.regions[0];
        const auto first =
            std::ranges::find_if(body.ops, [&](const Op& inner) { return !inlining_.is_inlined(inner); });
        bool tests_first = first != body.ops.end() && first->code == Opcode::BreakIf;
        for (std::size_t i = 0; i < op.results.size(); ++i)
            tests_first &= carried_as(op, i).has_value();
        const std::optional<std::size_t> counter = tests_first ? counter_of(op, *first) : std::nullopt;

        Values carried;
        Values next;
        std::string start;
        for (std::size_t i = 0; i < body.arguments.size(); ++i) {
            const Code initial = code(op.operands[i]);
            const std::string declaration = declared(body.arguments[i]) + " = " + initial.text;
            if (i == counter) {
                start = declaration;
                continue;
            }
            line(declaration + ";");
            carried.push_back(body.arguments[i]);
            next.push_back(body.yields[i]);
        }
        for (std::size_t i = 0; i < op.results.size(); ++i) {
            if (const std::optional<Value> same = carried_as(op, i))
                variables_[op.results[i].id()] = variables_[same->id()];
            else
                line(fmt::format("{} = {};", declared(op.results[i]), zero(op.results[i]).text));
        }

        const std::string goes_on = tests_first ? negated(first->operands[0]).text : "true";
        if (op.unroll && !hoists_) line("#pragma unroll");
        open(counter ? fmt::format("for ({}; {}; {} = {})", start, goes_on,
                                   code(body.arguments[*counter]).text, code(body.yields[*counter]).text)
                     : fmt::format("while ({})", goes_on));
        const Op* outer = std::exchange(loop_, &op);
        statements({tests_first ? first + 1 : first, body.ops.end()});
        loop_ = outer;
        for (const std::string& statement : assignments(carried, next))
            line(statement);
        close();
    }

    void leave(const Op& exit) {
        std::vector<std::string> body = assignments(loop_->results, std::span(exit.operands).subspan(1));
        body.emplace_back("break;");
        conditional(code(exit.operands[0]), body);
    }

    const Kernel& kernel_;
    Module& module_;
    Names names_;
    Memories memories_;
    text::Inlining inlining_;
    /// By value number.
    std::vector<std::string> variables_;
    std::string text_;
    std::size_t depth_ = 1;
    const Op* loop_ = nullptr;
    bool exchanges_ = false;
    /// A unit that resumes after the one barrier needs its variables declared outside the loop.
    bool hoists_ = false;
    std::string hoisted_;
};

} // namespace

std::string write_entry(Kernel kernel, Module& module, Source& source) {
    return Writer(kernel, module).entry(source);
}

std::string write_routine(Kernel kernel, Module& module) {
    return Writer(kernel, module).routine();
}

} // namespace cuberef::gpu
