// The statements of a generated kernel. Each write to a buffer has one to itself and an index that no other
// unit has, and shared arrays are written between barriers, so that races are rare.
#include "expression_generator.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cuberef::test {
namespace {

using enum Flavour;

/// In bytes: a third of what a cube may have.
constexpr u32 largest_shared = 16384;

Statement sync(const char* scope) {
    return {Statement::Sync, {}, scope};
}

Statement store(const Visible& array, Expression index, Expression value, std::string operation = {}) {
    return {Statement::Store, array.name, std::move(operation), {std::move(value), std::move(index)}};
}

Statement assign(const Visible& target, std::string operation, Expression value) {
    return {Statement::Assign, target.name, std::move(operation), {std::move(value)}};
}

Statement only_if(Expression condition, Block body) {
    return {Statement::If, {}, {}, {std::move(condition)}, std::move(body)};
}

Expression first_of_cube() {
    return binary(builtin("CUBE_POS"), "*", builtin("CUBE_DIM"));
}

/// What encloses a block.
struct Nesting {
    unsigned depth = 0, loops = 0;
    bool divergent = false;
};

class Generator {
public:
    explicit Generator(u64 seed)
        : choose_(Choices::from_seed(seed)), sample_{Geometry::choose(choose_), Variant::choose(choose_)},
          make_(choose_, sample_.geometry) {}

    Sample run() {
        declare_inputs();
        budget_ = static_cast<int>(choose_.between(3, 22));
        sample_.body = block({}, budget_);
        return sample_;
    }

private:
    std::string fresh(const char* stem) { return stem + std::to_string(names_++); }
    u32 cube_size() const { return sample_.geometry.cube_size(); }
    Expression value(Type type, Flavour flavour) {
        return make_.value(type, flavour, static_cast<int>(choose_.between(1, 3)));
    }
    Expression condition(Flavour flavour) {
        return make_.condition(flavour, static_cast<int>(choose_.below(3)));
    }

    /// Around the number of units, so that the last gang is often cut.
    u32 buffer_length() const {
        const u32 units = sample_.geometry.units();
        return choose_.one_in(5) ? choose_.below(units + 1)
                                 : choose_.among({units, units, units - 1, units + 1, units + 70});
    }

    void declare_inputs() {
        const auto buffer = [&](const char* name, Type type, const char* fill, i64 low, i64 high) {
            const u32 length = buffer_length();
            sample_.memories.push_back({Memory::Input, type, name,
                                        fmt::format("{}({}, {}, {})", fill, length * type.lanes, low, high)});
            make_.arrays.push_back({.name = name, .type = type, .length = length});
        };
        buffer("small", Scalar::U32, "uniform", 0, choose_.among({3, 9, 70}));
        buffer("rising", Scalar::U32, "sorted", 0, choose_.among({4U, sample_.geometry.units() + 1}));
        buffer("floats", Scalar::F32, "uniform", -40, 40);
        buffer("words", Scalar::U32, "uniform", 0, UINT32_MAX);
        buffer("ints", Scalar::I32, "uniform", choose_.one_in(3) ? INT32_MIN : -50,
               choose_.one_in(3) ? INT32_MAX : 50);
        buffer("longs", Scalar::U64, "uniform", 0, choose_.one_in(2) ? 100 : i64{1} << 52);
        buffer("float_lines", make_.line_of(Scalar::F32), "uniform", -9, 9);
        buffer("word_lines", make_.line_of(Scalar::U32), "uniform", 0, 300);
        // Its elements make indices that prove contiguous only at run time.
        const u32 length = buffer_length();
        sample_.memories.push_back({Memory::Input, Scalar::U32, "counting", fmt::format("iota({})", length)});
        make_.arrays.push_back({.name = "counting", .length = length});

        const auto argument = [&](const char* name, Scalar type, auto value) {
            sample_.memories.push_back({Memory::Argument, type, name, fmt::format("{}", value)});
            make_.variables.push_back({name, type, Uniform});
        };
        argument("n", Scalar::U32, buffer_length());
        argument("m", Scalar::U32, choose_.between(1, 17));
        argument("k", Scalar::U32, make_.constant(Scalar::U32).bits);
        argument("offset", Scalar::I32, static_cast<i32>(make_.constant(Scalar::I32).bits));
        argument("wide", Scalar::U64, make_.constant(Scalar::U64).bits);
        argument("scale", Scalar::F32, choose_.among({"1.5", "0.0", "-0.3"}));
    }

    Visible declare_array(Memory::Space space, Type type, u32 length) {
        const Visible array{
            .name = fresh(space == Memory::Output ? "out" : "array"), .type = type, .length = length};
        // Unwritten floats are NaN, which would hide what is added to them.
        const char* fill =
            choose_.among({"iota", "iota", "zeros", type.scalar == Scalar::F32 ? "iota" : "uninit"});
        sample_.memories.push_back(
            {space, type, array.name, fmt::format("{}({})", fill, length * type.lanes), length});
        return array;
    }

    Visible declare(Block& out, Expression value, Flavour flavour, bool is_mutable) {
        const Visible visible{fresh("v"), value.type, flavour, is_mutable};
        out.push_back({Statement::Let, visible.name, is_mutable ? "mut " : "", {std::move(value)}});
        return visible;
    }

    std::string accumulation(Type type) const {
        if (type.scalar == Scalar::F32) return choose_.among({"+", "+", "*", "-"});
        return choose_.among({"+", "+", "+", "-", "^", "*"});
    }

    /// A different index for each value of `own`, and the length that holds most of them.
    std::pair<Expression, u32> spread(const Expression& own, u32 count) const {
        const u32 small = choose_.between(1, 4);
        switch (choose_.below(12)) {
        case 0: return {binary(own, "+", number(small)), count + small - 1};
        case 1: return {binary(own, "-", number(small)), count};
        case 2:
            return {binary(binary(own, "*", number(small)), "+", number(choose_.below(2))), count * small};
        case 3: return {binary(own, "^", number(choose_.among({1, 2, 3, 8, 16, 21, 64}))), count};
        case 4: return {binary(number(count - small), "-", own), count};
        case 5: return {binary(binary(own, "+", number(small)), "%", number(count)), count};
        case 6: return {cast(own, Scalar::U64), count};
        default: return {own, count};
        }
    }

    /// Makes a value visible in a buffer.
    void observe(Block& out, Expression value, Nesting nesting) {
        if (value.type == Scalar::Bool) value = cast(value, Scalar::U32);
        const Expression own =
            choose_.one_in(3) ? binary(first_of_cube(), "+", builtin("UNIT_POS")) : builtin("ABSOLUTE_POS");
        const u32 units = sample_.geometry.units();
        const auto [index, length] = spread(own, units);
        const Visible array =
            declare_array(Memory::Output, value.type, length + 3 - std::min(choose_.below(7), length));
        const bool accumulates = nesting.loops > 0 ? !choose_.one_in(4) : choose_.one_in(6);
        out.push_back(store(array, index, value, accumulates ? "+" : ""));
    }

    void assignment(Block& out) {
        std::vector<Visible> targets;
        std::ranges::copy_if(make_.variables, std::back_inserter(targets), &Visible::is_mutable);
        if (targets.empty()) return let(out, true);
        const Visible target = choose_.among(targets);
        const bool updates = target.type != Scalar::Bool && !choose_.one_in(3);
        const std::string operation = updates ? accumulation(target.type) : "";
        const Flavour flavour = choose_.one_in(3) ? make_.any_flavour() : target.flavour;
        out.push_back(
            assign(target, operation, value(target.type, updates && flavour == Affine ? Uniform : flavour)));
    }

    void let(Block& out, bool is_mutable) {
        const Flavour flavour = make_.any_flavour();
        const Type type = choose_.one_in(10) ? Scalar::Bool : make_.any_type();
        make_.variables.push_back(declare(out, value(type, flavour), flavour, is_mutable));
    }

    static Nesting within(Nesting outer, Flavour flavour, bool is_loop) {
        return {outer.depth + 1, outer.loops + (is_loop ? 1 : 0), outer.divergent || flavour != Uniform};
    }

    Block inner_block(Nesting nesting, const std::vector<Visible>& counters = {}) {
        return block(nesting, static_cast<int>(choose_.between(1, 4)), counters);
    }

    void branch(Block& out, Nesting nesting) {
        const Flavour flavour = make_.any_flavour();
        const Nesting inner = within(nesting, flavour, false);
        Statement statement = only_if(condition(flavour), {});
        statement.body = inner_block(inner);
        if (choose_.one_in(3)) statement.otherwise = inner_block(inner);
        if (choose_.one_in(nesting.loops > 0 ? 4 : 12)) statement.body.push_back(leave(nesting));
        out.push_back(std::move(statement));
    }

    Statement leave(Nesting nesting) const {
        return {Statement::Exit,
                {},
                nesting.loops == 0 ? "return"
                                   : choose_.among({"break", "break", "continue", "continue", "return"})};
    }

    /// A number from 0 to `most`.
    Expression few(Flavour flavour, u32 most) {
        const Expression any = make_.value(Scalar::U32, flavour, 1);
        return choose_.one_in(3) ? call(Scalar::U32, "min", {any, number(most)})
                                 : binary(any, "%", number(most + 1));
    }

    void for_loop(Block& out, Nesting nesting) {
        Statement loop{Statement::For, fresh("i")};
        Flavour trips = Uniform, index = Uniform;
        const u32 most = nesting.loops == 0 ? 9 : 4;
        switch (choose_.below(6)) {
        case 0:
            loop.operands = {number(choose_.below(2)), number(choose_.below(most)),
                             number(choose_.between(1, 2))};
            loop.word = choose_.one_in(2) ? "#[unroll] " : "";
            break;
        case 1: loop.operands = {number(0), few(Uniform, most), number(1)}; break;
        case 2: loop.operands = {number(0), few(trips = Varying, most), number(choose_.between(1, 2))}; break;
        case 3: {
            trips = index = Affine;
            const bool over_grid = choose_.one_in(2);
            const u32 stride = over_grid ? sample_.geometry.units() : cube_size();
            const Expression end = binary(number(choose_.below(3 * stride + 1)), "+", few(Uniform, 3));
            loop.operands = {builtin(over_grid ? "ABSOLUTE_POS" : "UNIT_POS"), end,
                             over_grid ? binary(builtin("CUBE_COUNT"), "*", builtin("CUBE_DIM"))
                                       : builtin("CUBE_DIM")};
            break;
        }
        default: {
            const Scalar type = choose_.among({Scalar::U32, Scalar::U32, Scalar::I32, Scalar::U64});
            index = make_.any_flavour();
            trips = make_.any_flavour();
            const Expression start = variable(declare(out, value(type, index), index, false));
            const Expression step = choose_.one_in(3) ? binary(few(trips, 2), "+", number(1)) : number(1);
            loop.operands = {start, binary(start, "+", cast(few(trips, most), type)), cast(step, type)};
        }
        }
        loop.body = inner_block(within(nesting, trips, true), {{loop.name, loop.operands[0].type, index}});
        out.push_back(std::move(loop));
    }

    void while_loop(Block& out, Nesting nesting) {
        const Flavour flavour = make_.any_flavour();
        const bool halves = choose_.one_in(3);
        const Expression bound = few(flavour, halves ? 70 : 6);
        Visible counter = declare(out, halves ? bound : number(0), halves ? flavour : Uniform, true);
        // Nothing else assigns it, so that the loop ends. Its last value is there to be used afterwards.
        counter.is_mutable = false;
        Expression goes_on = binary(variable(counter), halves ? ">" : "<", halves ? number(0) : bound);
        make_.variables.push_back(counter);
        if (choose_.one_in(3)) goes_on = binary(goes_on, "&&", condition(flavour));
        Block body = inner_block(within(nesting, flavour, true));
        const Statement advance = assign(counter, halves ? "/" : "+", number(halves ? 2 : 1));
        body.insert(can_continue(body) || choose_.one_in(3) ? body.begin() : body.end(), advance);
        if (choose_.one_in(4)) {
            body.insert(body.begin(), only_if(binary(goes_on, "==", literal(Scalar::Bool, 0)),
                                              {{Statement::Exit, {}, "break"}}));
            goes_on = literal(Scalar::Bool, 1);
        }
        out.push_back({Statement::While, {}, {}, {goes_on}, std::move(body)});
    }

    static bool can_continue(const Block& block) {
        return std::ranges::any_of(block, [](const Statement& s) {
            return s.word == "continue" ||
                   (s.kind == Statement::If && (can_continue(s.body) || can_continue(s.otherwise)));
        });
    }

    void local_array(Block& out) {
        if (locals_.empty() || choose_.one_in(4)) {
            const Type type = make_.any_type();
            locals_.push_back(declare_array(Memory::Local, type, choose_.between(1, 9)));
        }
        const Visible array = choose_.among(locals_);
        const bool constant_indices = choose_.one_in(2);
        const auto index = [&] {
            return constant_indices ? number(choose_.below(array.length + 1))
                                    : make_.index(array.length, make_.any_flavour(), 1);
        };
        for (u32 stores = choose_.between(1, 3); stores > 0; --stores) {
            const Expression at = index();
            const std::string operation = choose_.one_in(3) ? accumulation(array.type) : "";
            out.push_back(store(array, at, value(array.type, make_.any_flavour()), operation));
        }
        make_.variables.push_back(declare(out, load(array, index()), Varying, false));
        if (!constant_indices) make_.arrays.push_back(array);
    }

    /// Every unit publishes a value, and after a barrier reads those of others.
    void exchange(Block& out, Nesting nesting) {
        const Type type = make_.any_type();
        const Expression published = value(type, make_.any_flavour());
        const auto [index, length] = spread(builtin("UNIT_POS"), cube_size());
        const Visible array =
            declare_array(Memory::Shared, type, std::min<u32>(length, largest_shared / type.bytes()));
        if (nesting.loops > 0) out.push_back(sync("cube"));
        out.push_back(store(array, index, published, choose_.one_in(6) ? "+" : ""));
        if (choose_.one_in(4)) out.back() = only_if(condition(make_.any_flavour()), {out.back()});
        out.push_back(sync("cube"));
        if (choose_.one_in(4)) halving_sum(out, array);
        if (choose_.one_in(4)) rotate(out, array);
        make_.arrays.push_back(array);
        make_.variables.push_back(
            declare(out, load(array, make_.index(array.length, make_.any_flavour(), 2)), Varying, false));
    }

    void halving_sum(Block& out, const Visible& array) {
        const Expression me = builtin("UNIT_POS");
        const Visible half = declare(out, binary(builtin("CUBE_DIM"), "/", number(2)), Uniform, true);
        const Statement add = store(array, me, load(array, binary(me, "+", variable(half))), "+");
        const Block body{only_if(binary(me, "<", variable(half)), {add}), sync("cube"),
                         assign(half, "/", number(2))};
        out.push_back({Statement::While, {}, {}, {binary(variable(half), ">", number(0))}, body});
    }

    /// A value that is loaded before a barrier must not be loaded again after it.
    void rotate(Block& out, const Visible& array) {
        const Visible held = declare(out, load(array, make_.index(array.length, Affine, 1)), Varying, false);
        out.push_back(sync("cube"));
        out.push_back(store(array, builtin("UNIT_POS"), variable(held), choose_.one_in(2) ? "+" : ""));
        out.push_back(sync("cube"));
        make_.variables.push_back(held);
    }

    /// The same through a buffer, or within a plane.
    void narrow_exchange(Block& out) {
        const bool in_buffer = choose_.one_in(2);
        const Type type = make_.any_type();
        const Visible array = in_buffer
                                  ? declare_array(Memory::Output, type, buffer_length())
                                  : declare_array(Memory::Shared, type,
                                                  std::min<u32>(cube_size(), largest_shared / type.bytes()));
        const Expression me = builtin("UNIT_POS");
        const Expression other =
            in_buffer ? binary(value(Scalar::U32, make_.any_flavour()), "%", builtin("CUBE_DIM"))
                      : binary(me, "^", number(choose_.below(sample_.geometry.plane)));
        const auto cell = [&](const Expression& unit) {
            return in_buffer ? binary(first_of_cube(), "+", unit) : unit;
        };
        out.push_back(store(array, cell(me), value(type, Varying)));
        out.push_back(sync(in_buffer ? "storage" : "plane"));
        make_.variables.push_back(declare(out, load(array, cell(other)), Varying, false));
        out.push_back(sync(in_buffer ? "storage" : "plane"));
    }

    void atomic(Block& out, Nesting nesting) {
        const bool shared = choose_.one_in(2);
        // In a loop, the order of atomics is not that of lockstep.
        const bool ordered = nesting.loops == 0 && choose_.one_in(2);
        Scalar type = make_.any_scalar();
        if (type == Scalar::F32 && !ordered) type = Scalar::U32;
        const char* operation =
            type == Scalar::F32
                ? "add"
                : choose_.among({"add", "add", "min", "max", "xor", ordered ? "swap" : "add"});
        const Visible array =
            declare_array(shared ? Memory::Shared : Memory::Output, type, choose_.between(1, 40));
        if (shared && nesting.loops > 0) out.push_back(sync("cube"));
        out.push_back(
            {Statement::Atomic,
             array.name,
             operation,
             {value(type, make_.any_flavour()), make_.index(array.length, make_.any_flavour(), 1)}});
        if (ordered && !choose_.one_in(3)) make_.variables.push_back({out.back().result = fresh("v"), type});
        if (!shared) return;
        out.push_back(sync("cube"));
        make_.variables.push_back(
            declare(out, load(array, make_.index(array.length, Affine, 0)), Varying, false));
    }

    bool has_room_for_shared() const {
        u32 bytes = 0;
        for (const Memory& memory : sample_.memories)
            if (memory.space == Memory::Shared) bytes += memory.length * memory.type.bytes();
        return bytes <= 2 * largest_shared;
    }

    void statement(Block& out, Nesting nesting) {
        const bool may_nest = nesting.depth < 4 && budget_ > 0, may_loop = may_nest && nesting.loops < 3;
        // Barriers under divergence are rare in real kernels, and would otherwise crowd out the others.
        const bool may_sync = has_room_for_shared() && (!nesting.divergent || choose_.one_in(3));
        const u32 kind = choose_.below(24);
        if (kind < 4 && may_nest) return branch(out, nesting);
        if (kind < 7 && may_loop) return for_loop(out, nesting);
        if (kind < 9 && may_loop) return while_loop(out, nesting);
        if (kind == 9 && (nesting.loops > 0 || choose_.one_in(2)))
            return out.push_back(only_if(condition(Varying), {leave(nesting)}));
        if (kind == 10) return local_array(out);
        if ((kind == 11 || kind == 12) && may_sync) return exchange(out, nesting);
        if (kind == 13 && may_sync && choose_.one_in(2)) return narrow_exchange(out);
        if (kind == 16 && may_sync) return atomic(out, nesting);
        if (kind == 14 || kind == 15)
            return observe(out, value(make_.any_type(), make_.any_flavour()), nesting);
        if (choose_.one_in(nesting.depth == 0 ? 4 : 2)) return assignment(out);
        let(out, choose_.one_in(2));
    }

    /// Whatever the block declares and nothing uses is observed at its end, so that little code is dead.
    Block block(Nesting nesting, int statements, const std::vector<Visible>& counters = {}) {
        const std::size_t outer_variables = make_.variables.size(), outer_arrays = make_.arrays.size();
        make_.variables.insert(make_.variables.end(), counters.begin(), counters.end());
        Block out;
        for (u32 count = nesting.depth == 0 ? choose_.below(3) : 0; count > 0; --count)
            let(out, true);
        do {
            --budget_;
            statement(out, nesting);
        } while (--statements > 0 && budget_ > 0);
        for (std::size_t i = outer_variables; i < make_.variables.size(); ++i)
            if (const Visible& visible = make_.variables[i]; visible.is_mutable || !visible.is_used)
                observe(out, variable(visible), nesting);
        make_.variables.resize(outer_variables);
        make_.arrays.resize(outer_arrays);
        return out;
    }

    Choices choose_;
    Sample sample_;
    ExpressionGenerator make_;
    std::vector<Visible> locals_;
    unsigned names_ = 0;
    /// Statements yet to be made.
    int budget_ = 0;
};

} // namespace

Sample generate(u64 seed) {
    return Generator(seed).run();
}

} // namespace cuberef::test
