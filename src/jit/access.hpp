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
    /// If set, a vector of i32 that gives the places at run time, and `places` are 0, 1, 2, ...
    llvm::Value* order = nullptr;
    /// Whether its first and last elements each belong to a unit.
    bool is_tight = true;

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

    /// The window, if the index's shape shows that there is a small one. Its `order`, if any, is its own
    /// inverse.
    std::optional<Window> known_window() const;
    /// For an index that is not affine: a window from the first unit's element on, and whether it turns out
    /// to hold the elements of all `active` units. Without `any_order` they must follow each other.
    std::pair<Window, llvm::Value*> guess_window(llvm::Value* active, bool any_order) const;

    /// Emits `access` with a mask for each scalar of a window, given one for each of its elements.
    LlvmValues with_window_mask(llvm::Value* mask, llvm::function_ref<LlvmValues(llvm::Value*)> access) const;
    /// Calls `act` with a unit's number and its operands as scalars, for each active unit that is in range,
    /// in ascending order. With `unrolled`, there is also a copy without a loop for when that is all of them.
    void for_each_unit(bool unrolled,
                       llvm::function_ref<void(llvm::Value*, llvm::ArrayRef<llvm::Value*>)> act) const;
    /// Marks a load or store with its memory.
    llvm::Instruction* tagged(llvm::Instruction* instruction) const;

private:
    bool has_short_offsets() const;
    std::optional<Window> swapped_window() const;
    std::pair<llvm::Value*, Biased> split_index() const;

    const Array& array_;
};

} // namespace cuberef::jit
