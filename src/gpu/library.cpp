#include "gpu/library.hpp"

#include "gpu/recipes.hpp"
#include "ir/typing.hpp"
#include "text/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace cuberef::gpu {
namespace {

using ir::Opcode;
using enum Scalar;

constexpr std::array core_types{Bool, I32, U32, I64, U64, F32, F64};

void replace_all(std::string& text, std::string_view from, std::string_view to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
}

class Author {
public:
    explicit Author(Language language) : language_(language) {}

    Library::Definitions take() { return std::move(definitions_); }

    void follow(std::span<const Recipe> recipes) {
        for (const Recipe& recipe : recipes) {
            if (recipe.families == 0) define(std::string(recipe.text));
            for (const Scalar type : core_types)
                if (is_in(type, recipe.families)) define(filled(recipe.text, type));
        }
    }

    void add_casts() {
        for (const Scalar from : {F32, F64})
            for (const Scalar to : {I32, U32, I64, U64}) {
                const unsigned bits = bit_width(to) - (is_signed(to) ? 1 : 0);
                define(filled(fmt::format(R"($T {0}_to_$T({0} x) {{
    if (x != x) return 0;
    if (x >= 0x1p{1}f) return ($T)(~($U)0 >> {2});
    if (x <= {3}) return {4};
    return ($T)x;
}})",
                                          to_string(from), bits, bit_width(to) - bits,
                                          is_signed(to) ? fmt::format("-0x1p{}f", bits) : "0",
                                          is_signed(to) ? "($T)(($U)1 << $TOP)" : "0"),
                              to));
            }
    }

    void add_atomics() {
        for (std::size_t i = 0; i < ir::op_table.size(); ++i) {
            const auto code = static_cast<Opcode>(i);
            if (!is_atomic(code)) continue;
            for (const ir::Space space : {ir::Space::Global, ir::Space::Shared})
                for (const Scalar type : {U8, U16, I32, U32, I64, U64, F32, F64})
                    if (is_in(type, info(code).families)) define(filled(atomic(code, space, type), type));
        }
    }

private:
    static std::string filled(std::string_view recipe, Scalar type) {
        std::string text(recipe);
        if (type == Bool) replace_all(text, "$BITS", "(u32)");
        replace_all(text, "$BITS", is_float(type) ? "bits_of_$T" : "($U)");
        replace_all(text, "$VALUE", is_float(type) ? "bits_as_$T" : "($T)");
        replace_all(text, "$TOP", std::to_string(bit_width(type) - 1));
        replace_all(text, "$W", to_string(ir::widened(type)));
        replace_all(text, "$T", to_string(type));
        replace_all(text, "$U", to_string(size_of(type) == 8 ? U64 : U32));
        return text;
    }

    /// A macro's name follows `#define`, a type's ends its text, and a function's precedes the first bracket.
    void define(const std::string& text) {
        const bool is_macro = text.starts_with("#define");
        const bool is_type = text.ends_with(';');
        std::string_view head = text;
        if (is_macro) head = head.substr(0, head.find_first_of(" (", std::strlen("#define ")));
        if (!is_macro && !is_type)
            head = head.substr(0, head.find('(', head.starts_with("//") ? head.find('\n') : 0));
        std::string_view name;
        for_each_identifier(head, [&](std::string_view word) { name = word; });
        std::string definition = text;
        if (!is_macro && !is_type) definition.insert(head.rfind('\n') + 1, function_prefix(language_));
        definitions_.emplace(name, std::move(definition));
    }

    /// The vendor's atomic on unsigned integers, and for min and max on signed ones too.
    std::string primitive(Opcode code, Scalar type) const {
        const auto spelled = [&](std::string_view cuda, std::string_view opencl) {
            if (language_ == Language::Cuda) return fmt::format("atomic{}", cuda);
            return fmt::format("{}_{}", size_of(type) == 8 ? "atom" : "atomic", opencl);
        };
        switch (code) {
        case Opcode::AtomicAdd:
        case Opcode::AtomicSub: return spelled("Add", "add");
        case Opcode::AtomicMin: return spelled("Min", "min");
        case Opcode::AtomicMax: return spelled("Max", "max");
        case Opcode::AtomicAnd: return spelled("And", "and");
        case Opcode::AtomicXor: return spelled("Xor", "xor");
        case Opcode::AtomicLoad:
        case Opcode::AtomicOr: return spelled("Or", "or");
        case Opcode::AtomicCompareSwap: return spelled("CAS", "cmpxchg");
        default: return spelled("Exch", "xchg");
        }
    }

    /// What the op leaves in a cell that held `old`.
    static std::string combined(Opcode code, Scalar type) {
        if (code == Opcode::AtomicLoad) return "old";
        if (code == Opcode::AtomicCompareSwap) return "old == expected ? x : old";
        const std::optional<Opcode> arithmetic = atomic_arithmetic(code);
        if (!arithmetic) return "x";
        const std::string_view spelling = info(*arithmetic).spelling;
        if (arithmetic != Opcode::Min && arithmetic != Opcode::Max) return fmt::format("old {} x", spelling);
        return fmt::format("{}{}(old, x)", spelling, is_float(type) ? "_$T" : "");
    }

    std::string atomic(Opcode code, ir::Space space, Scalar type) const {
        const std::string_view where = qualifier(language_, space);
        const bool compares = code == Opcode::AtomicCompareSwap;
        const bool orders = code == Opcode::AtomicMin || code == Opcode::AtomicMax;
        const std::string head =
            fmt::format("$W {}({}$T* cell{}{}) {{\n", atomic_name(code, space, type), where,
                        compares ? ", $W expected" : "", code == Opcode::AtomicLoad ? "" : ", $W x");
        const std::string swap = primitive(Opcode::AtomicCompareSwap, type);
        // Neither language has narrow atomics, so these work on the word around the cell.
        if (size_of(type) < 4)
            return head + fmt::format(R"(    const u32 byte = (u64)cell % 4;
    {1}u32* word = ({1}u32*)(({1}u8*)cell - byte);
    for (u32 guess = 0;;) {{
        const u32 old = ($T)(guess >> byte * 8);
        const u32 found = {0}(word, guess, guess ^ (old ^ ($T)({2})) << byte * 8);
        if (found == guess) return old;
        guess = found;
    }}
}})",
                                      swap, where, combined(code, type));
        // The vendors' own float atomics may flush subnormals, and choose their own NaNs.
        if (is_float(type) && atomic_arithmetic(code))
            return head + fmt::format(R"(    for ($U guess = 0;;) {{
        const $T old = bits_as_$T(guess);
        const $U found = {}(({}$U*)cell, guess, bits_of_$T(canonical_$T({})));
        if (found == guess) return old;
        guess = found;
    }}
}})",
                                      swap, where, combined(code, type));
        if (orders) return head + fmt::format("    return {}(cell, x);\n}}", primitive(code, type));
        std::string_view operands = compares ? "$BITS(expected), $BITS(x)" : "$BITS(x)";
        if (code == Opcode::AtomicLoad) operands = "($U)0";
        if (code == Opcode::AtomicSub) operands = "0 - ($U)x";
        return head + fmt::format("    return $VALUE({}(({}$U*)cell, {}));\n}}", primitive(code, type), where,
                                  operands);
    }

    Language language_;
    Library::Definitions definitions_;
};

Library::Definitions written_for(Language language, bool warps, bool resumes) {
    Author author(language);
    if (resumes) author.follow(resuming_recipes());
    author.follow(language == Language::Cuda ? cuda_recipes() : opencl_recipes());
    if (warps) author.follow(warp_recipes());
    author.follow(exchange_recipes());
    author.follow(arithmetic_recipes());
    author.add_casts();
    author.add_atomics();
    Library::Definitions definitions = author.take();
    for (auto& [name, text] : definitions)
        replace_all(text, "$SHARED ", qualifier(language, ir::Space::Shared));
    return definitions;
}

const Library::Definitions& common_for(const Target& target) {
    static const std::array opencl{written_for(Language::OpenCl, false, false),
                                   written_for(Language::OpenCl, false, true)};
    static const std::array cuda{written_for(Language::Cuda, false, false),
                                 written_for(Language::Cuda, true, false)};
    return target.is_cuda() ? cuda[target.has_warps() ? 1 : 0] : opencl[target.is_cpu ? 1 : 0];
}

} // namespace

void for_each_identifier(std::string_view code, const std::function<void(std::string_view)>& visit) {
    for (std::size_t at = 0; at < code.size(); ++at) {
        if (code.substr(at, 2) == "//") at = std::min(code.find('\n', at), code.size());
        const std::size_t start = at;
        while (at < code.size() && text::is_word_character(code[at]))
            ++at;
        if (at > start && !text::is_digit(code[start])) visit(code.substr(start, at - start));
    }
}

std::string typed(std::string_view stem, Scalar type) {
    return fmt::format("{}_{}", stem, info(type).name);
}

std::string atomic_name(Opcode code, ir::Space space, Scalar type) {
    return typed(fmt::format("{}_{}", info(code).spelling, space == ir::Space::Shared ? "shared" : "global"),
                 type);
}

std::string_view qualifier(Language language, ir::Space space) {
    if (language == Language::Cuda) return "";
    return space == ir::Space::Shared ? "__local " : "__global ";
}

std::string_view function_prefix(Language language) {
    return language == Language::Cuda ? "static __device__ " : "static ";
}

Library::Library(const Target& target) : common_(common_for(target)) {
    add("CUBE_DIM", fmt::format("#define CUBE_DIM {}u", target.specialisation.units()));
    add("must_stop", "#define must_stop() (*stop_flag != 0)");
    add("PLANE_DIM", fmt::format("#define PLANE_DIM {}u", target.specialisation.plane));
}

const std::string* Library::find(std::string_view name) const {
    for (const Definitions* definitions : {&common_, &own_})
        if (const auto found = definitions->find(name); found != definitions->end()) return &found->second;
    return nullptr;
}

std::string Library::definitions_for(std::string_view code) const {
    std::set<const std::string*> seen;
    std::string types;
    std::string macros;
    std::string functions;
    const std::function<void(std::string_view)> need = [&](std::string_view name) {
        const std::string* definition = find(name);
        if (definition == nullptr || !seen.insert(definition).second) return;
        for_each_identifier(*definition, need);
        if (definition->ends_with('}'))
            functions += "\n" + *definition + "\n";
        else
            (definition->ends_with(';') ? types : macros) += *definition + "\n";
    };
    for_each_identifier(code, need);
    return types + (macros.empty() ? "" : "\n") + macros + functions;
}

} // namespace cuberef::gpu
