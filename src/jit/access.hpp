#pragma once

#include "jit/gang.hpp"

namespace cuberef::jit {

/// Where each unit's element lies among `span` neighbouring ones.
struct Window {
    /// The index of the lowest.
    Biased start;
    u32 span;
    /// For each unit, its element's place in the window.
    llvm::SmallVector<int, 16> places;
    /// If set, a unit's place is its own number xor this i32, and `places` are those of the unswapped units.
    llvm::Value* swap = nullptr;

    /// Whether unit l has element l.
    bool is_plain() const;
};

/// The addresses of one access by one part of a gang.
class Access {
public:
    Access(Gang& gang, const ir::Op& op, u32 part);

    Gang& gang;
    Code& code;
    const ir::Op& op;
    const u32 part;
    /// One lane as memory holds it.
    llvm::Type* const lane_type;
    const u32 lanes;
    const llvm::Align alignment;

    ir::Value index() const { return op.operands[0]; }
    bool is_uniform() const { return gang.shape(index()).is_uniform_over(gang.width); }
    /// Whether a scalar index, or each of a vector, is below the length.
    llvm::Value* in_range(llvm::Value* index) const;
    /// Those of `active` whose index is in range.
    llvm::Value* guarded(llvm::Value* active) const;

    /// Right whenever any of the `span` elements from `index` on is in range.
    llvm::Value* address(Biased index, u32 span = 1, u32 lane = 0) const;
    /// A vector of pointers, right for the units that are in range.
    llvm::Value* addresses(u32 lane) const;

    /// The window, if the index's shape shows that there is a small one.
    std::optional<Window> known_window() const;
    /// For an index that is not affine: the window if the units turn out to be neighbours in order.
    Window guessed_window() const;
    /// Whether in each `active` unit the index is the first unit's plus `stride` for each unit between.
    llvm::Value* has_stride(llvm::Value* active, u64 stride) const;

    /// Marks a load or store with its memory.
    llvm::Instruction* tagged(llvm::Instruction* instruction) const;

private:
    bool has_short_offsets() const;
    std::optional<Window> swapped_window() const;
    Biased varying_term() const;

    const Array& array_;
};

/// Each unit's mask bit once for each lane of its line, for the elements of a window.
llvm::Value* for_each_lane(Code& code, llvm::Value* mask, u32 lanes);

} // namespace cuberef::jit
