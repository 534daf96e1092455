#include "jit/wide_masks.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace cuberef::jit {
namespace {

class Widener {
public:
    Widener(llvm::LLVMContext& context, unsigned lanes)
        : builder_(context), narrow_(llvm::FixedVectorType::get(builder_.getInt1Ty(), lanes)),
          wide_(llvm::FixedVectorType::get(builder_.getInt32Ty(), lanes)) {}

    void run(llvm::Function& function) {
        std::vector<llvm::Use*> uses;
        std::vector<llvm::Instruction*> replaced;
        for (llvm::Instruction& made : llvm::instructions(function)) {
            if (made.getType() != narrow_) continue;
            if (combines_masks(made)) replaced.push_back(&made);
            for (llvm::Use& use : made.uses()) {
                const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
                if (!combines_masks(*user) && (combines_masks(made) || user->getParent() != made.getParent()))
                    uses.push_back(&use);
            }
        }
        for (llvm::Use* use : uses) {
            llvm::Value* words = widened(use->get());
            builder_.SetInsertPoint(llvm::cast<llvm::Instruction>(use->getUser()));
            use->set(builder_.CreateIsNeg(words));
        }
        while (!unfinished_.empty()) {
            const auto [fresh, old] = unfinished_.pop_back_val();
            for (unsigned i = 0; i < old->getNumOperands(); ++i)
                fresh->setOperand(i, widened(old->getOperand(i)));
        }
        // Only they themselves use the old combinations now.
        for (llvm::Instruction* old : replaced) {
            old->replaceAllUsesWith(llvm::PoisonValue::get(narrow_));
            old->eraseFromParent();
        }
    }

private:
    bool combines_masks(const llvm::Instruction& instruction) const {
        return instruction.getType() == narrow_ &&
               (llvm::isa<llvm::PHINode>(instruction) || instruction.isBitwiseLogicOp());
    }

    /// A combination's operands are left for later, since a chain of them can be as long as the kernel.
    llvm::Value* widened(llvm::Value* mask) {
        auto* made = llvm::dyn_cast<llvm::Instruction>(mask);
        if (made == nullptr) return builder_.CreateSExt(mask, wide_);
        llvm::Value*& words = words_[made];
        if (words != nullptr) return words;
        if (!combines_masks(*made)) {
            builder_.SetInsertPoint(made->getNextNode());
            return words = builder_.CreateSExt(made, wide_);
        }
        llvm::Instruction* fresh = made->clone();
        fresh->mutateType(wide_);
        builder_.SetInsertPoint(made);
        unfinished_.emplace_back(builder_.Insert(fresh), made);
        return words = fresh;
    }

    llvm::IRBuilder<> builder_;
    llvm::Type* narrow_;
    llvm::Type* wide_;
    llvm::DenseMap<llvm::Instruction*, llvm::Value*> words_;
    llvm::SmallVector<std::pair<llvm::Instruction*, llvm::Instruction*>> unfinished_;
};

} // namespace

void widen_masks(llvm::Function& function, unsigned lanes) {
    Widener(function.getContext(), lanes).run(function);
}

} // namespace cuberef::jit
