#include "check/probes/prober.hpp"

#include "ir/typing.hpp"

#include <algorithm>

namespace cuberef::check {
namespace {

/// A name as it must stand in a format.
std::string escaped(std::string_view name) {
    std::string text;
    for (const char letter : name)
        text.append(letter == '{' || letter == '}' ? 2 : 1, letter);
    return text;
}

class StatementProber final : public Prober {
public:
    StatementProber(Kernel& kernel, Sites& sites, std::unordered_map<u32, std::string> names)
        : Prober(kernel, sites), names_(std::move(names)) {}

private:
    void rewrite_ops(const Region& region) override {
        show_named(region.arguments, builder().location());
        for (const Op& op : region.ops) {
            builder().set_location(op.location);
            before(op);
            copy(op);
            after(op, &op == &region.ops.back() || (&op + 1)->location.line != op.location.line);
        }
    }

    /// The If that a `while` becomes, which tests the opposite of what its author wrote.
    static bool ends_while(const Op& op) {
        if (op.code != Opcode::If || op.regions[0].ops.size() != 1) return false;
        const Op& exit = op.regions[0].ops[0];
        return exit.code == Opcode::Break && exit.location.line == op.location.line &&
               exit.location.column == op.location.column;
    }

    void before(const Op& op) {
        if (op.code == Opcode::BreakIf || ends_while(op))
            show(op.location, "leaving is {}", {op.operands[0]});
        else if (op.code == Opcode::If)
            show(op.location, "the condition is {}", {op.operands[0]});
        else if (op.code == Opcode::Switch)
            show(op.location, "the case is {}", {op.operands[0]});
        else if (op.code == Opcode::Declare || op.code == Opcode::Set)
            show(op.location, escaped(kernel().variables[op.target].name) + " = {}", op.operands);
        else if (op.results.empty() && op.regions.empty() && !is_access(op.code))
            show(op.location, "", {});
    }

    void after(const Op& op, bool ends_line) {
        const bool accesses = is_access(op.code) && kernel().memories[op.target].space != Space::Argument;
        if (accesses) show_access(op);
        const bool named = show_named(op.results, op.location);
        // C++ gives no names, so what a line computes last stands for it.
        if (ends_line && !named && !accesses && op.results.size() == 1 && is_from_cpp(op))
            show(op.location, "gives {}", op.results);
    }

    bool is_from_cpp(const Op& op) const {
        return op.location.source >= kernel().sources.size() || !kernel().sources[op.location.source].text;
    }

    void show_access(const Op& op) {
        const std::string element = escaped(kernel().memories[op.target].name) + "[{}]";
        if (op.results.empty()) return show(op.location, element + " = {}", op.operands);
        show(op.location, element + (writes(op.code) ? " was {}" : " is {}"), {op.operands[0], op.result()});
    }

    bool show_named(const Values& values, Location location) {
        bool any = false;
        for (const Value value : values) {
            const auto name = names_.find(value.id());
            if (name == names_.end()) continue;
            show(location, escaped(name->second) + " = {}", {value});
            any = true;
        }
        return any;
    }

    void show(Location location, std::string format, const Values& old) {
        builder().set_location(location);
        Values words;
        for (const Value value : mapped(old))
            std::ranges::copy(bits_of(value), std::back_inserter(words));
        probe({.role = Role::Trace, .location = location, .name = std::move(format), .shown = types_of(old)},
              words);
    }

    std::unordered_map<u32, std::string> names_;
};

} // namespace

void probe_statements(Kernel& kernel, Sites& sites) {
    StatementProber(kernel, sites, kernel.value_names).run();
}

} // namespace cuberef::check
