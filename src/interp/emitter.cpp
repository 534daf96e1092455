#include "interp/emitter.hpp"

#include "interp/handlers.hpp"
#include "interp/lanes.hpp"

#include <algorithm>

namespace cuberef::interp {
namespace {

/// About half of an L1 cache.
constexpr std::size_t hoisted_bytes = std::size_t{24} * 1024;

Storage lane_storage(Scalar type) {
    if (type == Scalar::Bool) return Storage::Bits;
    return size_of(type) == 4 ? Storage::Lanes32 : Storage::Lanes64;
}

Storage group_storage(Scalar type) {
    return size_of(type) == 4 ? Storage::Group32 : Storage::Group64;
}

/// Entry i becomes the sum of the steps for the bits that are set in i.
void sum_steps(std::span<u64> sums, const u64* steps) {
    for (std::size_t i = 1; i < sums.size(); ++i)
        sums[i] = sums[i & (i - 1)] + steps[std::countr_zero(i)];
}

/// `steps` are zero from bit `bits` on.
Pattern make_pattern(const u64* steps, unsigned bits, u64 value_mask) {
    constexpr unsigned group_bits = std::countr_zero(group_units);
    Pattern pattern{.value_mask = value_mask};
    sum_steps(pattern.lanes, steps);
    sum_steps(pattern.groups, steps + group_bits);
    std::ranges::copy(pattern.lanes, pattern.narrow_lanes.begin());
    unsigned counting = 0;
    while (counting < bits && steps[counting] == u64{1} << counting)
        ++counting;
    pattern.counts_units = counting == bits;
    pattern.repeats = pattern.groups == decltype(pattern.groups){};
    if (counting >= std::min(bits, group_bits))
        pattern.spacing = Spacing::Contiguous;
    else if (pattern.lanes == decltype(pattern.lanes){})
        pattern.spacing = Spacing::Equal;
    return pattern;
}

} // namespace

Emitter::Emitter(const passes::Lowered& lowered, Program& program)
    : Assembler(lowered.specialisation.units()), lowered_(&lowered), program_(&program),
      shapes_(lowered.kernel, lowered.specialisation,
              lowered.order.planes ? lowered.specialisation.plane : ir::limits::units_per_cube),
      whole_cube_(allocate(Storage::Mask)), first_group_(allocate(Storage::Mask)),
      hoisting_budget_(hoisted_bytes), values_(lowered.kernel.value_count) {
    place_arrays();
    open(whole_cube_);
    emit({{.run = activate_first, .result = whole_cube_, .immediate = ir::limits::units_per_cube}});
    emit({{.run = activate_first, .result = first_group_, .immediate = group_units}});
}

void Emitter::place_arrays() {
    for (const ir::Memory& memory : lowered_->kernel.memories) {
        if (memory.space == ir::Space::Shared) {
            places_.push_back(program_->shared_bytes);
            program_->shared_bytes += (memory.bytes() + engine::scratch_alignment - 1) /
                                      engine::scratch_alignment * engine::scratch_alignment;
        } else if (memory.space == ir::Space::Constant) {
            std::vector<std::byte>& constants = program_->constants;
            constants.resize((constants.size() + sizeof(u64) - 1) / sizeof(u64) * sizeof(u64));
            places_.push_back(constants.size());
            constants.insert(constants.end(), memory.data.begin(), memory.data.end());
        } else {
            places_.push_back(places_.size());
        }
    }
}

Held& Emitter::held(ir::Value value) {
    if (!value.is_constant) return values_[value.id()];
    Held& constant = constants_[{size_of(value.scalar()), value.bits()}];
    if (!constant.has_base()) {
        constant.base = allocate(Storage::Scalar);
        emit_at(launch_depth, {{.run = set_scalar, .result = constant.base, .immediate = value.bits()}});
    }
    return constant;
}

Held Emitter::new_base(const Pattern* pattern) {
    return {.base = allocate(Storage::Scalar), .pattern = pattern, .depth = depth()};
}

Held Emitter::new_lanes(Scalar type) {
    return {.lanes = allocate(lane_storage(type)), .depth = depth()};
}

Held Emitter::new_group(Scalar type) {
    return {.lanes = allocate(group_storage(type)), .depth = depth()};
}

Held Emitter::new_home(ir::Value value) {
    const passes::Shape known = shape(value);
    return known.opaque == 0 ? new_base(pattern(known, value.scalar())) : new_lanes(value.scalar());
}

const Pattern* Emitter::pattern(const passes::Shape& shape, Scalar type) {
    const unsigned bits = std::bit_width(lowered_->specialisation.units() - 1);
    decltype(patterns_)::key_type key{ir::value_mask(type)};
    u64* steps = &key[1];
    for (unsigned bit = 0; bit < bits; ++bit)
        steps[bit] = static_cast<u64>(shape.step[bit]) & ir::value_mask(type);
    if (std::all_of(steps, steps + bits, [](u64 step) { return step == 0; })) return nullptr;
    const Pattern*& known = patterns_[key];
    if (known == nullptr)
        known = &program_->patterns.emplace_front(make_pattern(steps, bits, ir::value_mask(type)));
    return known;
}

Operand Emitter::lanes(ir::Value value) {
    Held& known = held(value);
    if (known.lanes.slot != 0) return known.lanes;
    const Scalar type = value.scalar();
    Instruction fill{.run = spread_bit, .a = known.base, .pattern = known.pattern};
    if (type != Scalar::Bool) {
        const LaneMoves moves = lane_moves(size_of(type));
        fill.run = known.pattern == nullptr ? moves.splat : moves.expand;
    }
    if (type != Scalar::Bool && (known.pattern == nullptr || known.pattern->repeats)) {
        fill.result = allocate(group_storage(type));
        fill.mask = first_group_;
    } else {
        fill.result = allocate(lane_storage(type));
        if (known.depth == launch_depth && !hoists({}, lane_storage(type))) known.depth = cube_depth;
    }
    emit_at(known.depth, {fill});
    known.lanes = fill.result;
    return known.lanes;
}

Operand Emitter::base(ir::Value value, const Pattern* pattern) {
    if (const Held& known = held(value); known.has_base() && known.pattern == pattern) return known.base;
    const Operand result = allocate(Storage::Scalar);
    emit({{.run = find_base, .result = result, .a = lanes(value), .pattern = pattern}});
    return result;
}

Operand Emitter::source(ir::Value value, const Held& to) {
    return to.has_base() ? base(value, to.pattern) : lanes(value);
}

void Emitter::move(Operand to, Operand from, bool blend) {
    Handler run = copy_scalar;
    if (storage(to) == Storage::Bits)
        run = blend ? blend_bits : copy_bits;
    else if (storage(to) != Storage::Scalar)
        run = blend ? lane_moves(to.size).blend : lane_moves(to.size).copy;
    emit({{run, to, from}});
}

bool Emitter::hoists(std::span<const ir::Value> operands, Storage result, std::size_t results) {
    const std::size_t cost = result >= Storage::Lanes32 ? results * bytes(result) : 0;
    if (cost > hoisting_budget_ ||
        std::ranges::any_of(operands, [&](ir::Value value) { return held(value).depth != launch_depth; }))
        return false;
    hoisting_budget_ -= cost;
    return true;
}

Operand Emitter::view(const ir::Op& op, u64 reach) {
    Operand& known = views_[{op.target, op.type.bytes(), reach}];
    if (known.slot == 0) {
        const ir::Memory& memory = lowered_->kernel.memories[op.target];
        program_->sources.push_front(
            {memory.space, places_[op.target], memory.bytes(), op.type.bytes(), reach});
        known = allocate(Storage::View);
        emit_at(launch_depth, {{.run = make_view, .result = known, .source = &program_->sources.front()}});
    }
    return known;
}

} // namespace cuberef::interp
