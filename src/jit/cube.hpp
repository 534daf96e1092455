#pragma once

#include "jit/code.hpp"
#include "jit/schedule.hpp"

#include <set>

namespace cuberef::jit {

/// One memory of the kernel, as compiled code sees it.
struct Array {
    llvm::Value* data;
    llvm::Value* bytes;
    /// Tells LLVM which accesses cannot overlap.
    llvm::MDNode* alias_tag;
    /// Where `data` is a tally: the buffer itself.
    llvm::Value* buffer = nullptr;
};

/// What all the code of one kernel shares: the launch, the current cube, and the values that live at cube
/// level. Constructing it emits the function's prologue.
class Cube {
public:
    Cube(Code& builder, const Schedule& plan);

    Code& code;
    const Schedule& schedule;
    /// Around the code that is being emitted. A loop around another polls in each iteration.
    std::vector<ir::Location> open_loops;
    /// Cache lines, each as a memory, an index and a distance from that.
    std::set<std::tuple<u32, llvm::Value*, u64>> prefetched;

    const ir::Kernel& kernel() const { return schedule.lowered.kernel; }
    const passes::Specialisation& specialisation() const { return schedule.lowered.specialisation; }

    /// Emits the loop over this call's cubes.
    void for_each_cube(llvm::function_ref<void()> body);
    void leave(u32 outcome);
    /// An axis of CUBE_POS or CUBE_COUNT.
    llvm::Value* builtin(ir::Builtin builtin) const;
    const Array& array(u32 memory) const { return arrays_[memory]; }
    /// Whether stores to the memory should bypass the caches, which the launch's buffers would only flush.
    bool streams(u32 memory) const { return specialisation().exceeds_caches && write_only_[memory]; }
    /// Zeros, for a stray scalar load to read instead.
    llvm::Value* zeros() const { return zeros_; }
    llvm::Value* slot_address(Slot slot);
    llvm::MDNode* slot_tag(Slot slot);
    /// Returns from the function if the launch has been told to stop.
    void poll(ir::Location loop);
    /// LLVM takes quadratic time in the length of a block, so this ends one that has grown long, with a poll.
    void note_emitted(std::size_t vectors);

    /// The variable that holds a value whose home is the cube.
    llvm::AllocaInst* variable(ir::Value value);
    llvm::Value* read(ir::Value value);

private:
    llvm::MDNode* new_alias_tag(const std::string& name);
    llvm::Value* frame_field(std::size_t offset);
    Array bind(u32 number);
    /// Those whose entry in `kinds` is `kind`.
    void clear_shared_arrays(const std::vector<bool>& kinds, bool kind);

    std::vector<Array> arrays_;
    std::vector<bool> write_only_;
    std::array<llvm::Value*, 3> position_{};
    std::array<llvm::Value*, 3> count_{};
    llvm::Value* zeros_;
    std::size_t emitted_since_poll_ = 0;
    std::unordered_map<u32, llvm::AllocaInst*> variables_;
};

} // namespace cuberef::jit
