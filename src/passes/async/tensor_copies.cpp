// A copy through a tensor map is a series of rows, whose positions count up like an odometer. The host has
// worked out each wheel's range and step, so one loop serves every format.

#include "ir/limits.hpp"
#include "ir/tensor_map.hpp"
#include "passes/async/copies.hpp"

#include <fmt/core.h>

namespace cuberef::passes::async {
namespace {

constexpr u32 chunk_bytes = 16;
constexpr u32 tile_alignment = 128;

class TensorCopy {
public:
    TensorCopy(Builder& builder, const Op& op, const Faults& faults)
        : builder_(builder), op_(op), copy_(tma_copy_of(op)), faults_(faults),
          rank_(static_cast<u32>(copy_.coordinates.size())), stores_(op.code == Opcode::TmaStore),
          element_bytes_(size_of(op.type.scalar)) {}

    Term emit() {
        for (u32 d = 0; d < rank_; ++d)
            axes_.push_back(axis(d));
        const Term rows = field(map_word::rows);
        const Term row_bytes = field(map_word::row_bytes);
        const Term start = min(wide(copy_.tile.index), limits::array_bytes) * op_.type.bytes();
        when(is_legal(start), [&] {
            repeat(builder_, rows, [&](Term row) {
                copy_row(start + wide(row * field(map_word::row_pitch)), row_bytes);
                advance();
            });
        });
        return rows * row_bytes;
    }

private:
    /// All are i64.
    struct Axis {
        Term start, lower, upper, step, offset, extent, stride_bytes;
        u32 position;
    };

    Term word(u32 index) const {
        return {builder_, builder_.load(copy_.map + 1, constant(Scalar::U32, index))};
    }
    Term field(u32 which) const { return word(description_start(rank_) + which).cast(Scalar::U32); }
    Term wide(Value value) const { return Term(builder_, value).cast(Scalar::U64); }
    Term signed_wide(Value value) const { return Term(builder_, value).cast(Scalar::I64); }
    Term position(const Axis& axis) const { return {builder_, builder_.get(axis.position)}; }

    Axis axis(u32 d) const {
        const auto own = [&](u32 which) {
            return signed_wide(
                field(map_word::first_axis + d * map_axis_word::count + which).cast(Scalar::I32));
        };
        const Term start = signed_wide(copy_.coordinates[d]);
        const Term origin = start * own(map_axis_word::is_relative);
        Term offset = start.like(0);
        for (std::size_t i = 0; i < copy_.offsets.size(); ++i)
            offset = select(equal(own(map_axis_word::offset), i), signed_wide(copy_.offsets[i]), offset);
        const u32 pair = dsl::first_axis_word + 2 * d;
        return {start,
                origin + own(map_axis_word::lower),
                origin + own(map_axis_word::upper),
                own(map_axis_word::step),
                offset,
                signed_wide(word(pair)),
                d + 1 == rank_ ? signed_wide(field(map_word::item_bytes))
                               : signed_wide(word(pair + 1)) * element_bytes_,
                builder_.declare("position", start)};
    }

    Term is_legal(Term tile_start) const {
        Term legal(builder_, boolean(true));
        const auto require = [&](Term holds, std::string_view need) {
            legal =
                legal & faults_.require(holds, fmt::format("`{}` needs {}", info(op_.code).spelling, need));
        };
        require(equal(tile_start % tile_alignment, 0),
                "a place in shared memory that is a multiple of 128 bytes");
        require(equal(axes_.back().start * axes_.back().stride_bytes & (chunk_bytes - 1), 0),
                "a last coordinate that is a multiple of 16 bytes");
        for (const Axis& axis : axes_) {
            if (stores_) require(axis.start >= 0, "coordinates that are not negative");
            if (copy_.offsets.empty()) continue;
            const Term wide_format =
                equal(field(map_word::format), static_cast<u32>(TensorMapFormat::Im2colWide));
            const Term from_lower = (axis.start >= axis.lower) | wide_format;
            require(from_lower & (axis.start < axis.upper), "coordinates inside the map's pixel box");
            const u32 limit = 1U << im2col_bits(rank_);
            require((axis.offset < limit) | wide_format, fmt::format("offsets below {}", limit));
        }
        return legal;
    }

    void advance() const {
        Term carry(builder_, boolean(true));
        for (std::size_t d = axes_.size(); d-- > 0;) {
            const Axis& axis = axes_[d];
            const Term next = position(axis) + select(carry, axis.step, 0);
            carry = carry & (next >= axis.upper);
            builder_.set(axis.position, select(carry, axis.lower, next));
        }
    }

    void copy_row(Term tile_byte, Term row_bytes) const {
        Term inside(builder_, boolean(true));
        Term row_start = signed_wide(constant(Scalar::I64, 0));
        for (const Axis& axis : std::span(axes_).first(rank_ - 1)) {
            const Term at = position(axis) + axis.offset;
            inside = inside & (wide(at) < wide(axis.extent));
            row_start = row_start + at * axis.stride_bytes;
        }
        const Axis& last = axes_.back();
        const Term first = (position(last) + last.offset) * last.stride_bytes;
        const Term end = last.extent * last.stride_bytes;
        const Term buffer_bytes = signed_wide(builder_.length(copy_.map, Scalar::U8));
        repeat(builder_, row_bytes / chunk_bytes, [&](Term chunk) {
            const Term along = first + signed_wide(chunk * chunk_bytes);
            const Term address = row_start + along;
            // The card stores the whole of a chunk that starts inside the row.
            const Term in_row = stores_ ? select(along < end, chunk_bytes, along.like(0)) : end - along;
            const Term present = select(inside & (along >= 0), min(in_row, buffer_bytes - address), 0);
            copy_chunk(wide(address), tile_byte + wide(chunk * chunk_bytes), present);
        });
    }

    /// Only the first `present` bytes of the chunk are in the tensor.
    void copy_chunk(Term address, Term tile_byte, Term present) const {
        const Term line = tile_byte / tile_alignment;
        const Term shuffle = (line & wide(field(map_word::swizzle_mask)))
                             << wide(field(map_word::swizzle_shift));
        const Term flip = (line & wide(field(map_word::swizzle_flip))) * 8;
        const Term swizzled = tile_byte ^ shuffle;
        const Term partial = (present > 0) & (present < chunk_bytes);
        const Term by_element = partial | unequal(flip, 0);
        when(!by_element, [&] { move({Scalar::U32, chunk_bytes / 4}, address, swizzled, present > 0); });
        when(by_element, [&] {
            repeat(builder_, constant(Scalar::U64, chunk_bytes / element_bytes_), [&](Term i) {
                const Term byte = i * element_bytes_;
                move(unsigned_of_size(element_bytes_), address + byte, swizzled + (byte ^ flip),
                     signed_wide(byte) < present);
            });
        });
    }

    void move(Type type, Term address, Term tile_byte, Term present) const {
        const Start tensor{copy_.map, address / type.bytes()};
        const Start tile{copy_.tile.memory, tile_byte / type.bytes()};
        if (stores_) return when(present, [&] { emit_move(builder_, op_, {type, tile, tensor}); });
        const Term fill = wide(field(map_word::fill)) * 0x100000001;
        emit_move(builder_, op_, {type, tensor, tile, present, builder_.cast(fill, type)});
    }

    Builder& builder_;
    const Op& op_;
    TmaCopy copy_;
    const Faults& faults_;
    u32 rank_;
    bool stores_;
    u32 element_bytes_;
    std::vector<Axis> axes_;
};

} // namespace

Term emit_tma_copy(Builder& builder, const Op& copy, const Faults& faults) {
    return TensorCopy(builder, copy, faults).emit();
}

} // namespace cuberef::passes::async
