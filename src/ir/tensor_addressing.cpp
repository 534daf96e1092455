#include "ir/tensor_addressing.hpp"

#include "ir/term.hpp"

#include <cuberef/clamp_mode.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace cuberef::ir {
namespace {

enum class Field : u8 { Extent, Stride, Offset, Span, Clamp };

void require(const Builder& builder, bool holds, const std::string& cause) {
    if (!holds) reject(builder.kernel(), builder.location(), cause);
}

void expect(const Builder& builder, Value value, Type type, std::string_view role) {
    require(builder, value.type == type,
            fmt::format("{} must be {}, not {}", role, to_string(type), to_string(value.type)));
}

Value word(u64 value) {
    return constant(Scalar::U32, value);
}

Term lane(Builder& builder, Value line, unsigned number) {
    const Term whole(builder, line);
    return line.type.is_line() ? whole.apply(Opcode::Extract, word(number)) : whole;
}

Values lanes(Builder& builder, Value line) {
    Values all;
    for (unsigned i = 0; i < line.type.lanes; ++i)
        all.push_back(lane(builder, line, i));
    return all;
}

/// The coordinate in [0, extent) that stands for the i64 `x`, in the modes that have one.
Term clamped(Term x, Term extent, Term mode) {
    const Term last = extent - 1;
    const Term edge = max(min(x, last), 0);
    const Term repeated = x.apply(Opcode::ModFloor, extent);
    const Term period = max(2 * last, 1);
    const Term phase = x.apply(Opcode::ModFloor, period);
    const Term mirrored = min(phase, period - phase);
    const Term other = select(equal(mode, static_cast<u32>(ClampMode::Repeat)), repeated, edge);
    return select(equal(mode, static_cast<u32>(ClampMode::RepeatMirrored)), mirrored, other);
}

} // namespace

Value tensor_layout(Builder& builder, Value shape, std::optional<Value> strides, u32 clamp_mode, Value fill) {
    const unsigned rank = shape.type.lanes;
    require(builder, rank <= most_tensor_axes,
            fmt::format("a tensor layout has 1 to {} axes, not {}", most_tensor_axes, rank));
    expect(builder, shape, {Scalar::U32, rank}, "the shape");
    expect(builder, fill, Scalar::U32, "the constant's bits");
    if (strides) expect(builder, *strides, shape.type, "the strides");
    const Values extents = lanes(builder, shape);
    Values steps = strides ? lanes(builder, *strides) : Values(rank, word(1));
    for (unsigned axis = rank - 1; !strides && axis > 0; --axis)
        steps[axis - 1] = builder.apply(Opcode::Mul, {steps[axis], extents[axis]});
    Values fields;
    for (const Values& field : {extents, steps, Values(rank, word(0)), extents, {word(clamp_mode), fill}})
        fields.insert(fields.end(), field.begin(), field.end());
    return builder.apply(Opcode::MakeLine, fields);
}

Value tensor_slice(Builder& builder, Value layout, Value offsets, Value spans) {
    const unsigned rank = tensor_rank(layout.type);
    require(builder, rank > 0, "expected a tensor layout, not " + to_string(layout.type));
    if (offsets.type != Type(Scalar::U32, rank)) expect(builder, offsets, {Scalar::I32, rank}, "the offsets");
    expect(builder, spans, {Scalar::U32, rank}, "the slice's shape");
    Values fields = lanes(builder, layout);
    for (unsigned axis = 0; axis < rank; ++axis) {
        Value& offset = fields[static_cast<unsigned>(Field::Offset) * rank + axis];
        offset = lane(builder, offsets, axis).cast(Scalar::U32) + offset;
        fields[static_cast<unsigned>(Field::Span) * rank + axis] = lane(builder, spans, axis);
    }
    return builder.apply(Opcode::MakeLine, fields);
}

Value tensor_view(Builder& builder, const std::vector<u64>& order) {
    Values axes;
    for (const u64 axis : order) {
        require(builder,
                order.size() <= most_tensor_axes && axis < order.size() &&
                    std::ranges::count(order, axis) == 1,
                fmt::format("a tensor view names each of at most {} axes once, counting from 0",
                            most_tensor_axes));
        axes.push_back(word(axis));
    }
    return axes.size() == 1 ? axes[0] : builder.apply(Opcode::MakeLine, axes);
}

Value plain_view(Builder& builder, Value layout) {
    std::vector<u64> order(std::max(tensor_rank(layout.type), 1U));
    std::iota(order.begin(), order.end(), 0);
    return tensor_view(builder, order);
}

TensorElement tensor_element(Builder& builder, Value layout, Value view, Value position) {
    const unsigned rank = tensor_rank(layout.type);
    const auto field = [&](Field which, Value axis) {
        return Term(builder, layout)
            .apply(Opcode::Extract, Term(builder, axis) + static_cast<unsigned>(which) * rank);
    };
    const Term mode = field(Field::Clamp, word(0));
    Term rest(builder, position);
    Term offset(builder, constant(Scalar::U64, 0));
    Term inside(builder, boolean(true));
    Term clamps = mode >= static_cast<u32>(ClampMode::ClampToEdge);
    for (unsigned place = rank; place-- > 0;) {
        const Term axis = lane(builder, view, place);
        const Term span = field(Field::Span, axis);
        const Term within = rest % span;
        rest = rest / span;
        const Term x = (within + field(Field::Offset, axis)).cast(Scalar::I32).cast(Scalar::I64);
        const Term extent = field(Field::Extent, axis).cast(Scalar::I64);
        inside = inside & (x >= 0);
        inside = inside & (x < extent);
        clamps = clamps & (extent > 0);
        const Term coordinate = clamped(x, extent, mode).cast(Scalar::U64);
        // Limited, so that the sum cannot wrap back into the buffer.
        offset = offset + min(coordinate * field(Field::Stride, axis).cast(Scalar::U64), u64{1} << 60);
    }
    return {offset, inside, inside | clamps, field(Field::Clamp, word(1))};
}

} // namespace cuberef::ir
