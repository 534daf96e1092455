#include "passes/unroll_vectors.hpp"

#include "passes/rewriter.hpp"

#include <algorithm>

namespace cuberef::passes {
namespace {

class VectorUnroller final : public Rewriter {
public:
    VectorUnroller(Kernel& kernel, u32 widest) : Rewriter(kernel), widest_(widest) {}

private:
    Type piece_of(Type line) const {
        unsigned lanes = std::min<unsigned>(line.lanes, widest_);
        while (line.lanes % lanes != 0)
            --lanes;
        return {line.scalar, lanes};
    }

    Types convert(Type type) const override {
        Types pieces(type.lanes / piece_of(type).lanes, piece_of(type));
        return pieces;
    }

    void rewrite(const Op& op) override {
        const auto is_wide = [&](Value value) { return value.type.lanes > widest_; };
        const bool wide =
            std::ranges::any_of(op.operands, is_wide) || std::ranges::any_of(op.results, is_wide);
        if (!wide || info(op.code).signature == Signature::Control) return copy(op);
        if (is_access(op.code)) return access(op);
        switch (op.code) {
        case Opcode::MakeLine: return bind(op.result(), grouped(mapped(op.operands)));
        case Opcode::Extract: return bind(op.result(), extract(op));
        case Opcode::Insert: return bind(op.result(), insert(op));
        default: return mixes_lanes(op) ? joined(op) : lane_wise(op);
        }
    }

    static bool mixes_lanes(const Op& op) {
        const auto differs = [&](Value value) { return value.type.lanes != op.result().type.lanes; };
        const Signature signature = info(op.code).signature;
        return op.code == Opcode::Normalize || signature == Signature::Across ||
               signature == Signature::Ballot || (signature == Signature::Convert && differs(op.operands[0]));
    }

    Values piece_operands(const Op& op, std::size_t piece) const {
        Values operands;
        for (const Value value : op.operands)
            operands.push_back(parts(value)[value.type.is_line() ? piece : 0]);
        return operands;
    }

    void lane_wise(const Op& op) {
        Op narrow = header_of(op);
        narrow.type = piece_of(op.type);
        Values pieces;
        for (std::size_t k = 0; k < convert(op.result().type).size(); ++k)
            pieces.push_back(emit_like(narrow, piece_operands(op, k))[0]);
        bind(op.result(), pieces);
    }

    void access(const Op& op) {
        Op narrow = header_of(op);
        narrow.type = piece_of(op.type);
        const u32 factor = op.type.lanes / narrow.type.lanes;
        narrow.unroll_factor = static_cast<u8>(factor);
        Term index = operand(op, 0);
        if (kernel().address == Scalar::U64) index = index.cast(Scalar::U64);
        // A stray index is first limited, so that scaling cannot wrap it.
        const Term first = min(index, value_mask(index.scalar()) / factor - 1) * factor;
        Values pieces;
        for (u32 k = 0; k < factor; ++k) {
            Values operands = piece_operands(op, k);
            operands[0] = first + k;
            for (const Value result : emit_like(narrow, operands))
                pieces.push_back(result);
        }
        bind(op.results, pieces);
    }

    // A lane outside a piece is stray there, so it reads nothing and changes nothing.
    Value extract(const Op& op) {
        const Values pieces = parts(op.operands[0]);
        const u32 lanes = pieces[0].type.lanes;
        const Term lane = operand(op, 1);
        if (lane.value().is_constant) {
            const u64 k = std::min<u64>(lane.value().bits() / lanes, pieces.size() - 1);
            return term(pieces[k]).apply(Opcode::Extract, lane.like(lane.value().bits() - k * lanes));
        }
        Term chosen = term(pieces[0]).apply(Opcode::Extract, lane);
        for (u32 k = 1; k < pieces.size(); ++k) {
            const Term within = term(pieces[k]).apply(Opcode::Extract, lane - k * lanes);
            chosen = select(lane >= k * lanes, within, chosen);
        }
        return chosen;
    }

    Values insert(const Op& op) {
        Values pieces = parts(op.operands[0]);
        for (u32 k = 0; k < pieces.size(); ++k)
            pieces[k] = term(pieces[k]).apply(Opcode::Insert, operand(op, 1) - k * pieces[k].type.lanes,
                                              operand(op, 2));
        return pieces;
    }

    Values lanes_of(const Values& lines) {
        Values lanes;
        for (const Value line : lines)
            for (u32 i = 0; i < line.type.lanes; ++i)
                lanes.push_back(builder().apply(Opcode::Extract, {line, constant(Scalar::U32, i)}));
        return lanes;
    }

    Values grouped(const Values& lanes) {
        const Type piece = piece_of({lanes[0].scalar(), static_cast<unsigned>(lanes.size())});
        Values pieces;
        for (auto first = lanes.begin(); first != lanes.end(); first += piece.lanes)
            pieces.push_back(builder().apply(Opcode::MakeLine, {first, first + piece.lanes}));
        return pieces;
    }

    void joined(const Op& op) {
        Values operands;
        for (const Value value : op.operands)
            operands.push_back(builder().apply(Opcode::MakeLine, lanes_of(parts(value))));
        bind(op.result(), grouped(lanes_of(emit_like(op, operands))));
    }

    u32 widest_;
};

} // namespace

void unroll_vectors(Kernel& kernel, u32 widest) {
    if (widest < max_line_lanes && uses_type(kernel, [&](Type type) { return type.lanes > widest; }))
        VectorUnroller(kernel, widest).run();
}

} // namespace cuberef::passes
