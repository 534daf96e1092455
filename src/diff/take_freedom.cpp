#include "diff/take_freedom.hpp"

#include "ir/float_format.hpp"
#include "passes/lower_math.hpp"
#include "passes/lower_matrices.hpp"
#include "passes/rewriter.hpp"
#include "runtime/profile.hpp"

#include <map>

namespace cuberef::differ {
namespace {

using namespace ir;

/// OpenCL's loosest bound for f32 and f64. CUDA's are tighter.
constexpr u64 vendor_ulps = 16;
constexpr u64 narrow_vendor_ulps = 2;
/// For each step of a matrix product, which tensor cores truncate.
constexpr u64 matrix_ulps = 2;
/// Marks the ops that a matrix product is lowered to.
constexpr Location in_product{0, 0, ~0U};

bool is_vendor_math(const Op& op) {
    switch (op.code) {
    case Opcode::Fmod: return false;
    case Opcode::Log1p:
    case Opcode::Erf:
    case Opcode::Sqrt:
    case Opcode::InverseSqrt:
    case Opcode::Recip:
    case Opcode::Rhypot:
    case Opcode::Powi:
    case Opcode::Magnitude:
    case Opcode::Normalize: return true;
    case Opcode::Abs:
    case Opcode::Div: return is_complex(op.operands[0].scalar());
    default: return info(op.code).tier == Tier::Library;
    }
}

bool uses_f64_function(const Op& op) {
    return !op.operands.empty() && passes::rests_on_f64_library(op.code, op.operands[0].scalar());
}

bool is_product(const Op& op) {
    return op.code == Opcode::CmmaExecute || op.code == Opcode::Mma || op.code == Opcode::MmaScaled;
}

bool shows_nan_bits(const Op& op) {
    return op.code == Opcode::Reinterpret && is_in(op.operands[0].scalar(), family::floating);
}

/// A memory's atomics commute if they are all one integer op whose results nothing reads.
bool has_ordered_atomics(const Kernel& kernel) {
    const std::vector<u32> uses = use_counts(kernel);
    std::map<u32, Opcode> first_on;
    return contains(kernel.body, [&](const Op& op) {
        return is_atomic(op.code) &&
               (!atomic_arithmetic(op.code) || is_float(op.type.scalar) || uses[op.result().id()] > 0 ||
                first_on.emplace(op.target, op.code).first->second != op.code);
    });
}

/// The choices of one trial. They depend on a value's bits, so equal values stay equal, as they would.
class Choices {
public:
    explicit Choices(u32 trial) : trial_(trial) {}

    u64 seed() const { return (u64{trial_} + 1) * 0x9E3779B97F4A7C15; }

    /// The first two trials move every value outwards and inwards by `ulps`, and the others at random.
    Term nudged(Term value, u64 ulps) const {
        if (is_complex(value.scalar())) {
            const Term real = nudged(value.apply(Opcode::Real), ulps);
            return real.apply(Opcode::MakeComplex, nudged(value.apply(Opcode::Imag), ulps));
        }
        const FloatFormat format = float_format(value.scalar());
        const Term bits = bits_of(value);
        const Term magnitude = bits & (format.sign_bit() - 1);
        const Term step = trial_ < 2 ? bits.like(trial_ == 0 ? 2 * ulps : 0) : random(bits) % (2 * ulps + 1);
        const Term moved = min(max(magnitude + step, ulps) - ulps, format.largest());
        return from_bits(select(magnitude <= format.largest(), (bits ^ magnitude) | moved, bits), value);
    }

    /// A computed NaN gets any sign and payload.
    Term with_other_nans(Term value) const {
        const FloatFormat format = float_format(value.scalar());
        const Term bits = bits_of(value);
        const u64 quiet_nan = format.infinity() | u64{1} << (format.mantissa_bits - 1);
        return from_bits(select(equal(bits, format.canonical_nan()), random(bits) | quiet_nan, bits), value);
    }

    /// In a u64 for each lane.
    static Term bits_of(Term value) {
        const Type type = value.value().type;
        return value
            .like(value.builder().reinterpret(value, type.with(unsigned_of_size(size_of(type.scalar)))))
            .cast(Scalar::U64);
    }

private:
    static Term from_bits(Term bits, Term model) {
        const Type type = model.value().type;
        return model.like(
            model.builder().reinterpret(bits.cast(unsigned_of_size(size_of(type.scalar))), type));
    }

    Term random(Term bits) const {
        Term state = bits + seed();
        for (const u64 factor : {0xBF58476D1CE4E5B9, 0x94D049BB133111EB})
            state = (state ^ (state >> 29)) * factor;
        return state ^ (state >> 32);
    }

    u32 trial_;
};

/// Makes a plane's units take turns at each atomic, in a shuffled order.
class AtomicShuffler final : public passes::Rewriter {
public:
    AtomicShuffler(Kernel& kernel, const TrialLaunch& launch, u32 trial)
        : Rewriter(kernel), launch_(launch), choices_(trial + 2) {}

private:
    void rewrite(const Op& op) override {
        if (!is_atomic(op.code)) return copy(op);
        Builder& build = builder();
        const u32 old = build.declare("old", build.zero(op.type));
        const Term lane = term(build.builtin(Builtin::UnitPosPlane));
        const Term own_turn =
            ((lane ^ (choices_.seed() >> 32)) * (choices_.seed() >> 48 | 1)) % launch_.plane;
        const Term turn = term(build.open({Scalar::U32}).front());
        const Term is_due = equal(turn, own_turn);
        build.open();
        if (const Values results = emit_like(op, mapped(op.operands)); !results.empty()) {
            build.set(old, results.front());
            if (is_float(op.type.scalar) && (op.code == Opcode::AtomicAdd || op.code == Opcode::AtomicSub))
                round_otherwise(op, term(results.front()));
        }
        build.if_(is_due, build.close());
        build.for_(lane.like(0), lane.like(launch_.plane), lane.like(1), build.close());
        if (!op.results.empty()) bind(op.result(), build.get(old));
    }

    /// A few orders miss the rare ones that round another way, so each inexact sum also moves by up to 1 ULP.
    /// The first sum in a cell does not, or a cell that only one unit adds to would get an allowance.
    void round_otherwise(const Op& op, Term old) {
        const Term index = operand(op, 0);
        const Term added = op.code == Opcode::AtomicAdd ? operand(op, 1) : -operand(op, 1);
        const Term sum = old + added;
        Term moves = unequal(sum - old, added) | unequal(sum - added, old);
        if (kernel().memories[op.target].space == Space::Global) {
            const Term initial = term(builder().load(initial_copy(op.target), index, op.type));
            moves = moves & unequal(Choices::bits_of(old), Choices::bits_of(initial));
        }
        const Term change = choices_.nudged(sum, 1) - sum;
        builder().atomic(Opcode::AtomicAdd, op.target,
                         {index, select(moves & equal(change, change), change, -0.0)}, op.type);
    }

    u32 initial_copy(u32 buffer) {
        if (const auto known = copies_.find(buffer); known != copies_.end()) return known->second;
        const Memory original = kernel().memories[buffer];
        const std::span<const std::byte> bytes = launch_.contents.at(original.name);
        Memory copy{"initial",
                    Space::Constant,
                    original.element,
                    std::max<u64>(1, bytes.size() / original.element.bytes()),
                    false,
                    {bytes.begin(), bytes.end()}};
        copy.data.resize(copy.bytes());
        return copies_[buffer] = builder().add_memory(std::move(copy));
    }

    const TrialLaunch& launch_;
    Choices choices_;
    std::map<u32, u32> copies_;
};

Term repeat(Builder& builder, const Op& op, const std::vector<Term>& operands) {
    Op again = passes::header_of(op);
    again.operands.assign(operands.begin(), operands.end());
    return {builder, builder.append(std::move(again)).front()};
}

void nudge_products(Kernel& kernel, const Choices& choices, const passes::Specialisation& specialisation) {
    walk(kernel.body, [](Op& op) {
        if (is_product(op)) op.location = in_product;
    });
    passes::lower_matrices(kernel, specialisation);
    const auto rounds = [](const Op& op) {
        if (op.location.column != in_product.column || op.results.size() != 1 ||
            !is_in(op.result().scalar(), family::floating))
            return false;
        return op.code == Opcode::Fma ||
               (op.code == Opcode::Cast && size_of(op.result().scalar()) < size_of(op.operands[0].scalar()));
    };
    passes::replace_ops(kernel, rounds,
                        [&](Builder& builder, const Op& op, const std::vector<Term>& operands) {
                            return choices.nudged(repeat(builder, op, operands), matrix_ulps);
                        });
}

} // namespace

bool is_affected(const Kernel& kernel, Freedom freedom, const DeviceOptions& device) {
    switch (freedom) {
    case Freedom::AtomicOrder: return has_ordered_atomics(kernel);
    case Freedom::VendorMath: return contains(kernel.body, is_vendor_math);
    case Freedom::F64Functions: return contains(kernel.body, uses_f64_function);
    case Freedom::MatrixAccumulation:
        // A profile with a card's own arithmetic leaves nothing open.
        return runtime::find_profile(device.profile).matrix_rule == passes::MatrixRule::FmaChain &&
               contains(kernel.body, is_product);
    case Freedom::NanBits: return contains(kernel.body, shows_nan_bits);
    }
    return false;
}

Kernel take_freedom(Kernel kernel, Freedom freedom, u32 trial, const TrialLaunch& launch) {
    const Choices choices(trial);
    const auto nudge_math = [&](Builder& builder, const Op& op, const std::vector<Term>& operands) {
        const unsigned bytes = size_of(component_of(op.result().scalar()));
        u64 ulps = bytes < 4 ? narrow_vendor_ulps : vendor_ulps;
        if (freedom == Freedom::F64Functions && bytes < 8) ulps = 1;
        return choices.nudged(repeat(builder, op, operands), ulps);
    };
    const auto change_nans = [&](Builder& builder, const Op& op, const std::vector<Term>& operands) {
        return repeat(builder, op, {choices.with_other_nans(operands[0])});
    };
    switch (freedom) {
    case Freedom::AtomicOrder: AtomicShuffler(kernel, launch, trial).run(); break;
    case Freedom::VendorMath: passes::replace_ops(kernel, is_vendor_math, nudge_math); break;
    case Freedom::F64Functions: passes::replace_ops(kernel, uses_f64_function, nudge_math); break;
    case Freedom::MatrixAccumulation: nudge_products(kernel, choices, {launch.dim, launch.plane}); break;
    case Freedom::NanBits: passes::replace_ops(kernel, shows_nan_bits, change_nans); break;
    }
    return kernel;
}

} // namespace cuberef::differ
