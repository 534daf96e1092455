#pragma once

#include "ir/kernel.hpp"
#include "jit/target.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Analysis/TargetFolder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace cuberef::jit {

using LlvmValues = llvm::SmallVector<llvm::Value*, 4>;
using Act = llvm::function_ref<void()>;
using Emit = llvm::function_ref<LlvmValues()>;

/// LLVM's builder, with the small idioms that all parts of the code generator share.
/// Nothing built on it may be poison, even in an inactive lane: masks are computed from such lanes.
class Code : public llvm::IRBuilder<llvm::TargetFolder> {
public:
    Code(llvm::Function& function, const Target& target);

    const Target& target() const { return target_; }
    llvm::Function& function() const { return function_; }

    llvm::Type* type_of(Scalar scalar);
    llvm::Constant* constant(ir::Value value);
    static llvm::FixedVectorType* vector_of(llvm::Type* element, u32 lanes) {
        return llvm::FixedVectorType::get(element, lanes);
    }
    /// `element` with as many lanes as `model` has, if it has any.
    static llvm::Type* shaped_like(llvm::Value* model, llvm::Type* element) {
        return model->getType()->getWithNewType(element);
    }
    static u32 lanes_of(llvm::Value* vector);
    /// An integer constant of `model`'s type, wrapped to its width.
    static llvm::Constant* like(llvm::Value* model, u64 bits);
    static llvm::Constant* zero_like(llvm::Value* model) {
        return llvm::Constant::getNullValue(model->getType());
    }
    static llvm::Constant* lane_constants(llvm::Type* element, u32 lanes,
                                          llvm::function_ref<u64(u32)> of_lane);
    static llvm::Constant* lane_numbers(llvm::Type* element, u32 lanes) {
        return lane_constants(element, lanes, [](u32 lane) { return lane; });
    }
    /// Whether a mask is known now to be all true.
    static bool is_full(llvm::Value* mask);

    /// The one true lane of a mask, if that is known now.
    static std::optional<u32> only_lane(llvm::Value* mask);

    /// These two leave a full mask out, so that what is known of masks stays known.
    llvm::Value* both(llvm::Value* a, llvm::Value* b);
    llvm::Value* where(llvm::Value* mask, llvm::Value* value, llvm::Value* otherwise);
    llvm::Value* bits_of(llvm::Value* mask);
    llvm::Value* any(llvm::Value* mask);
    llvm::Value* all(llvm::Value* mask);
    /// Lane l comes from lane `source(l)`, or is zero where that is negative.
    llvm::Value* shuffle(llvm::Value* vector, u32 lanes, llvm::function_ref<int(u32)> source);
    /// The same with i32 lane numbers that are known only at run time, and are taken modulo the width.
    llvm::Value* permute(llvm::Value* vector, llvm::Value* sources);
    bool permutes_quickly(llvm::Type* element, u32 lanes) const;
    /// Each lane's entry of a table of 32-bit vectors, if `permutes_quickly`. Other lane numbers give
    /// anything.
    llvm::Value* look_up(llvm::ArrayRef<llvm::Value*> table, llvm::Value* sources);
    llvm::Value* concatenate(llvm::ArrayRef<llvm::Value*> vectors);
    llvm::Value* slice(llvm::Value* vector, u32 first, u32 lanes);
    /// The same elements in the same order, in vectors of `lanes`, a multiple or a divisor of theirs.
    LlvmValues recut(llvm::ArrayRef<llvm::Value*> vectors, u32 lanes);
    /// From vectors that hold records of `count` fields end to end to a vector for each field, and back.
    LlvmValues deinterleave(LlvmValues vectors, u32 count);
    LlvmValues interleave(LlvmValues fields);

    /// Stack memory, reserved once for the function.
    llvm::AllocaInst* stack(llvm::Type* type);
    /// The same for use within one op, so that a long kernel does not need a deep stack.
    llvm::AllocaInst* temporary(llvm::Type* type, std::size_t number);
    llvm::BasicBlock* block(const llvm::Twine& name);
    /// An if/else whose sides give values. A constant condition emits only one side.
    LlvmValues choose(llvm::Value* condition, Emit then, Emit otherwise, bool likely = false);
    void either(llvm::Value* condition, Act then, Act otherwise, bool likely = false);
    void when(llvm::Value* condition, Act then) {
        either(condition, then, [] {});
    }
    /// Runs `body` with the number of each set bit, from the lowest.
    void for_each_set_bit(llvm::Value* bits, llvm::function_ref<void(llvm::Value*)> body);
    /// Runs `body` for `first`, `first + step`, ... below `last`, at least once.
    void count(llvm::Value* first, llvm::Value* last, u64 step, llvm::function_ref<void(llvm::Value*)> body);

private:
    llvm::Function& function_;
    const Target& target_;
    llvm::DenseMap<std::pair<llvm::Type*, std::size_t>, llvm::AllocaInst*> temporaries_;
};

} // namespace cuberef::jit
