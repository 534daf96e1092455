#include "generate/generator.hpp"

#include <algorithm>
#include <utility>

namespace cuberef::generate {
namespace {

using enum Flavour;
using ir::Builtin;

constexpr unsigned deepest = 4, most_loops = 3;

Flow flow_under(Flavour flavour) {
    return flavour == Uniform ? Flow::Cube : Flow::Divergent;
}

template <class T>
void cut_to(std::vector<T>& list, std::size_t size) {
    list.erase(list.begin() + size, list.end());
}

} // namespace

Flow Generator::flow() const {
    return std::max(nesting_.flow, since_returns_);
}

void Generator::enter(Flow inner, bool is_loop) {
    nesting_.flow = flow();
    if (inner > nesting_.flow) {
        // The rest of an enclosing loop, and its next round, count on the units that entered it.
        nesting_.may_break = false;
        nesting_.may_return &= nesting_.loops == 0;
        nesting_.flow = inner;
    }
    ++nesting_.depth;
    nesting_.loops += is_loop ? 1 : 0;
    nesting_.may_break |= is_loop;
}

ir::Region Generator::region(Flow inner, bool is_loop, const Body& body, const ir::Types& arguments) {
    const Nesting outer = nesting_;
    enter(inner, is_loop);
    build_.open(arguments);
    body();
    nesting_ = outer;
    return build_.close();
}

void Generator::only_if(Value condition, Flow inner, const Body& body) {
    build_.if_(condition, region(inner, false, body));
}

/// `range` is the start, end and step.
void Generator::for_each(const ir::Values& range, Flow inner, const std::function<void(Term)>& body,
                         bool unroll) {
    const auto round = [&] { body(term(build_.region().arguments[0])); };
    build_.for_(range[0], range[1], range[2], region(inner, true, round, {range[0].type}), unroll);
}

/// Whatever the block declares and nothing uses is observed at its end, so that little code is dead.
void Generator::block(int statements, const Body& start) {
    const std::array sizes{in_scope_.values.size(), in_scope_.readable.size(), in_scope_.counters.size(),
                           in_scope_.owned.size()};
    if (start) start();
    if (nesting_.depth == 0 && statements > 1 && choose_.one_in(statements > 2 ? 2 : 4)) let(true);
    do {
        budget_ = is_crowded() ? 0 : budget_ - 1;
        statement();
    } while (--statements > 0 && budget_ > 0);
    for (std::size_t i = sizes[0]; i < in_scope_.values.size(); ++i)
        if (Named& named = in_scope_.values[i]; named.variable || !named.is_used) observe(read(named));
    cut_to(in_scope_.values, sizes[0]);
    cut_to(in_scope_.readable, sizes[1]);
    cut_to(in_scope_.counters, sizes[2]);
    cut_to(in_scope_.owned, sizes[3]);
}

void Generator::inner_block(const Body& start) {
    block(static_cast<int>(choose_.between(1, 3)), start);
}

void Generator::statement() {
    const bool may_nest = nesting_.depth < deepest && budget_ > 0;
    const bool may_loop = may_nest && nesting_.loops < most_loops;
    if (may_nest && choose_.one_in(3)) {
        switch (choose_.below(may_loop ? 12 : 6)) {
        case 4: return match();
        case 5: return shared_counters();
        case 6:
        case 7:
        case 8: return for_loop();
        case 9: return strided_loop();
        case 10:
        case 11: return while_loop();
        default: return branch();
        }
    }
    if (nesting_.loops > 0 && choose_.one_in(6))
        return only_if(condition(nesting_.flow == Flow::Divergent ? Varying : Uniform, 1), Flow::Cube,
                       [&] { leave(); });
    if (!in_scope_.counters.empty() && choose_.one_in(2)) return count();
    if (std::ranges::any_of(in_scope_.values, &Named::is_assignable) &&
        choose_.one_in(nesting_.depth == 0 ? 5 : 2))
        return assignment();
    switch (choose_.below(32)) {
    case 13: return choose_.one_in(2) ? barrier_exchange() : let(false);
    case 14:
    case 15:
    case 16:
    case 17:
    case 18:
    case 19: return name(formula());
    case 20:
    case 21: return local_array();
    case 22:
    case 23:
    case 24: return exchange();
    case 25: return choose_.one_in(2) ? plane_exchange() : storage_exchange();
    case 26:
    case 27: return count();
    case 28: return private_atomics();
    case 29: return choose_.one_in(2) ? cube_result() : message();
    case 30: return matrices();
    case 31: return only_if(condition(Varying, 0), Flow::Divergent, [&] { leave(); });
    default: return let(budget_ > 0 && choose_.one_in(4));
    }
}

void Generator::name(Value value, Flavour flavour) {
    in_scope_.values.push_back({value, flavour});
}

void Generator::let(bool is_variable) {
    const Flavour flavour = any_flavour();
    const Type type = choose_.one_in(12) ? Type(Scalar::Bool, choose_.one_in(3) ? lanes_ : 1) : any_type();
    // A variable often starts the same in all units, and only later differs.
    const Term initial = is_variable && choose_.one_in(2) ? leaf(type, Uniform) : any_value(type, flavour);
    name(initial, flavour);
    if (!is_variable) return;
    in_scope_.values.back().variable = build_.declare("v", initial);
    in_scope_.values.back().is_assignable = true;
}

/// A new value that depends on the old one, where the type has arithmetic.
Term Generator::updated(Term old, Flavour flavour) {
    using enum Opcode;
    const Term operand = any_value(old.value().type, flavour);
    if (!is_in(old.scalar(), family::real)) return operand;
    return old.apply(choose_.among({Add, Add, Add, Sub, Mul, is_integer(old.scalar()) ? Xor : Add}), operand);
}

void Generator::assignment() {
    std::vector<Named> targets;
    std::ranges::copy_if(in_scope_.values, std::back_inserter(targets), [&](const Named& named) {
        return named.is_assignable && (named.flavour != Uniform || flow() == Flow::Cube);
    });
    if (targets.empty()) return let(false);
    Named target = choose_.among(targets);
    const Flavour flavour = target.flavour == Uniform ? Uniform : any_flavour();
    build_.set(target.variable.value_or(0),
               choose_.one_in(3) ? any_value(target.value.type, flavour) : updated(read(target), flavour));
}

/// An exit, if one may stand here.
void Generator::leave() {
    const bool may_return = nesting_.may_return || scope_.unspecified;
    const bool may_break = nesting_.may_break || (scope_.unspecified && nesting_.loops > 0);
    if (may_break && !(may_return && choose_.one_in(5)))
        return build_.statement(choose_.one_in(2) ? Opcode::Continue : Opcode::Break);
    if (!may_return) return nesting_.depth <= deepest ? block(1) : void();
    build_.statement(Opcode::Return);
    since_returns_ = flow();
}

void Generator::branch() {
    const Flavour flavour = any_flavour();
    const bool by_plane = choose_.one_in(10);
    const Flow inner = by_plane ? Flow::Plane : flow_under(flavour);
    const Term taken = by_plane ? apply(Opcode::Le, {builtin(Builtin::PlanePos), few(Uniform, 2)})
                                : condition(flavour, static_cast<int>(choose_.below(3)));
    ir::Region then = region(inner, false, [&] {
        inner_block();
        if (choose_.one_in(nesting_.may_break ? 3 : 12)) leave();
    });
    ir::Region otherwise = choose_.one_in(3) ? region(inner, false, [&] { inner_block(); }) : ir::Region{};
    build_.if_(taken, std::move(then), std::move(otherwise));
}

void Generator::match() {
    const Flavour flavour = any_flavour();
    const Scalar type = any_scalar(family::integer);
    const Term selector = few(flavour, 4).cast(type) - (is_signed(type) ? 2 : 0);
    ir::Values cases(choose_.between(1, 3));
    u64 next = 0 - u64{choose_.below(2)};
    std::ranges::generate(cases,
                          [&] { return number(std::exchange(next, next + choose_.between(1, 2)), type); });
    std::vector<ir::Region> arms(cases.size() + 1);
    std::ranges::generate(arms, [&] {
        return region(flow_under(flavour), false, [&] { choose_.one_in(5) ? leave() : block(1); });
    });
    build_.switch_(selector, cases, std::move(arms));
}

void Generator::for_loop() {
    const u32 most = nesting_.loops == 0 ? 9 : 4;
    Flavour trips = Uniform, counter = Uniform;
    ir::Values range;
    bool unroll = false;
    switch (choose_.below(4)) {
    case 0:
        range = {number(choose_.below(2)), number(choose_.below(most)), number(choose_.between(1, 2))};
        unroll = choose_.one_in(2);
        break;
    case 1: range = {number(0), few(Uniform, most), number(1)}; break;
    case 2: range = {number(0), few(trips = Varying, most, 1), number(choose_.between(1, 2))}; break;
    default: {
        const Scalar type = any_scalar(family::integer);
        counter = any_flavour();
        trips = counter == Uniform ? any_flavour() : Varying;
        // With a longer step, an index near the type's limit would wrap past the end.
        const bool strides = choose_.one_in(3);
        const Term start = strides ? few(counter, 70).cast(type) : value(type, counter, 1);
        range = {start, start + few(any_flavour() == Uniform ? Uniform : trips, most).cast(type),
                 strides ? few(trips, 2).cast(type) + 1 : start.like(1)};
        if (strides && trips != Uniform) counter = Varying;
    }
    }
    // Units may leave only a loop that counts as divergent from its start.
    const Flow inner = choose_.one_in(4) ? Flow::Divergent : flow_under(trips);
    for_each(
        range, inner,
        [&](Term index) {
            inner_block(
                [&] { in_scope_.values.push_back({.value = index, .flavour = counter, .is_used = true}); });
        },
        unroll);
}

/// Each unit takes every n-th element, of the cube's share or of the launch's.
void Generator::strided_loop() {
    const bool over_launch = choose_.one_in(2);
    const u32 end = choose_.below(3 * (over_launch ? geometry_.units() : geometry_.cube_size()) + 3) + 1;
    const ir::Values range{builtin(over_launch ? Builtin::AbsolutePos : Builtin::UnitPos),
                           choose_.one_in(2) ? argument(Scalar::U32, end) : number(end),
                           over_launch
                               ? apply(Opcode::Mul, {builtin(Builtin::CubeCount), builtin(Builtin::CubeDim)})
                               : builtin(Builtin::CubeDim)};
    for_each(range, Flow::Divergent, [&](Term index) {
        inner_block([&] {
            in_scope_.values.push_back({.value = index, .flavour = Affine, .is_used = true});
            if (over_launch) in_scope_.owned.push_back({index, end});
        });
    });
}

void Generator::while_loop() {
    const Flavour flavour = any_flavour();
    const Flow inner = std::max(flow(), choose_.one_in(4) ? Flow::Divergent : flow_under(flavour));
    const bool halves = choose_.one_in(3);
    const Term bound = few(flavour, halves ? 70 : 6, 1);
    const u32 counter = build_.declare("n", halves ? bound : number(0));
    // Nothing else assigns it, so that the loop ends. Its last value is there to be used afterwards.
    in_scope_.values.push_back({bound, inner == Flow::Cube ? Uniform : Varying, counter});
    const auto advance = [&] {
        const Term now = term(build_.get(counter));
        build_.set(counter, halves ? now / 2 : now + 1);
    };
    const auto round = [&] {
        const Term now = term(build_.get(counter));
        Term goes_on = halves ? now > 0 : now < bound;
        if (choose_.one_in(4)) goes_on = goes_on & condition(flavour, 1);
        only_if(!goes_on, Flow::Cube, [&] { build_.statement(Opcode::Break); });
        const std::size_t start = build_.region().ops.size();
        inner_block();
        const bool continues =
            ir::contains(build_.region(), [](const ir::Op& op) { return op.code == Opcode::Continue; });
        const std::size_t end = build_.region().ops.size();
        advance();
        std::vector<ir::Op>& ops = build_.region().ops;
        if (continues || choose_.one_in(3)) std::rotate(ops.begin() + start, ops.begin() + end, ops.end());
    };
    build_.loop({}, region(inner, true, round));
}

void Generator::message() {
    // A launch keeps its first lines in the order of atomics.
    if (!scope_.has(Opcode::Print) || !scope_.ordered_atomics) return let(false);
    only_if(condition(Varying, 0), Flow::Divergent,
            [&] { build_.print("%u", {value(Scalar::U32, any_flavour(), 1)}); });
}

} // namespace cuberef::generate
