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

    /// Whether `span` elements from the window's start on are all in range.
    llvm::Value* holds(const Window& window, u32 span) const;

    /// Right whenever any of the `span` elements from `index` on is in range.
    llvm::Value* address(Biased index, u32 span = 1, u32 lane = 0) const;
    /// A vector of pointers, right for the units that are in range.
    llvm::Value* addresses(u32 lane) const;

    /// Each unit's address as a scalar, and `idle` for those outside `mask`.
    LlvmValues pointers(llvm::Value* mask, llvm::Value* idle) const;
    /// How many elements there are, or 0 if that is known only at run time.
    u64 known_length() const;

    /// The window, if the index's shape shows that there is a small one. Its `order`, if any, is its own
    /// inverse.
    std::optional<Window> known_window() const;
    /// For an index that is not affine: a window from the first unit's element on, and whether it turns out
    /// to hold the elements of all `active` units. Without `any_order` they must follow each other.
    std::pair<Window, llvm::Value*> guess_window(llvm::Value* active, bool any_order) const;

    /// From a mask of elements to one of their scalars.
    llvm::Value* spread(llvm::Value* mask) const;
    /// Emits `access` with a mask for each scalar of a window, given one for each of its elements.
    LlvmValues with_window_mask(llvm::Value* mask, llvm::function_ref<LlvmValues(llvm::Value*)> access) const;
    /// Calls `act` with a unit's number and its operands as scalars, for each active unit that is in range,
    /// in ascending order. With `unrolled`, there is also a copy without a loop for when that is all of them.
    void for_each_unit(bool unrolled,
                       llvm::function_ref<void(llvm::Value*, llvm::ArrayRef<llvm::Value*>)> act) const;
    /// Where a mask is given, its other lanes are not touched, and read as zero.
    llvm::Value* load(llvm::Type* type, llvm::Value* address, llvm::Value* mask = nullptr) const;
    void store(llvm::Value* value, llvm::Value* address, llvm::Value* mask = nullptr) const;
    /// A vector for each lane as it is held, from as many or from fewer of 32-bit words that pack them.
    LlvmValues unpacked(const LlvmValues& columns) const;
    /// If the index has no narrow window but has one in each of a few groups of units, as in the rows of a
    /// narrow cube: a gang with a part for each group, which knows the index alone.
    std::optional<Gang> in_groups(llvm::Value* active) const;
    /// Marks a load or store with its memory.
    llvm::Instruction* tagged(llvm::Instruction* instruction) const;

private:
    bool has_short_offsets() const;
    std::optional<Window> swapped_window() const;
    std::pair<llvm::Value*, Biased> split_index() const;

    const Array& array_;
    /// The lanes in one step of the index.
    u32 step_;
};

/// Asks the caches for what a later cube will want in place of this window, which lies at `address`.
void prefetch_later(const Access& at, const Window& window, llvm::Value* address);

/// One access for each unit, whose element must be in range if it is active. The first gives a vector for
/// each lane.
LlvmValues load_rows(Gang& gang, const ir::Op& op, u32 part, llvm::Value* active);
void store_rows(Gang& gang, const ir::Op& op, u32 part, const LlvmValues& lanes);

/// These emit the access for the whole gang if it goes down columns, and say whether it does.
bool load_columns(Gang& gang, const ir::Op& op);
bool store_columns(Gang& gang, const ir::Op& op);

} // namespace cuberef::jit
