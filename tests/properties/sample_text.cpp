#include "meaning.hpp"
#include "sample.hpp"

#include <fmt/format.h>

#include <set>

namespace cuberef::test {
namespace {

std::string literal_text(Type type, u64 bits) {
    if (type.is_line())
        return fmt::format("{}({})", to_string(type),
                           fmt::join(std::vector(type.lanes, literal_text(type.scalar, bits)), ", "));
    if (type == Scalar::Bool) return bits != 0 ? "true" : "false";
    if (type == Scalar::U32) return std::to_string(bits);
    if (type == Scalar::U64) return fmt::format("{}u64", bits);
    const std::string text = type == Scalar::I32 ? fmt::format("{}i32", static_cast<i32>(bits))
                                                 : fmt::format("{}f32", as_float(bits));
    return text.starts_with('-') ? "(" + text + ")" : text;
}

class Printer {
public:
    std::string print(const Sample& sample, bool in_full) {
        wide_addresses_ = sample.variant.wide_addresses;
        const std::string body = text(sample.body, "    ");
        std::vector<std::string> parameters;
        std::string arrays, values;
        for (const Memory& memory : sample.memories) {
            if (!named_.contains(memory.name)) continue;
            const std::string type = to_string(memory.type);
            if (memory.space == Memory::Shared || memory.space == Memory::Local) {
                arrays +=
                    fmt::format("    {} {}: [{}; {}];\n", memory.space == Memory::Shared ? "shared" : "local",
                                memory.name, type, memory.length);
                continue;
            }
            const std::string buffer = (memory.space == Memory::Output ? "mut [" : "[") + type + "]";
            parameters.push_back(memory.name + ": " + (memory.space == Memory::Argument ? type : buffer));
            values += fmt::format("    {} = {};\n", memory.name, memory.value);
        }
        if (sample.variant.ballast != Variant::None)
            values += fmt::format("    ballast = zeros({});\n    twin = zeros(0);\n",
                                  in_full ? sample.variant.ballast_bytes() : 0);
        return fmt::format("// Run with --plane {}\n{} {{\n{}{}}}\n\nlaunch {} {{\n{}}}\n",
                           sample.geometry.plane, sample.variant.heading("sample", parameters), arrays, body,
                           sample.geometry.spelling(), values);
    }

private:
    std::string bracketed(const Expression& e) {
        return e.kind == Expression::Operator || e.kind == Expression::Cast ? "(" + text(e) + ")" : text(e);
    }

    /// With wide addresses these are u64 in the text, and stay u32 in the tree.
    bool is_wide(const Expression& e) const {
        return wide_addresses_ && (e.kind == Expression::Length || e.name == "CUBE_POS" ||
                                   e.name == "CUBE_COUNT" || e.name == "ABSOLUTE_POS");
    }

    std::string text(const Expression& e) { return is_wide(e) ? "(" + bare(e) + " as u32)" : bare(e); }

    std::string bare(const Expression& e) {
        named_.insert(e.name);
        switch (e.kind) {
        case Expression::Literal:
            // An index made of bare literals would take the type of addresses.
            return literal_text(e.type, e.bits) + (wide_addresses_ && e.type == Scalar::U32 ? "u32" : "");
        case Expression::Builtin:
        case Expression::Variable: return e.name;
        case Expression::Length: return "len(" + e.name + ")";
        case Expression::Load: return e.name + "[" + bare(e.operands[0]) + "]";
        case Expression::Cast:
            return (is_wide(e.operands[0]) ? bare(e.operands[0]) : bracketed(e.operands[0])) + " as " +
                   to_string(e.type);
        case Expression::Operator:
            if (e.operands.size() == 1) return e.name + bracketed(e.operands[0]);
            return bracketed(e.operands[0]) + " " + e.name + " " + bracketed(e.operands[1]);
        case Expression::Lane: return bracketed(e.operands[0]) + "[" + text(e.operands[1]) + "]";
        case Expression::Line:
        case Expression::Call: break;
        }
        std::vector<std::string> operands;
        operands.reserve(e.operands.size());
        for (const Expression& operand : e.operands)
            operands.push_back(text(operand));
        return fmt::format("{}({})", e.kind == Expression::Line ? to_string(e.type) : e.name,
                           fmt::join(operands, ", "));
    }

    std::string text(const Statement& s, const std::string& indent) {
        named_.insert(s.name);
        const auto operand = [&](std::size_t i) { return text(s.operands[i]); };
        const auto braces = [&](const Block& block) {
            return "{\n" + text(block, indent + "    ") + indent + "}";
        };
        switch (s.kind) {
        case Statement::Let: return fmt::format("let {}{} = {};", s.word, s.name, operand(0));
        case Statement::Assign: return fmt::format("{} {}= {};", s.name, s.word, operand(0));
        case Statement::Store:
            return fmt::format("{}[{}] {}= {};", s.name, bare(s.operands[1]), s.word, operand(0));
        case Statement::Atomic:
            return fmt::format("{}atomic_{}({}[{}], {});", s.result.empty() ? "" : "let " + s.result + " = ",
                               s.word, s.name, operand(1), operand(0));
        case Statement::If:
            return "if " + operand(0) + " " + braces(s.body) +
                   (s.otherwise.empty() ? "" : " else " + braces(s.otherwise));
        case Statement::For:
            return fmt::format("{}for {} in {}..{} step {} {}", s.word, s.name, bracketed(s.operands[0]),
                               bracketed(s.operands[1]), operand(2), braces(s.body));
        case Statement::While: return "while " + operand(0) + " " + braces(s.body);
        case Statement::Exit: return s.word + ";";
        case Statement::Sync: break;
        }
        return "sync_" + s.word + "();";
    }

    std::string text(const Block& block, const std::string& indent) {
        std::string lines;
        for (const Statement& statement : block)
            lines += indent + text(statement, indent) + "\n";
        return lines;
    }

    std::set<std::string> named_;
    bool wide_addresses_ = false;
};

} // namespace

std::string to_text(const Sample& sample, bool in_full) {
    return Printer().print(sample, in_full);
}

} // namespace cuberef::test
