#include "jit/code.hpp"

#include <cuberef/error.hpp>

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

std::optional<u32> Code::only_lane(llvm::Value* mask) {
    const auto* known = llvm::dyn_cast<llvm::ConstantVector>(mask);
    const auto is_set = [](const llvm::Use& lane) { return is_full(lane.get()); };
    if (known == nullptr || llvm::count_if(known->operands(), is_set) != 1) return std::nullopt;
    return llvm::find_if(known->operands(), is_set)->getOperandNo();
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

llvm::Value* Code::look_up(llvm::ArrayRef<llvm::Value*> table, llvm::Value* sources) {
    if (table.size() == 1) return permute(table[0], sources);
    llvm::Type* words = sources->getType();
    if (table.size() == 2 && lanes_of(sources) == 16)
        return CreateBitCast(
            CreateIntrinsic(words, llvm::Intrinsic::x86_avx512_vpermi2var_d_512,
                            {CreateBitCast(table[0], words), sources, CreateBitCast(table[1], words)}),
            table[0]->getType());
    const std::size_t half = std::bit_ceil(table.size()) / 2;
    llvm::Value* lower = look_up(table.take_front(half), sources);
    llvm::Value* upper = look_up(table.drop_front(half), sources);
    return CreateSelect(CreateIsNull(CreateAnd(sources, half * lanes_of(sources))), lower, upper);
}

llvm::Value* Code::slice(llvm::Value* vector, u32 first, u32 lanes) {
    if (lanes == lanes_of(vector)) return vector;
    return CreateShuffleVector(vector, llvm::createSequentialMask(first, lanes, 0));
}

LlvmValues Code::recut(llvm::ArrayRef<llvm::Value*> vectors, u32 lanes) {
    const u32 each = lanes_of(vectors[0]);
    if (std::max(each, lanes) % std::min(each, lanes) != 0)
        throw InternalError("internal error: the JIT cannot cut these vectors evenly");
    LlvmValues result;
    for (u32 first = 0; first < each * vectors.size(); first += lanes)
        result.push_back(lanes <= each ? slice(vectors[first / each], first % each, lanes)
                                       : concatenate(vectors.slice(first / each, lanes / each)));
    return result;
}

// For a power of two, each round parts the even elements from the odd ones.
LlvmValues Code::deinterleave(LlvmValues vectors, u32 count) {
    const u32 lanes = lanes_of(vectors[0]) * vectors.size() / count;
    if (!std::has_single_bit(count)) {
        llvm::Value* records = concatenate(vectors);
        vectors.resize(count);
        for (u32 field = 0; field < count; ++field)
            vectors[field] = CreateShuffleVector(records, llvm::createStrideMask(field, count, lanes));
        return vectors;
    }
    vectors = recut(vectors, lanes);
    for (u32 round = 1; round < count; round *= 2) {
        LlvmValues parted;
        for (const u32 odd : {0, 1})
            for (u32 i = 0; i < count; i += 2)
                parted.push_back(
                    CreateShuffleVector(vectors[i], vectors[i + 1], llvm::createStrideMask(odd, 2, lanes)));
        vectors = std::move(parted);
    }
    return vectors;
}

LlvmValues Code::interleave(LlvmValues fields) {
    const u32 count = fields.size();
    const u32 lanes = lanes_of(fields[0]);
    if (!std::has_single_bit(count))
        return recut({CreateShuffleVector(concatenate(fields), llvm::createInterleaveMask(lanes, count))},
                     lanes);
    const llvm::SmallVector<int, 16> zipped = llvm::createInterleaveMask(lanes, 2);
    for (u32 round = 1; round < count; round *= 2) {
        LlvmValues joined;
        for (u32 i = 0; i < count; ++i)
            joined.push_back(CreateShuffleVector(fields[i / 2], fields[(count + i) / 2],
                                                 llvm::ArrayRef(zipped).slice(i % 2 * lanes, lanes)));
        fields = std::move(joined);
    }
    return fields;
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
