#include "jit/access.hpp"

namespace cuberef::jit {
namespace {

/// Where several units store to one element, the highest wins.
class Storer {
public:
    Storer(Gang& gang, const ir::Op& op, u32 part)
        : at_(gang, op, part), gang_(gang), code_(gang.code), active_(gang.mask[part]) {}

    void store() {
        if (at_.is_uniform()) return to_one_element();
        if (at_.op.index_bytes != 0) return store_rows(gang_, at_.op, at_.part, lane_vectors(false));
        if (std::optional<Gang> groups = at_.in_groups(active_)) return to_groups(*groups);
        if (const std::optional<Window> window = at_.known_window()) {
            if (const auto owners = owners_in(*window)) return to_window(*window, *owners, lane_vectors());
        }
        if (gang_.is_scalar(at_.index())) return scatter();
        const auto [guess, fits] = at_.guess_window(active_, false);
        code_.either(fits, [&] { to_window(guess, guess.places, lane_vectors()); }, [&] { scatter(); }, true);
    }

private:
    using Owners = llvm::SmallVector<int, 16>;

    llvm::Value* narrowed(llvm::Value* value) {
        return code_.CreateTruncOrBitCast(value, Code::shaped_like(value, at_.lane_type));
    }
    llvm::Value* lane_vector(u32 lane) { return narrowed(gang_.vector(at_.op.operands[1 + lane], at_.part)); }

    LlvmValues lane_vectors(bool as_stored = true) {
        LlvmValues lanes;
        for (u32 lane = 0; lane < at_.lanes; ++lane)
            lanes.push_back(as_stored ? lane_vector(lane)
                                      : gang_.vector(at_.op.operands[1 + lane], at_.part));
        return lanes;
    }

    void to_groups(Gang& groups) {
        for (u32 group = 0; group < groups.parts; ++group) {
            LlvmValues lanes = lane_vectors();
            for (llvm::Value*& lane : lanes)
                lane = code_.slice(lane, group * groups.width, groups.width);
            Storer storer(groups, at_.op, group);
            if (const std::optional<Window> window = storer.at_.known_window())
                storer.to_window(*window, window->places, lanes);
        }
    }

    /// For each element of the window its unit, or -1. Nothing if two units share an element.
    static std::optional<Owners> owners_in(const Window& window) {
        Owners owners(std::bit_ceil(window.span), -1);
        for (std::size_t unit = 0; unit < window.places.size(); ++unit) {
            if (owners[window.places[unit]] >= 0) return std::nullopt;
            owners[window.places[unit]] = static_cast<int>(unit);
        }
        return owners;
    }

    void to_one_element() {
        llvm::Value* wanted = code_.any(active_);
        if (at_.op.guarded) wanted = code_.both(wanted, at_.in_range(gang_.scalar(at_.index(), at_.part)));
        code_.when(wanted, [&] {
            llvm::Value* bits = code_.CreateZExt(code_.bits_of(active_), code_.getInt32Ty());
            llvm::Value* highest = code_.CreateXor(
                code_.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, bits, code_.getFalse()), 31);
            for (u32 lane = 0; lane < at_.lanes; ++lane) {
                const ir::Value value = at_.op.operands[1 + lane];
                llvm::Value* stored = gang_.shape(value).is_uniform_over(gang_.width)
                                          ? narrowed(gang_.scalar(value, at_.part))
                                          : code_.CreateExtractElement(lane_vector(lane), highest);
                at_.tagged(code_.CreateAlignedStore(
                    stored, at_.address(gang_.biased(at_.index(), at_.part), 1, lane), at_.alignment));
            }
        });
    }

    void to_window(const Window& window, const Owners& owners, LlvmValues lanes) {
        const auto in_place = [&](llvm::Value* vector) {
            return window.order != nullptr ? code_.permute(vector, window.order) : vector;
        };
        llvm::transform(lanes, lanes.begin(), in_place);
        llvm::Value* elements =
            code_.shuffle(code_.concatenate(lanes), owners.size() * at_.lanes, [&](u32 i) {
                const int owner = owners[i / at_.lanes];
                return owner < 0 ? -1 : static_cast<int>(i % at_.lanes * gang_.width) + owner;
            });
        llvm::Value* mask = at_.guarded(active_);
        if (!Code::is_full(mask)) mask = in_place(mask);
        mask = code_.shuffle(mask, owners.size(), [&](u32 i) { return owners[i]; });
        llvm::Value* address = at_.address(window.start, window.span);
        prefetch_later(at_, window, address);
        if (is_own() && !code_.target().avx512 && !llvm::isa<llvm::Constant>(mask))
            return blend_in(window, owners.size(), elements, address, at_.spread(mask));
        const auto cached = [&] {
            at_.with_window_mask(mask, [&](llvm::Value* wanted) {
                at_.store(elements, address, wanted);
                return LlvmValues{};
            });
        };
        const u32 vector_bytes = 4 * code_.target().lanes;
        if (!gang_.cube.streams(at_.op.target) || owners.size() * at_.op.type.bytes() % vector_bytes != 0)
            return cached();
        const auto streamed = [&] {
            at_.tagged(code_.CreateAlignedStore(elements, address, llvm::Align(vector_bytes)))
                ->setMetadata(
                    llvm::LLVMContext::MD_nontemporal,
                    llvm::MDNode::get(code_.getContext(), llvm::ConstantAsMetadata::get(code_.getInt32(1))));
        };
        llvm::Value* aligned = code_.CreateIsNull(
            code_.CreateAnd(code_.CreatePtrToInt(address, code_.getInt64Ty()), vector_bytes - 1));
        code_.either(code_.both(aligned, code_.all(mask)), streamed, cached, true);
    }

    /// No other thread can reach it.
    bool is_own() const { return gang_.cube.kernel().memories[at_.op.target].space == ir::Space::Shared; }

    /// A masked store is slow before AVX-512, so the other elements are written back as they were.
    void blend_in(const Window& window, u32 span, llvm::Value* elements, llvm::Value* address,
                  llvm::Value* mask) {
        const auto inside = [&] {
            // Volatile, or LLVM makes a masked store of it again.
            llvm::Value* old =
                at_.tagged(code_.CreateAlignedLoad(elements->getType(), address, at_.alignment, true));
            at_.store(code_.CreateSelect(mask, elements, old), address);
        };
        code_.either(at_.holds(window, span), inside, [&] { at_.store(elements, address, mask); }, true);
    }

    void scatter() {
        if (!code_.target().avx512 || size_of(at_.op.type.scalar) < 4) return unit_by_unit();
        llvm::Value* mask = at_.guarded(active_);
        for (u32 lane = 0; lane < at_.lanes; ++lane)
            at_.tagged(
                code_.CreateMaskedScatter(lane_vector(lane), at_.addresses(lane), at_.alignment, mask));
    }

    /// Where the CPU has no scatter, a loop is far less code than LLVM's branch for each unit.
    void unit_by_unit() {
        at_.for_each_unit(false, [&](llvm::Value*, llvm::ArrayRef<llvm::Value*> operands) {
            for (u32 lane = 0; lane < at_.lanes; ++lane)
                at_.tagged(code_.CreateAlignedStore(narrowed(operands[1 + lane]),
                                                    at_.address({operands[0]}, 1, lane), at_.alignment));
        });
    }

    Access at_;
    Gang& gang_;
    Code& code_;
    llvm::Value* active_;
};

} // namespace

void emit_store(Gang& gang, const ir::Op& op) {
    if (store_columns(gang, op)) return;
    for (u32 part = 0; part < gang.parts; ++part)
        Storer(gang, op, part).store();
}

} // namespace cuberef::jit
