#include "passes/promote_narrow.hpp"

#include "ir/typing.hpp"
#include "passes/math/narrow_floats.hpp"
#include "passes/rewriter.hpp"

#include <algorithm>

namespace cuberef::passes {
namespace {

bool is_narrow(Type type) {
    return type.scalar != Scalar::Bool && size_of(type.scalar) < 4;
}

bool is_narrow_float(Scalar type) {
    return is_narrow(type) && is_float(type);
}

/// The type as which memory holds it.
Scalar stored(Scalar type) {
    return size_of(type) < 4 && !is_integer(type) ? unsigned_of_size(size_of(type)) : type;
}

/// The core type that stands for it.
Scalar held(Scalar type) {
    return type == Scalar::Bool ? type : widened(stored(type));
}

bool needs_promotion(const Op& op) {
    return std::ranges::any_of(op.operands, is_narrow, &Value::type) ||
           std::ranges::any_of(op.results, is_narrow, &Value::type) ||
           (is_access(op.code) && op.type.scalar == Scalar::Bool);
}

/// The low bits of a held integer, extended again as `type` says.
Term wrap(Term value, Scalar type) {
    if (!is_narrow(type)) return value;
    const unsigned spare = 32 - bit_width(type);
    return is_signed(type) ? (value << spare) >> spare : value & value_mask(type);
}

/// A core value converted to any type, as it is held.
Term convert_to(Term value, Scalar type) {
    if (is_narrow_float(type)) return math::encode_narrow(value, type);
    const Term wide = value.cast(held(type));
    if (!is_narrow(type) || !is_float(value.scalar())) return wrap(wide, type);
    if (!is_signed(type)) return min(wide, value_mask(type));
    const u64 largest = value_mask(type) >> 1;
    return max(min(wide, largest), ~largest);
}

/// Ops whose result is extended if their operands are.
bool keeps_extension(Opcode code) {
    return code == Opcode::And || code == Opcode::Or || code == Opcode::Xor || code == Opcode::Shr ||
           code == Opcode::Min || code == Opcode::Max;
}

class Promoter final : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Types convert(Type type) const override { return {held(type.scalar)}; }

    Value convert_constant(Value old) const override {
        const Scalar type = old.scalar();
        return constant(held(type),
                        is_signed(type) ? static_cast<u64>(sign_extend(type, old.bits())) : old.bits());
    }

    void rewrite(const Op& op) override {
        if (!needs_promotion(op)) return copy(op);
        if (is_atomic(op.code)) return atomic(op);
        if (is_access(op.code)) return access(op);
        const Signature signature = info(op.code).signature;
        if (signature == Signature::Select || signature == Signature::Shuffle ||
            signature == Signature::Control)
            return copy(op);
        if (signature == Signature::Convert) return bind(op.result(), conversion(op));
        const Scalar type = op.operands.front().scalar();
        bind(op.result(), is_integer(type) ? integer_op(op, type) : float_op(op, type));
    }

    void access(const Op& op) {
        const bool boolean = op.type.scalar == Scalar::Bool;
        Op fresh = header_of(op);
        fresh.type = op.type.with(stored(op.type.scalar));
        const Scalar lane = widened(fresh.type.scalar);
        fresh.operands = mapped(op.operands);
        for (Value& written : std::span(fresh.operands).subspan(1))
            written = builder().cast(written, lane);
        Values lanes = builder().append(std::move(fresh), Types(op.results.size(), lane));
        if (boolean)
            for (Value& read : lanes)
                read = unequal(term(read), 0);
        bind(op.results, lanes);
    }

    // Engines see a cell of u8 or u16, whose values are zero-extended to u32.
    void atomic(const Op& op) {
        const Scalar type = op.type.scalar;
        const std::optional<Opcode> arithmetic = atomic_arithmetic(op.code);
        const bool compares = arithmetic == Opcode::Min || arithmetic == Opcode::Max;
        Values bits;
        for (std::size_t i = 1; i < op.operands.size(); ++i)
            bits.push_back(to_cell(operand(op, i), type));
        const Term old = arithmetic && (is_float(type) || (compares && is_signed(type)))
                             ? retried(op, *arithmetic)
                             : on_cell(op, op.results.empty() ? Opcode::AtomicSwap : op.code, bits);
        if (!op.results.empty()) bind(op.result(), from_cell(old, type));
    }

    static Term to_cell(Term value, Scalar type) {
        return value.cast(Scalar::U32) & value_mask(stored(type));
    }
    static Term from_cell(Term bits, Scalar type) { return wrap(bits.cast(held(type)), stored(type)); }

    Term on_cell(const Op& op, Opcode code, Values values) {
        Op fresh = header_of(op);
        fresh.code = code;
        fresh.type = unsigned_of_size(op.type.bytes());
        values.insert(values.begin(), operand(op, 0));
        fresh.operands = std::move(values);
        return term(builder().append(std::move(fresh), {Scalar::U32})[0]);
    }

    // In each round, a cell's units succeed up to the first that changes it, so they keep their order.
    Term retried(const Op& op, Opcode arithmetic) {
        const Scalar type = op.type.scalar;
        const Term first = on_cell(op, Opcode::AtomicLoad, {});
        const Term expected = term(builder().open({Scalar::U32})[0]);
        const Term result =
            numeric(from_cell(expected, type), type).apply(arithmetic, numeric(op.operands[1]));
        const Term found =
            on_cell(op, Opcode::AtomicCompareSwap, {expected, to_cell(convert_to(result, type), type)});
        builder().break_if(equal(found, expected), {found});
        return term(builder().loop({first}, builder().close({found}))[0]);
    }

    /// The number that a held value stands for, in a core type.
    static Term numeric(Term value, Scalar type) {
        return is_narrow_float(type) ? math::decode_narrow(value, type) : value;
    }
    Term numeric(Value old) { return numeric(term(mapped(old)), old.scalar()); }

    Term conversion(const Op& op) {
        const Scalar to = op.type.scalar;
        if (op.code == Opcode::Reinterpret) return wrap(operand(op, 0).cast(held(to)), stored(to));
        const Term value = numeric(op.operands[0]);
        if (to == Scalar::F32 && value.scalar() == to) return value.apply(Opcode::Canonical);
        return convert_to(value, to);
    }

    Term integer_op(const Op& op, Scalar type) {
        if (op.code == Opcode::MulHi) return (operand(op, 0) * operand(op, 1)) >> bit_width(type);
        if (info(op.code).signature == Signature::Count) {
            const Term count = (operand(op, 0) & value_mask(type)).apply(op.code);
            return op.code == Opcode::LeadingZeros ? count - (32 - bit_width(type)) : count;
        }
        const Term wide = term(emit_like(op, mapped(op.operands)).front());
        return keeps_extension(op.code) ? wide : wrap(wide, op.result().scalar());
    }

    Term float_op(const Op& op, Scalar type) {
        // Minifloats have only == and !=, which compare bits.
        if (is_in(type, family::minifloat | family::packed))
            return term(emit_like(op, mapped(op.operands)).front());
        Values wide;
        for (const Value old : op.operands)
            wide.push_back(numeric(old));
        const Term result = op.code == Opcode::Fma
                                ? math::narrow_fma(term(wide[0]), term(wide[1]), term(wide[2]),
                                                   type == Scalar::F16 ? Scalar::F32 : Scalar::F64)
                                : term(emit_like(op, wide).front());
        return convert_to(result, op.result().scalar());
    }
};

} // namespace

void promote_narrow(Kernel& kernel) {
    if (contains(kernel.body, needs_promotion)) Promoter(kernel).run();
}

} // namespace cuberef::passes
