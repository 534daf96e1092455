// Each unit moves a row of neighbouring scalars at once: a line, or what `merge_accesses` made.
#include "jit/access.hpp"

namespace cuberef::jit {
namespace {

class Rows {
public:
    Rows(Gang& gang, const ir::Op& op, u32 part, llvm::Value* active)
        : at_(gang, op, part), gang_(gang), code_(gang.code), active_(active),
          packed_(op.type.bytes() % 4 == 0 ? std::max(1U, 4 / size_of(op.type.scalar)) : 1),
          word_(packed_ > 1 ? code_.getInt32Ty() : at_.lane_type), words_(at_.lanes / packed_),
          piece_(std::has_single_bit(words_) ? std::min(words_, gang.width) : words_) {}

    LlvmValues load() {
        return at_.unpacked(code_.deinterleave(is_dense() ? load_dense() : load_each(), words_));
    }

    void store(const LlvmValues& lanes) {
        LlvmValues columns;
        const u32 bits = bit_width(at_.op.type.scalar);
        for (u32 lane = 0; lane < at_.lanes; ++lane) {
            llvm::Value* value = lanes[lane];
            if (packed_ > 1)
                value = code_.CreateShl(code_.CreateAnd(value, (1U << bits) - 1), lane % packed_ * bits);
            if (lane % packed_ == 0)
                columns.push_back(code_.CreateTruncOrBitCast(value, Code::shaped_like(value, word_)));
            else
                columns.back() = code_.CreateOr(columns.back(), value);
        }
        const LlvmValues vectors = code_.interleave(columns);
        is_dense() ? store_dense(vectors) : store_each(vectors);
    }

private:
    /// Whether the rows lie end to end.
    bool is_dense() const {
        return at_.op.index_bytes != 0 &&
               gang_.shape(at_.index()).stride_over(gang_.width) == at_.op.type.bytes() / at_.op.index_bytes;
    }

    llvm::Value* dense_address(u32 vector) {
        const u32 span = gang_.width * at_.op.type.bytes() / at_.op.index_bytes;
        return code_.CreateConstGEP1_32(word_, at_.address(gang_.biased(at_.index(), at_.part), span),
                                        vector * gang_.width);
    }

    /// Emits `access` with a mask for each vector of the rows.
    LlvmValues with_masks(llvm::function_ref<LlvmValues(const LlvmValues&)> access) {
        const auto spreading = [&](llvm::Value* units) {
            LlvmValues masks;
            for (u32 vector = 0; vector < words_; ++vector)
                masks.push_back(code_.shuffle(units, gang_.width, [&](u32 i) {
                    return static_cast<int>((vector * gang_.width + i) / words_);
                }));
            return access(masks);
        };
        return code_.choose(
            code_.all(active_),
            [&] { return spreading(llvm::Constant::getAllOnesValue(active_->getType())); },
            [&] { return spreading(active_); }, true);
    }

    LlvmValues load_dense() {
        return with_masks([&](const LlvmValues& masks) {
            LlvmValues vectors;
            for (u32 i = 0; i < words_; ++i)
                vectors.push_back(at_.load(Code::vector_of(word_, gang_.width), dense_address(i), masks[i]));
            return vectors;
        });
    }

    void store_dense(const LlvmValues& vectors) {
        with_masks([&](const LlvmValues& masks) {
            for (u32 i = 0; i < words_; ++i)
                at_.store(vectors[i], dense_address(i), masks[i]);
            return LlvmValues{};
        });
    }

    /// Where each unit's row starts. Idle units get `idle`.
    LlvmValues starts(llvm::Value* idle) {
        const auto listed = [&] { return at_.pointers(active_, idle); };
        if (!gang_.is_scalar(at_.index())) return listed();
        const auto regular = [&] {
            LlvmValues addresses;
            const Biased first = gang_.biased(at_.index(), at_.part);
            for (u32 unit = 0; unit < gang_.width; ++unit)
                addresses.push_back(
                    at_.address({first.value, static_cast<i64>(static_cast<u64>(first.bias) +
                                                               gang_.shape(at_.index()).offset(unit))}));
            return addresses;
        };
        return Code::is_full(active_) ? regular() : listed();
    }

    /// The address of the piece that begins with word `first` of all the rows.
    llvm::Value* piece_address(const LlvmValues& rows, u32 first) {
        return code_.CreateConstGEP1_32(word_, rows[first / words_], first % words_);
    }

    LlvmValues load_each() {
        const LlvmValues rows = starts(gang_.cube.zeros());
        LlvmValues pieces;
        for (u32 first = 0; first < words_ * gang_.width; first += piece_)
            pieces.push_back(at_.load(Code::vector_of(word_, piece_), piece_address(rows, first)));
        return pieces;
    }

    void store_each(const LlvmValues& vectors) {
        const LlvmValues rows = starts(code_.temporary(Code::vector_of(word_, words_), 0));
        const LlvmValues pieces = code_.recut(vectors, piece_);
        for (u32 i = 0; i < pieces.size(); ++i)
            at_.store(pieces[i], piece_address(rows, i * piece_));
    }

    Access at_;
    Gang& gang_;
    Code& code_;
    llvm::Value* active_;
    /// Narrow lanes are moved as 32-bit words, this many to each.
    u32 packed_;
    llvm::Type* word_;
    u32 words_;
    /// The words that one instruction moves.
    u32 piece_;
};

} // namespace

LlvmValues load_rows(Gang& gang, const ir::Op& op, u32 part, llvm::Value* active) {
    return Rows(gang, op, part, active).load();
}

void store_rows(Gang& gang, const ir::Op& op, u32 part, const LlvmValues& lanes) {
    Rows(gang, op, part, gang.mask[part]).store(lanes);
}

} // namespace cuberef::jit
