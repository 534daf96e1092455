#include "passes/lower_f32_aliases.hpp"

#include "passes/rewriter.hpp"

namespace cuberef::passes {
namespace {

Type plain(Type type) {
    return is_f32_alias(type.scalar) ? type.with(Scalar::F32) : type;
}

/// As PTX's `cvt.rna`: ties go away from zero, and a NaN only loses its low bits.
Term round_to_tf32(Term value) {
    constexpr u32 half_of_last_place = 1U << 12;
    const Term bits = value.reinterpret(Scalar::U32);
    const Term raised = bits + half_of_last_place;
    const Term rounded = select(equal(value, value), raised, bits);
    return (rounded & ~(2 * half_of_last_place - 1)).reinterpret(Scalar::F32);
}

class AliasLowering final : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Types convert(Type type) const override { return {plain(type)}; }
    Value convert_constant(Value old) const override { return constant(plain(old.type).scalar, old.bits()); }

    void rewrite(const Op& op) override {
        if (info(op.code).signature != Signature::Convert) return copy(op);
        const Term from = operand(op, 0);
        const Scalar to = plain(op.type).scalar;
        if (op.code == Opcode::Reinterpret) return bind(op.result(), from.reinterpret(to));
        if (op.type == Scalar::TF32) return bind(op.result(), round_to_tf32(from.cast(to)));
        bind(op.result(), from.scalar() == to ? from.apply(Opcode::Canonical) : from.cast(to));
    }
};

} // namespace

void lower_f32_aliases(Kernel& kernel) {
    if (!uses_type(kernel, [](Type type) { return is_f32_alias(type.scalar); })) return;
    AliasLowering(kernel).run();
    walk(kernel.body, [](Op& op) { op.type = plain(op.type); });
    for (Memory& memory : kernel.memories)
        memory.element = plain(memory.element);
}

} // namespace cuberef::passes
