#include "gpu/tensor_cores.hpp"

#include "ir/matrix.hpp"
#include "ir/typing.hpp"
#include "passes/rewriter.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::gpu {
namespace {

using namespace passes;
using enum Scalar;

constexpr u32 tile_m = 16;
constexpr u32 tile_n = 8;

bool has_instruction(const Product& product, const Target& target) {
    const auto factors_are = [&](Scalar one, Scalar other) {
        return (product.a == one || product.a == other) && (product.b == one || product.b == other);
    };
    if (factors_are(I8, U8)) return true;
    if (!target.has_exact_products() && !target.vendor_math) return false;
    if (factors_are(F16, F16)) return product.accumulator == F16 || product.accumulator == F32;
    return product.accumulator == F32 && (factors_are(BF16, BF16) || factors_are(TF32, TF32) ||
                                          (factors_are(E4M3, E5M2) && target.architecture >= 89));
}

/// The k of one instruction on fragments: what CUDA's own fragments use, and so how they round.
u32 tile_k(Scalar factor) {
    return size_of(factor) == 4 ? 4 : 16;
}

/// A fragment is cut into the tiles of one instruction, and a unit holds a line of each.
struct Tiling {
    u32 rows, columns, down, across;

    explicit Tiling(const Fragment& fragment)
        : rows(fragment.role == MatrixRole::B ? tile_k(fragment.element) : tile_m),
          columns(fragment.role == MatrixRole::A ? tile_k(fragment.element) : tile_n),
          down((fragment.rows() + rows - 1) / rows), across((fragment.columns() + columns - 1) / columns) {}

    u32 entries() const { return rows * columns / mma_plane; }
};

/// A fragment lies either in registers or in shared memory, so all its ops must agree.
bool fragments_fit_registers(const Kernel& kernel, const Target& target) {
    constexpr u32 most_tiles = 16;
    const auto fits = [&](const Fragment& fragment) {
        const Tiling tiling(fragment);
        return tiling.down * tiling.across <= most_tiles &&
               (fragment.role == MatrixRole::Accumulator ||
                (size_of(fragment.element) <= 4 && fragment.shape.k % tile_k(fragment.element) == 0));
    };
    return std::ranges::all_of(kernel.fragments, fits) && !contains(kernel.body, [&](const Op& op) {
               if (op.code == Opcode::CmmaLoad || op.code == Opcode::CmmaStore)
                   return op.operands[2].type.is_line();
               if (op.code == Opcode::CmmaExecute) {
                   const Product product = product_of(kernel, op);
                   return !has_instruction(product, target) || is_in(product.a, family::minifloat);
               }
               if (op.code != Opcode::CmmaCast) return is_cmma(op.code) && op.code != Opcode::CmmaFill;
               const Fragment& to = kernel.fragments[op.target];
               const Fragment& from = kernel.fragments[op.operands[0].bits()];
               return to.role != from.role ||
                      (to.role != MatrixRole::Accumulator && size_of(to.element) != size_of(from.element));
           });
}

std::string ptx_name(Scalar type) {
    return is_signed(type) ? fmt::format("s{}", bit_width(type)) : to_string(type);
}

/// A function of the registers of A, B and C, and pointers to those of D.
std::string definition(const std::string& name, const std::string& instruction,
                       const std::array<Values, 3>& registers) {
    std::string parameters;
    std::string results;
    std::string inputs;
    std::string outputs;
    std::string groups;
    const auto append = [](std::string& list, const std::string& item) {
        list += (list.empty() ? "" : ", ") + item;
    };
    std::size_t number = 0;
    for (const std::size_t role : {3U, 0U, 1U, 2U}) {
        std::string group;
        for (std::size_t i = 0; const Value word : registers[std::min<std::size_t>(role, 2)]) {
            const std::string operand = fmt::format("{}{}", "abcd"[role], i++);
            const char kind = word.scalar() == F32 ? 'f' : 'r';
            append(group, fmt::format("%{}", number++));
            if (role == 3) {
                append(results, fmt::format("{}* {}", to_string(word.type), operand));
                append(outputs, fmt::format("\"={}\"(*{})", kind, operand));
            } else {
                append(parameters, fmt::format("{} {}", to_string(word.type), operand));
                append(inputs, fmt::format("\"{}\"({})", kind, operand));
            }
        }
        append(groups, "{" + group + "}");
    }
    return fmt::format("{}void {}(\n    {}, {}) {{\n    asm volatile(\"{} \"\n                 \"{};\"\n"
                       "                 : {}\n                 : {});\n}}",
                       function_prefix(Language::Cuda), name, parameters, results, instruction, groups,
                       outputs, inputs);
}

class TensorCores final : public Rewriter {
public:
    TensorCores(Kernel& kernel, const Target& target, Callees& callees, Library& library, bool with_fragments)
        : Rewriter(kernel), target_(target), callees_(callees), library_(library),
          with_fragments_(with_fragments) {
        if (!with_fragments) return;
        for (const Fragment& fragment : kernel.fragments) {
            const Tiling tiling(fragment);
            first_tiles_.push_back(static_cast<u32>(kernel.variables.size()));
            for (u32 i = 0; i < tiling.down * tiling.across; ++i)
                builder().declare(fragment.name, builder().unwritten({fragment.element, tiling.entries()}));
        }
    }

    bool adds_floats() const { return adds_floats_; }

private:
    void rewrite(const Op& op) override {
        const bool manual = (op.code == Opcode::Mma || op.code == Opcode::MmaSaturating) &&
                            has_instruction(product_of(kernel(), op), target_);
        if (!manual && !(is_cmma(op.code) && with_fragments_)) return copy(op);
        builder().statement(Opcode::SyncPlane);
        switch (op.code) {
        case Opcode::CmmaFill:
        case Opcode::CmmaCast: assign(op); break;
        case Opcode::CmmaLoad:
        case Opcode::CmmaStore: transfer(op); break;
        case Opcode::CmmaExecute: execute(op); break;
        default:
            bind(op.result(),
                 multiply(operand(op, 0), operand(op, 1), operand(op, 2), op.code == Opcode::MmaSaturating));
        }
        builder().statement(Opcode::SyncPlane);
    }

    static Value word(u32 value) { return constant(U32, value); }
    Tiling tiling_of(u64 fragment) const { return Tiling(kernel().fragments[fragment]); }
    u32 tile(u64 fragment, u32 down, u32 across) const {
        return first_tiles_[fragment] + down * tiling_of(fragment).across + across;
    }
    Value get(u32 variable) {
        const Value line = builder().get(variable);
        kernel().value_names[line.id()] = kernel().variables[variable].name;
        return line;
    }
    Value entry(Value line, u32 i) {
        return line.type.is_line() ? builder().apply(Opcode::Extract, {line, word(i)}) : line;
    }
    Value joined(const Values& entries) {
        return entries.size() == 1 ? entries[0] : builder().apply(Opcode::MakeLine, entries);
    }

    void assign(const Op& op) {
        const Tiling tiling = tiling_of(op.target);
        for (u32 i = 0; i < tiling.down * tiling.across; ++i) {
            const Value source = op.code == Opcode::CmmaFill
                                     ? builder().splat(operand(op, 0), tiling.entries())
                                     : get(first_tiles_[op.operands[0].bits()] + i);
            builder().set(first_tiles_[op.target] + i,
                          builder().cast(source, kernel().fragments[op.target].element));
        }
    }

    /// One checked access for each entry. Those that pad a tile reach no result, and are never stored.
    void transfer(const Op& op) {
        const Fragment fragment = kernel().fragments[op.target];
        const Tiling tiling(fragment);
        const auto memory = static_cast<u32>(op.operands[0].bits());
        // A stray index or stride is limited, so that it cannot wrap back into the array.
        const auto wide = [&](std::size_t i) { return min(operand(op, i).cast(U64), u64{1} << 52); };
        const Term start = wide(1) * op.type.lanes;
        const Term stride = wide(2);
        const Value unit = builder().builtin(Builtin::UnitPosPlane);
        for (u32 i = 0; i < tiling.down * tiling.across; ++i) {
            const u32 variable = first_tiles_[op.target] + i;
            Values entries;
            for (u32 j = 0; j < tiling.entries(); ++j) {
                const MatrixPosition within =
                    mma_position(builder(), fragment.role, fragment.element, unit, word(j));
                Term major = term(within.row) + i / tiling.across * tiling.rows;
                Term minor = term(within.column) + i % tiling.across * tiling.columns;
                const Term above = major < fragment.rows();
                const Term inside = above & (minor < fragment.columns());
                if (op.operands[3].is(static_cast<u64>(MatrixLayout::ColMajor))) std::swap(major, minor);
                const Term line = start + stride * major.cast(U64);
                const Term index = line + minor.cast(U64);
                builder().open();
                if (op.code == Opcode::CmmaStore) {
                    builder().store(memory, index, entry(get(variable), j), fragment.element);
                    builder().if_(inside, builder().close());
                    continue;
                }
                Region reads = builder().close({builder().load(memory, index, fragment.element)});
                builder().open();
                Region pads = builder().close({builder().zero(fragment.element)});
                entries.push_back(builder().if_(inside, std::move(reads), std::move(pads))[0]);
            }
            if (op.code == Opcode::CmmaLoad) builder().set(variable, joined(entries));
        }
    }

    void execute(const Op& op) {
        const u64 a = op.operands[0].bits();
        const u64 b = op.operands[1].bits();
        const Tiling tiling = tiling_of(op.target);
        for (u32 down = 0; down < tiling.down; ++down)
            for (u32 across = 0; across < tiling.across; ++across) {
                Value sum = get(tile(op.operands[2].bits(), down, across));
                for (u32 x = 0; x < tiling_of(a).across; ++x) {
                    const Value left = get(tile(a, down, x));
                    sum = multiply(left, get(tile(b, x, across)), sum, false);
                }
                builder().set(tile(op.target, down, across), sum);
            }
    }

    Values registers_of(Value line, Scalar kind) {
        const Value words = builder().reinterpret(line, {kind, line.type.bytes() / 4});
        Values registers;
        for (u32 i = 0; i < words.type.lanes; ++i)
            registers.push_back(entry(words, i));
        return registers;
    }

    Value multiply(Value a, Value b, Value c, bool saturating) {
        adds_floats_ |= is_float(c.scalar());
        const u32 k = a.type.lanes * mma_plane / tile_m;
        const std::string name =
            fmt::format("mma{}_k{}_{}_{}_{}", saturating ? "_saturating" : "", k, to_string(a.scalar()),
                        to_string(b.scalar()), to_string(c.scalar()));
        const std::array registers{registers_of(a, U32), registers_of(b, U32),
                                   registers_of(c, c.scalar() == F16 ? U32 : c.scalar())};
        library_.add(name, definition(name,
                                      fmt::format("mma.sync.aligned.m16n8k{0}.row.col{1}.{2}.{3}.{4}.{2}", k,
                                                  saturating ? ".satfinite" : "", ptx_name(c.scalar()),
                                                  ptx_name(a.scalar()), ptx_name(b.scalar())),
                                      registers));
        Values operands;
        for (const Values& group : registers)
            operands.insert(operands.end(), group.begin(), group.end());
        return builder().reinterpret(
            joined(callees_.call(builder(), {name}, operands, types_of(registers[2]))), c.type);
    }

    const Target& target_;
    Callees& callees_;
    Library& library_;
    bool with_fragments_;
    bool adds_floats_ = false;
    /// For each fragment, the variable of its first tile. The others follow, row by row.
    std::vector<u32> first_tiles_;
};

} // namespace

bool use_tensor_cores(Kernel& kernel, const Target& target, Callees& callees, Library& library) {
    if (!target.has_warps() || target.architecture < 80 || target.specialisation.units() % mma_plane != 0 ||
        !contains(kernel.body, [](const Op& op) { return is_matrix_op(op.code); }))
        return false;
    const bool with_fragments = fragments_fit_registers(kernel, target);
    TensorCores lowering(kernel, target, callees, library, with_fragments);
    lowering.run();
    if (with_fragments) kernel.fragments.clear();
    return lowering.adds_floats();
}

} // namespace cuberef::gpu
