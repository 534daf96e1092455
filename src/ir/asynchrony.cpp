#include "ir/asynchrony.hpp"

#include "ir/operand_rules.hpp"

#include <fmt/core.h>

namespace cuberef::ir {
namespace {

u32 memory_at(const Op& op, std::size_t i) {
    return op.operands[i].is_constant ? op.operands[i].id() : ~u32{0};
}

class AsyncTyping : OperandRules {
public:
    using OperandRules::OperandRules;

    Types results() const {
        if (is_tma_copy(op_.code)) tma();
        if (is_bulk_copy(op_.code)) bulk();
        if (takes_barrier(op_.code)) barrier();
        switch (op_.code) {
        case Opcode::BarrierInit: expect(1, Scalar::U32, "the number of arrivals"); return {};
        case Opcode::BarrierArrive: return {Scalar::U32};
        case Opcode::BarrierArriveTx:
            expect(1, Scalar::U32, "the number of arrivals");
            expect(2, Scalar::U32, "the number of bytes");
            return {Scalar::U32};
        case Opcode::BarrierExpectTx: expect(1, Scalar::U32, "the number of bytes"); return {};
        case Opcode::BarrierWait: expect(1, Scalar::U32, "the token"); return {};
        case Opcode::BarrierWaitParity: expect(1, Scalar::U32, "the parity"); return {};
        case Opcode::TmaWaitGroup:
        case Opcode::TmaWaitGroupRead:
            expect(0, Scalar::U32, "the number of groups");
            require(op_.operands[0].is_constant, "the number of groups must be a constant");
            return {};
        default: return {};
        }
    }

private:
    void barrier() const {
        const Memory& barriers = memory(op_.target);
        require(barriers.holds == Holds::Barriers, fmt::format("`{}` is not a barrier", barriers.name));
        expect(0, Scalar::U32, "the barrier's index");
        const bool counts_bytes = op_.code == Opcode::BarrierArriveTx ||
                                  op_.code == Opcode::BarrierExpectTx || op_.code == Opcode::MemcpyAsyncTx ||
                                  is_tma_copy(op_.code);
        require(barriers.space == Space::Shared ||
                    !(counts_bytes || op_.code == Opcode::MemcpyAsyncCooperative),
                fmt::format("`{}` must be a shared barrier", barriers.name));
    }

    /// `space` is empty where a buffer and a shared array both do.
    void start(Start at, std::string_view role, std::optional<Space> space) const {
        const Memory& array = elements(at.memory);
        const std::string_view wanted = !space                   ? "a buffer or a shared array"
                                        : space == Space::Shared ? "a shared array"
                                                                 : "a buffer";
        require(space ? array.space == space : array.space == Space::Shared || array.space == Space::Global,
                fmt::format("{}, `{}`, must be {}", role, array.name, wanted));
        expect_index(at.index, fmt::format("{}'s index", role));
    }

    void bulk() const {
        const BulkCopy copy = bulk_copy_of(op_);
        const bool inward = op_.code == Opcode::CopyAsync || op_.code == Opcode::MemcpyAsyncTx;
        start(copy.source, "the source", inward ? std::optional(Space::Global) : std::nullopt);
        start(copy.destination, "the destination", inward ? std::optional(Space::Shared) : std::nullopt);
        require_writable(memory(copy.destination.memory));
        expect_index(copy.count, "the count");
        if (op_.code != Opcode::CopyAsync) return;
        expect_index(copy.available, "the source's length");
        require(copy.count.is_constant, "the count must be a constant");
        const u64 count = copy.count.bits();
        const u64 bytes = count <= 16 ? count * op_.type.bytes() : 0;
        require(bytes == 4 || bytes == 8 || bytes == 16,
                fmt::format("it copies 4, 8 or 16 bytes, not {} of {}", count, to_string(op_.type)));
    }

    void tma() const {
        const std::size_t fixed = info(op_.code).arity;
        const std::size_t given = op_.operands.size() - std::min(fixed, op_.operands.size());
        if (op_.code == Opcode::TmaLoadIm2col)
            require(
                given == 4 || given == 6 || given == 8,
                fmt::format("it takes 3, 4 or 5 coordinates and two fewer offsets, not {} numbers", given));
        else
            require(given >= 1 && given <= most_map_axes,
                    fmt::format("it takes 1 to {} coordinates, not {}", most_map_axes, given));
        const TmaCopy copy = tma_copy_of(op_);
        const Memory& map = memory(copy.map);
        require(map.holds == Holds::TensorMap, fmt::format("`{}` is not a tensor map", map.name));
        const bool stores = op_.code == Opcode::TmaStore;
        if (stores) require_writable(map);
        start(copy.tile, stores ? "the source" : "the destination", Space::Shared);
        require(size_of(op_.type.scalar) == size_of(map.element.scalar),
                fmt::format("`{}` holds {}, but `{}` holds {}", map.name, to_string(map.element),
                            memory(copy.tile.memory).name, to_string(op_.type.scalar)));
        for (const Value coordinate : copy.coordinates)
            expect(coordinate, Scalar::I32, "each coordinate");
        for (const Value offset : copy.offsets)
            expect(offset, Scalar::U16, "each offset");
    }
};

} // namespace

BulkCopy bulk_copy_of(const Op& op) {
    const std::size_t first = takes_barrier(op.code) ? 1 : 0;
    return {{memory_at(op, first), op.operands[first + 1]},
            {memory_at(op, first + 2), op.operands[first + 3]},
            op.operands[first + 4],
            op.operands.back()};
}

TmaCopy tma_copy_of(const Op& op) {
    const std::size_t first = takes_barrier(op.code) ? 1 : 0;
    const auto numbers = std::span(op.operands).subspan(first + 3);
    const std::size_t rank = op.code == Opcode::TmaLoadIm2col ? numbers.size() / 2 + 1 : numbers.size();
    return {memory_at(op, first),
            {memory_at(op, first + 1), op.operands[first + 2]},
            numbers.first(rank),
            numbers.subspan(rank)};
}

u32 add_barriers(Builder& builder, std::string name, Space space, u64 length) {
    return builder.add_memory({.name = std::move(name),
                               .space = space,
                               .element = Scalar::U64,
                               .length = length,
                               .holds = Holds::Barriers});
}

Types async_result_types(const Kernel& kernel, const Op& op) {
    return AsyncTyping(kernel, op).results();
}

} // namespace cuberef::ir
