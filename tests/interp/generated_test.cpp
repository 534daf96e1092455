// Random core kernels, races and all, must leave what the plain model leaves.

#include "model.hpp"

#include "ir/typing.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace cuberef::interp::testing {
namespace {

using ir::Opcode;
using ir::Value;

class Generator {
public:
    /// Cubes that are `independent` have no shared memory, and write only by adding to the trace.
    Generator(Rig& rig, Random& random, bool independent)
        : rig_(rig), build_(rig.build), random_(random), independent_(independent) {}

    void generate(u32 cubes) {
        const u32 units = rig_.lowered.specialisation.units();
        trace_ = rig_.buffer(std::vector<u64>(cubes * units));
        for (const Type type : {Type(Scalar::U32), Type(Scalar::U64), random_line()}) {
            writable_.push_back(rig_.buffer(type, random_.bytes(random_length() * type.bytes())));
            readable_.push_back(rig_.buffer(type, random_.bytes(random_length() * type.bytes()), false));
        }
        if (!independent_) writable_.push_back(rig_.shared(Scalar::U32, random_length()));
        readable_.push_back(rig_.constants(Scalar::I16, random_.bytes(2 * random_length())));
        readable_.insert(readable_.end(), writable_.begin(), writable_.end());

        const Value cube = build_.builtin(ir::Builtin::CubePosX);
        own_ = rig_.apply(Opcode::Add, rig_.apply(Opcode::Mul, cube, units), rig_.unit());
        visible_ = {rig_.unit(), cube, own_, build_.builtin(ir::Builtin::CubeCountX)};
        statements(25);
    }

private:
    Type random_line() {
        return {random_.pick<Scalar>({Scalar::I8, Scalar::U16, Scalar::I32, Scalar::U64}),
                1 + random_.below(5)};
    }
    u32 random_length() { return 1 + random_.below(2 * rig_.lowered.specialisation.units()); }
    Scalar integer_type() {
        return random_.pick<Scalar>({Scalar::U32, Scalar::U32, Scalar::I32, Scalar::U64});
    }
    Scalar any_type() { return random_.below(5) == 0 ? Scalar::Bool : integer_type(); }

    Value small(Scalar type) {
        return ir::constant(type, random_.pick<i64>({0, 1, 1, 2, 3, 4, 15, 16, 33, -1, -7}));
    }

    Value operand(Scalar type) {
        if (random_.below(6) == 0) return small(type);
        const Value value =
            visible_[std::max(random_.below(visible_.size()), random_.below(visible_.size())) *
                     std::min(random_.below(6), 1U)];
        return value.type == type ? value : build_.cast(value, type);
    }
    ir::Values operands(const ir::Types& types) {
        ir::Values values;
        for (const Type type : types)
            values.push_back(operand(type.scalar));
        return values;
    }
    ir::Types some_types() {
        ir::Types types(random_.below(4));
        std::ranges::generate(types, [&] { return any_type(); });
        return types;
    }

    Value binary(const std::vector<Opcode>& codes, Scalar type) {
        const Value a = operand(type);
        const Value b = random_.below(2) == 0 ? small(type) : operand(type);
        return rig_.apply(random_.pick(codes), a, b);
    }

    Value condition() {
        if (random_.below(3) == 0)
            return rig_.apply(Opcode::Eq, rig_.apply(Opcode::And, operand(Scalar::U32), 1), 0);
        return binary({Opcode::Lt, Opcode::Le, Opcode::Ne}, integer_type());
    }

    Value index() {
        const Scalar type = random_.below(4) == 0 ? Scalar::U64 : Scalar::U32;
        const Value value = operand(type);
        if (random_.below(2) == 0) return rig_.apply(Opcode::Rem, value, random_length());
        return rig_.apply(Opcode::Add, random_.below(2) == 0 ? value : build_.cast(rig_.unit(), type),
                          small(type));
    }

    void add(const ir::Values& values) { visible_.insert(visible_.end(), values.begin(), values.end()); }

    /// Folds a value into the unit's own word of the trace.
    void observe(Value value) {
        if (independent_) {
            const Value term = rig_.apply(Opcode::Mul, build_.cast(value, Scalar::U64), random_.bits() | 1);
            rig_.atomic(Opcode::AtomicAdd, trace_, {own_, term});
            return;
        }
        const Value old = rig_.apply(Opcode::Mul, rig_.load(trace_, own_)[0], 0x9E3779B97F4A7C15);
        rig_.store(trace_, own_, {rig_.apply(Opcode::Add, old, build_.cast(value, Scalar::U64))});
    }

    void statements(u32 count) {
        for (u32 i = 0; i < count; ++i) {
            statement();
            if (random_.below(2) == 0)
                observe(random_.below(2) == 0 ? visible_.back() : random_.pick(visible_));
        }
    }

    void statement() {
        using enum Opcode;
        switch (random_.below(build_.depth() < 3 ? 16 : 13)) {
        case 0:
        case 1:
        case 2: return add({binary({Add, Add, Sub, Mul, Shl, And}, integer_type())});
        case 3: return add({binary({Div, Rem, Min, Max, Shr, Xor, Or, MulHi}, integer_type())});
        case 4: return add({random_.below(2) == 0 ? condition() : binary({And, Or, Xor, Eq}, Scalar::Bool)});
        case 5: {
            const Scalar type = any_type();
            return add({build_.apply(Select, operands({Scalar::Bool, type, type}))});
        }
        case 6:
        case 7: {
            const u32 memory = random_.pick(readable_);
            return add(rig_.load(memory, index()));
        }
        case 8: return independent_ ? observe(visible_.back()) : store();
        case 9: return independent_ ? observe(visible_.back()) : atomic();
        case 10: return add({build_.apply(PlaneShuffle, operands({any_type(), Scalar::U32}))});
        case 11: return add({build_.apply(PlaneMask, {condition()})});
        case 12: return random_.below(2) == 0 ? build_.statement(SyncCube) : add({build_.length(1)});
        case 13: return loop();
        default: return branch();
        }
    }

    void store() {
        const u32 memory = random_.pick(writable_);
        const Type type = build_.kernel().memories[memory].element;
        const Value place = index();
        rig_.store(memory, place, operands(ir::Types(type.lanes, ir::widened(type.scalar))));
    }

    void atomic() {
        using enum Opcode;
        const u32 memory = writable_[random_.pick<u32>({0, 1, 3})];
        const Opcode code =
            random_.pick<Opcode>({AtomicLoad, AtomicStore, AtomicSwap, AtomicAdd, AtomicSub, AtomicMin,
                                  AtomicMax, AtomicAnd, AtomicOr, AtomicXor, AtomicCompareSwap});
        ir::Values given = operands(ir::Types(info(code).arity, build_.kernel().memories[memory].element));
        given[0] = index();
        add(rig_.atomic(code, memory, given));
    }

    void branch() {
        const Value test = condition();
        const ir::Types types = some_types();
        const std::size_t outer = visible_.size();
        std::array<ir::Region, 2> arms;
        for (ir::Region& arm : arms) {
            build_.open();
            statements(random_.below(5));
            arm = build_.close(operands(types));
            visible_.resize(outer);
        }
        add(build_.if_(test, std::move(arms[0]), std::move(arms[1])));
    }

    void loop() {
        ir::Types carried = some_types();
        const ir::Types results = some_types();
        const Value rounds = rig_.apply(Opcode::And, operand(Scalar::U32), 3);
        ir::Values initial = operands(carried);
        const std::size_t outer = visible_.size();

        carried.emplace_back(Scalar::U32);
        initial.push_back(word(0));
        const ir::Values arguments = build_.open(carried);
        add(arguments);
        const u32 exits = 1 + random_.below(2);
        for (u32 i = 0; i < exits; ++i) {
            statements(random_.below(3));
            const Value test = i == 0 ? rig_.apply(Opcode::Lt, rounds, arguments.back()) : condition();
            build_.break_if(test, operands(results));
        }
        statements(random_.below(4));
        ir::Values yields = operands(carried);
        yields.back() = rig_.apply(Opcode::Add, arguments.back(), 1);
        ir::Region body = build_.close(yields);
        visible_.resize(outer);
        add(build_.loop(initial, std::move(body)));
    }

    Rig& rig_;
    ir::Builder& build_;
    Random& random_;
    bool independent_;
    std::vector<u32> readable_;
    std::vector<u32> writable_;
    u32 trace_ = 0;
    Value own_;
    ir::Values visible_;
};

void check_seeds(u64 first, u64 last, passes::AtomicOrder order, bool independent = false) {
    for (u64 seed = first; seed < last && !::testing::Test::HasFailure(); ++seed) {
        Random random(seed);
        const u32 units = independent      ? random.pick<u32>({1, 4, 7, 8, 24, 32, 64})
                          : seed % 50 == 0 ? 1024
                                           : random.pick<u32>({1, 3, 8, 16, 24, 32, 40, 64, 100, 128, 200});
        const u32 plane = random.pick<u32>({1, 4, 8, 16, 32, 32, 64});
        const u32 cubes = independent ? 8 + random.below(400 / units) : 2;
        Rig rig(units, plane, seed % 2 == 0 ? Scalar::U32 : Scalar::U64);
        rig.lowered.order = order;
        Generator(rig, random, independent).generate(cubes);
        const std::vector<Bytes> initial = rig.buffers;
        const std::vector<Bytes> expected = run_model(rig.finish(), initial, cubes);
        on_each_target([&] {
            rig.buffers = initial;
            EXPECT_EQ(rig.run(cubes), engine::finished);
            EXPECT_TRUE(rig.buffers == expected)
                << "seed " << seed << ", " << units << " units in planes of " << plane;
        });
    }
}

TEST(InterpGenerated, MatchesTheModelInLockstep) {
    check_seeds(0, 150, {});
}

TEST(InterpGenerated, MatchesTheModelPlaneByPlane) {
    check_seeds(1'000'000, 1'000'100, {.planes = true, .cubes = true});
}

TEST(InterpGenerated, MatchesTheModelInBatchesOfSmallCubes) {
    check_seeds(2'000'000, 2'000'100, {}, true);
}

} // namespace
} // namespace cuberef::interp::testing
