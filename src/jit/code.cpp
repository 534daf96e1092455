#include "jit/code.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>

namespace cuberef::jit {

Code::Code(llvm::Function& function, const Target& target)
    : IRBuilder(function.getContext(), llvm::TargetFolder(function.getParent()->getDataLayout())),
      function_(function), target_(target) {
    SetInsertPoint(block("entry"));
}

llvm::Type* Code::type_of(Scalar scalar) {
    if (scalar == Scalar::F32) return getFloatTy();
    if (scalar == Scalar::F64) return getDoubleTy();
    return getIntNTy(bit_width(scalar));
}

llvm::Constant* Code::constant(ir::Value value) {
    return llvm::ConstantExpr::getBitCast(getIntN(bit_width(value.scalar()), value.bits()),
                                          type_of(value.scalar()));
}

u32 Code::lanes_of(llvm::Value* vector) {
    return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

llvm::Constant* Code::like(llvm::Value* model, u64 bits) {
    return llvm::ConstantInt::get(model->getType(),
                                  llvm::APInt(64, bits).sextOrTrunc(model->getType()->getScalarSizeInBits()));
}

llvm::Constant* Code::lane_constants(llvm::Type* element, u32 lanes, llvm::function_ref<u64(u32)> of_lane) {
    llvm::SmallVector<llvm::Constant*, 16> values;
    for (u32 lane = 0; lane < lanes; ++lane)
        values.push_back(like(llvm::Constant::getNullValue(element), of_lane(lane)));
    return llvm::ConstantVector::get(values);
}

bool Code::is_full(llvm::Value* mask) {
    const auto* known = llvm::dyn_cast<llvm::Constant>(mask);
    return known != nullptr && known->isAllOnesValue();
}

llvm::Value* Code::both(llvm::Value* a, llvm::Value* b) {
    if (is_full(a) || is_full(b)) return is_full(a) ? b : a;
    return CreateAnd(a, b);
}

llvm::Value* Code::where(llvm::Value* mask, llvm::Value* value, llvm::Value* otherwise) {
    return is_full(mask) ? value : CreateSelect(mask, value, otherwise);
}

llvm::Value* Code::bits_of(llvm::Value* mask) {
    return CreateBitCast(mask, getIntNTy(lanes_of(mask)));
}

llvm::Value* Code::any(llvm::Value* mask) {
    return CreateIsNotNull(bits_of(mask));
}

llvm::Value* Code::all(llvm::Value* mask) {
    llvm::Value* bits = bits_of(mask);
    return CreateICmpEQ(bits, llvm::Constant::getAllOnesValue(bits->getType()));
}

llvm::Value* Code::shuffle(llvm::Value* vector, u32 lanes, llvm::function_ref<int(u32)> source) {
    llvm::SmallVector<int, 64> sources;
    for (u32 lane = 0; lane < lanes; ++lane)
        sources.push_back(source(lane) < 0 ? static_cast<int>(lanes_of(vector)) : source(lane));
    if (llvm::ShuffleVectorInst::isIdentityMask(sources, static_cast<int>(lanes_of(vector))) &&
        sources[0] == 0)
        return vector;
    // By way of words, since LLVM shuffles i1 vectors badly.
    if (vector->getType()->getScalarType()->isIntegerTy(1))
        return CreateIsNeg(shuffle(CreateSExt(vector, shaped_like(vector, getInt32Ty())), lanes, source));
    return CreateShuffleVector(vector, zero_like(vector), sources);
}

llvm::Value* Code::permute(llvm::Value* vector, llvm::Value* sources) {
    const u32 lanes = lanes_of(vector);
    llvm::Type* words = sources->getType();
    if (vector->getType()->getScalarType()->isIntegerTy(1))
        return CreateIsNotNull(permute(CreateSExt(vector, words), sources));
    // LLVM has no portable form of these.
    if (permutes_quickly(vector->getType(), lanes)) {
        const auto intrinsic =
            lanes == 16 ? llvm::Intrinsic::x86_avx512_permvar_si_512 : llvm::Intrinsic::x86_avx2_permd;
        return CreateBitCast(CreateIntrinsic(words, intrinsic, {CreateBitCast(vector, words), sources}),
                             vector->getType());
    }
    sources = CreateAnd(sources, like(sources, lanes - 1));
    llvm::Value* result = zero_like(vector);
    for (u32 lane = 0; lane < lanes; ++lane)
        result = CreateInsertElement(result,
                                     CreateExtractElement(vector, CreateExtractElement(sources, lane)), lane);
    return result;
}

bool Code::permutes_quickly(llvm::Type* element, u32 lanes) const {
    return element->getScalarSizeInBits() == 32 &&
           ((lanes == 16 && target_.avx512) || (lanes == 8 && target_.avx2));
}

llvm::Value* Code::concatenate(llvm::ArrayRef<llvm::Value*> vectors) {
    return vectors.size() == 1 ? vectors.front() : llvm::concatenateVectors(*this, vectors);
}

llvm::AllocaInst* Code::stack(llvm::Type* type) {
    llvm::BasicBlock& entry = function_.getEntryBlock();
    return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

llvm::AllocaInst* Code::temporary(llvm::Type* type, std::size_t number) {
    llvm::AllocaInst*& place = temporaries_[{type, number}];
    if (place == nullptr) place = stack(type);
    return place;
}

llvm::BasicBlock* Code::block(const llvm::Twine& name) {
    return llvm::BasicBlock::Create(getContext(), name, &function_);
}

LlvmValues Code::choose(llvm::Value* condition, Emit then, Emit otherwise, bool likely) {
    if (llvm::isa<llvm::ConstantInt>(condition)) return is_full(condition) ? then() : otherwise();
    llvm::BasicBlock* taken = block("then");
    llvm::BasicBlock* other = block("else");
    llvm::BasicBlock* join = block("join");
    CreateCondBr(condition, taken, other,
                 likely ? llvm::MDBuilder(getContext()).createBranchWeights(100, 1) : nullptr);
    const auto side = [&](llvm::BasicBlock*& place, Emit emit) {
        place->moveAfter(&function_.back());
        SetInsertPoint(place);
        LlvmValues values = emit();
        place = GetInsertBlock();
        CreateBr(join);
        return values;
    };
    LlvmValues values = side(taken, then);
    const LlvmValues others = side(other, otherwise);
    join->moveAfter(&function_.back());
    SetInsertPoint(join);
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (values[i] == others[i]) continue;
        llvm::PHINode* merged = CreatePHI(values[i]->getType(), 2);
        merged->addIncoming(values[i], taken);
        merged->addIncoming(others[i], other);
        values[i] = merged;
    }
    return values;
}

void Code::either(llvm::Value* condition, Act then, Act otherwise, bool likely) {
    const auto giving_nothing = [](Act act) {
        return [act] {
            act();
            return LlvmValues{};
        };
    };
    choose(condition, giving_nothing(then), giving_nothing(otherwise), likely);
}

void Code::for_each_set_bit(llvm::Value* bits, llvm::function_ref<void(llvm::Value*)> body) {
    bits = CreateZExt(bits, getInt64Ty());
    when(CreateIsNotNull(bits), [&] {
        llvm::BasicBlock* before = GetInsertBlock();
        llvm::BasicBlock* head = block("each_bit");
        CreateBr(head);
        SetInsertPoint(head);
        llvm::PHINode* left = CreatePHI(bits->getType(), 2);
        body(CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, getTrue()));
        llvm::Value* rest = CreateAnd(left, CreateSub(left, like(left, 1)));
        left->addIncoming(bits, before);
        left->addIncoming(rest, GetInsertBlock());
        llvm::BasicBlock* after = block("done");
        CreateCondBr(CreateIsNotNull(rest), head, after);
        SetInsertPoint(after);
    });
}

void Code::count(llvm::Value* first, llvm::Value* last, u64 step,
                 llvm::function_ref<void(llvm::Value*)> body) {
    if (llvm::isa<llvm::Constant>(first) && is_full(CreateICmpULE(last, CreateAdd(first, like(first, step)))))
        return body(first);
    llvm::BasicBlock* before = GetInsertBlock();
    llvm::BasicBlock* head = block("each");
    CreateBr(head);
    SetInsertPoint(head);
    llvm::PHINode* index = CreatePHI(first->getType(), 2);
    body(index);
    llvm::Value* next = CreateNUWAdd(index, like(first, step));
    index->addIncoming(first, before);
    index->addIncoming(next, GetInsertBlock());
    llvm::BasicBlock* after = block("done");
    CreateCondBr(CreateICmpULT(next, last), head, after);
    SetInsertPoint(after);
}

} // namespace cuberef::jit
