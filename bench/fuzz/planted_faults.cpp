#include "planted_faults.hpp"

#include "generate/edits.hpp"
#include "ir/term.hpp"

#include <algorithm>

namespace cuberef::bench {
namespace {

using namespace ir;
using enum Opcode;
using enum Scalar;
using generate::Place;
using Plant = std::function<void(ir::Kernel&)>;
using Terms = std::vector<Term>;
using runtime::Scalars;

const Scalars signed_integers{I8, I16, I32, I64};
const Scalars integers{I8, I16, I32, I64, U8, U16, U32, U64};

/// Backwards, so that an edit leaves the other places valid.
void each_op(ir::Kernel& kernel, Opcode code, const std::function<void(Place)>& edit) {
    const std::vector<Place> places = generate::places_in(kernel);
    std::for_each(places.rbegin(), places.rend(), [&](Place place) {
        if (place.op().code == code) edit(place);
    });
}

void recompute(ir::Kernel& kernel, Place place, const Values& operands,
               const std::function<Term(const Terms&)>& wrong) {
    generate::replace_value(kernel, place, [&](Builder& builder) {
        Terms terms;
        for (const Value operand : operands)
            terms.emplace_back(builder, operand);
        return wrong(terms).value();
    });
}

/// The op gives `wrong` of its operands, on those types.
Plant computes(Opcode code, Scalars types, const std::function<Term(const Terms&)>& wrong) {
    return [=](ir::Kernel& kernel) {
        each_op(kernel, code, [&](Place place) {
            if (types.holds(generate::subject_of(place.op())))
                recompute(kernel, place, Values(place.op().operands), wrong);
        });
    };
}

Plant converts(Scalar from, Scalar to, const std::function<Term(Term)>& wrong) {
    return [=](ir::Kernel& kernel) {
        each_op(kernel, Cast, [&](Place place) {
            if (place.op().operands[0].scalar() == from && place.op().type.scalar == to)
                recompute(kernel, place, Values(place.op().operands),
                          [&](const Terms& x) { return wrong(x[0]); });
        });
    };
}

/// `outer(inner(a, b), c)` gives `wrong` of a, b and c.
Plant combines(Opcode inner, Opcode outer, Scalars types, const std::function<Term(const Terms&)>& wrong) {
    return [=](ir::Kernel& kernel) {
        each_op(kernel, outer, [&](Place place) {
            const Values operands = place.op().operands;
            if (operands[0].is_constant || !types.holds(operands[0].scalar())) return;
            const Op* first = definitions(kernel)[operands[0].id()];
            if (first->code == inner)
                recompute(kernel, place, {first->operands[0], first->operands[1], operands[1]}, wrong);
        });
    };
}

Plant alters(Opcode code, const std::function<void(Op&)>& change) {
    return [=](ir::Kernel& kernel) { each_op(kernel, code, [&](Place place) { change(place.op()); }); };
}

Term as_unsigned(Term x) {
    return x.cast(unsigned_of_size(size_of(x.scalar())));
}

/// The interpreter runs a cube in lockstep, which would hide it. A float atomic makes planes take turns.
void drop_barriers(ir::Kernel& kernel) {
    each_op(kernel, SyncCube, [&](Place place) { generate::erase(kernel, place); });
    generate::insert_before(kernel, {&kernel.body, 0}, [](Builder& builder) {
        const u32 turn =
            builder.add_memory({.name = "turn", .space = Space::Shared, .element = F32, .length = 1});
        builder.atomic(AtomicAdd, turn, {constant(U32, 0), number(F32, 1)});
    });
}

void clamp_stray_reads(ir::Kernel& kernel) {
    each_op(kernel, Load, [&](Place place) {
        Op load = place.op();
        if (kernel.memories[load.target].space != Space::Global) return;
        generate::replace_value(kernel, place, [&](Builder& builder) {
            const Term index(builder, load.operands[0]);
            const Term length = index.like(builder.length(load.target, load.type)).cast(index.scalar());
            return builder.load(load.target, min(index, length - 1), load.type);
        });
    });
}

void flatten_by_cubes(ir::Kernel& kernel) {
    each_op(kernel, Opcode::Builtin, [&](Place place) {
        if (place.op().builtin() != ir::Builtin::AbsolutePos) return;
        generate::replace_value(kernel, place, [&](Builder& builder) {
            const auto of = [&](ir::Builtin which) {
                return Term(builder, builder.builtin(which)).cast(kernel.address);
            };
            return (of(ir::Builtin::CubePos) * of(ir::Builtin::CubeDim) + of(ir::Builtin::UnitPos)).value();
        });
    });
}

class FaultyBackend final : public Backend {
public:
    explicit FaultyBackend(const PlantedFault& fault) : fault_(fault) {}

    std::string name() const override { return std::string(fault_.name); }
    BackendTraits traits() const override { return {.freedoms = {}}; }

    void launch(const Job& job) override {
        ir::Kernel kernel = job.kernel.ir();
        fault_.plant(kernel);
        Job{cuberef::Kernel(std::move(kernel)), job.cubes, job.dim, job.inputs}.launch_on(device_);
    }

private:
    const PlantedFault& fault_;
    Device device_{{.engine = Engine::Interp, .threads = 1}};
};

} // namespace

const std::vector<PlantedFault>& planted_faults() {
    using X = const Terms&;
    static const std::vector<PlantedFault> faults{
        {"shift count is masked",
         computes(Shl, integers, [](X x) { return x[0] << (x[1] & (bit_width(x[0].scalar()) - 1)); })},
        {"signed >> is logical",
         computes(Shr, signed_integers, [](X x) { return (as_unsigned(x[0]) >> x[1]).cast(x[0].scalar()); })},
        {"sync_cube is dropped", drop_barriers},
        {"multiply and add are fused", combines(Mul, Add, {F32}, [](X x) { return fma(x[0], x[1], x[2]); })},
        {"narrow sum is not wrapped before /",
         combines(
             Add, Div, {I8, U8, I16, U16},
             [](X x) { return ((x[0].cast(I32) + x[1].cast(I32)) / x[2].cast(I32)).cast(x[0].scalar()); })},
        {"f16 product is not rounded before +",
         combines(Mul, Add, {F16},
                  [](X x) { return (x[0].cast(F32) * x[1].cast(F32) + x[2].cast(F32)).cast(F16); })},
        {"zero divisor gives 0",
         computes(Div, integers, [](X x) { return select(equal(x[1], 0), 0, x[0] / x[1]); })},
        {"round takes ties upward", computes(Round, {F32},
                                             [](X x) {
                                                 const Term below = x[0].apply(Floor);
                                                 return select(equal(x[0] - below, 0.5), below + 1,
                                                               x[0].apply(Round));
                                             })},
        {"min lets a NaN win",
         computes(Min, {F32}, [](X x) { return select(x[0].apply(IsNan), x[0] + x[1], min(x[0], x[1])); })},
        {"!= is false for a NaN", computes(Ne, {F32}, [](X x) { return (x[0] < x[1]) | (x[0] > x[1]); })},
        {"subnormal products are flushed", computes(Mul, {F32},
                                                    [](X x) {
                                                        const Term product = x[0] * x[1];
                                                        return select(abs(product) < 0x1p-126, product * 0,
                                                                      product);
                                                    })},
        {"f32 to i32 does not saturate", converts(F32, I32, [](Term x) { return x.cast(I64).cast(I32); })},
        {"f32 to bf16 truncates",
         converts(F32, BF16,
                  [](Term x) {
                      Builder& builder = x.builder();
                      const Type type = x.value().type;
                      const Term bits = x.like(builder.reinterpret(x, Type(U32, type.lanes)));
                      return x.like(builder.reinterpret(bits & 0xFFFF0000, type)).cast(BF16);
                  })},
        {"mod_floor truncates", computes(ModFloor, signed_integers, [](X x) { return x[0] % x[1]; })},
        {"i64 mul_hi is unsigned",
         computes(MulHi, {I64},
                  [](X x) { return as_unsigned(x[0]).apply(MulHi, as_unsigned(x[1])).cast(I64); })},
        {"narrow leading_zeros counts 32 bits",
         computes(LeadingZeros, {U8, U16}, [](X x) { return x[0].cast(U32).apply(LeadingZeros); })},
        {"conj does nothing", computes(Conj, {C32, C64}, [](X x) { return x[0]; })},
        {"shuffle_up wraps around the plane",
         computes(PlaneShuffleUp, integers,
                  [](X x) {
                      return x[0].apply(PlaneShuffle,
                                        x[1].like(x[1].builder().builtin(ir::Builtin::UnitPosPlane)) - x[1]);
                  })},
        {"exclusive scan is inclusive",
         alters(PlaneExclusiveSum, [](Op& op) { op.code = PlaneInclusiveSum; })},
        {"atomic_xor is an or", alters(AtomicXor, [](Op& op) { op.code = AtomicOr; })},
        {"for ignores its step",
         alters(For, [](Op& op) { op.operands[2] = constant(op.operands[2].scalar(), 1); })},
        {"continue leaves the loop", alters(Continue, [](Op& op) { op.code = Break; })},
        {"cmma_load ignores col_major", alters(CmmaLoad,
                                               [](Op& op) {
                                                   if (!op.operands[2].type.is_line())
                                                       op.operands[3] = constant(U32, 0);
                                               })},
        {"stray read gives the last element", clamp_stray_reads},
        {"ABSOLUTE_POS counts cube by cube", flatten_by_cubes},
    };
    return faults;
}

std::unique_ptr<Backend> faulty_backend(const PlantedFault& fault) {
    return std::make_unique<FaultyBackend>(fault);
}

generate::Tally hunt(const PlantedFault& fault, u64 seed, unsigned threads,
                     const std::function<bool()>& goes_on) {
    generate::Backends backends([&](generate::Setting) { return faulty_backend(fault); }, {0}, threads);
    generate::Tally tally;
    generate::run_campaign(
        tally, backends, {.each = {seed, backends.scope()}, .cases = ~u64{0}, .most_mismatches = 1}, goes_on);
    return tally;
}

} // namespace cuberef::bench
