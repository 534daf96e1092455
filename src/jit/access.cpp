#include "jit/access.hpp"

#include "engine/executable.hpp"
#include "ir/limits.hpp"

namespace cuberef::jit {
namespace {

/// Loading this many elements for each unit, and dropping the rest, still beats a gather.
constexpr u32 widest_stride = 4;

Window plain_window(Biased start, u32 width) {
    Window window{start, width, {}};
    for (u32 unit = 0; unit < width; ++unit)
        window.places.push_back(static_cast<int>(unit));
    return window;
}

} // namespace

bool Window::is_plain() const {
    return span == places.size() && places == plain_window(start, span).places;
}

Access::Access(Gang& owner, const ir::Op& access, u32 which)
    : gang(owner), code(owner.code), op(access), part(which), lane_type(code.type_of(op.type.scalar)),
      lanes(op.type.lanes),
      // A view may be of a wider type than the memory was aligned for.
      alignment(1), array_(owner.cube.array(op.target)) {}

llvm::Value* Access::in_range(llvm::Value* index) const {
    llvm::Value* length = code.CreateTrunc(code.CreateUDiv(array_.bytes, code.getInt64(op.type.bytes())),
                                           index->getType()->getScalarType());
    return code.CreateICmpULT(index, index->getType()->isVectorTy()
                                         ? code.CreateVectorSplat(Code::lanes_of(index), length)
                                         : length);
}

llvm::Value* Access::guarded(llvm::Value* active) const {
    return op.guarded ? code.both(active, in_range(gang.vector(index(), part))) : active;
}

/// Whether every index that is in range, and its byte offset, is below 2^30.
bool Access::has_short_offsets() const {
    static_assert(ir::limits::array_bytes <= u64{1} << 30);
    return gang.cube.kernel().memories[op.target].space != ir::Space::Global ||
           !gang.cube.specialisation().large_buffers;
}

llvm::Value* Access::address(Biased index, u32 span, u32 lane) const {
    constexpr i64 small_bias = i64{1} << 29;
    llvm::Value* wide = index.value;
    if (index.value->getType()->isIntegerTy(32)) {
        index.bias = ir::sign_extend(Scalar::I32, index.bias);
        if (has_short_offsets() && std::abs(index.bias) < small_bias) {
            // The true index is small, so what is left without the bias cannot have wrapped as an i32.
            wide = code.CreateSExt(index.value, code.getInt64Ty());
        } else {
            // If the window wraps past 2^32, only its end is in range: see `engine::index_headroom`.
            wide =
                code.CreateZExt(code.CreateAdd(index.value, Code::like(index.value, index.bias + span - 1)),
                                code.getInt64Ty());
            index.bias = 1 - i64{span};
        }
    }
    llvm::Value* element = code.CreateGEP(llvm::ArrayType::get(lane_type, lanes), array_.data, wide);
    return code.CreateGEP(lane_type, element, code.getInt64(static_cast<u64>(index.bias) * lanes + lane));
}

llvm::Value* Access::addresses(u32 lane) const {
    llvm::Value* scalars = gang.vector(index(), part);
    scalars = code.CreateZExtOrTrunc(
        scalars, Code::shaped_like(scalars, code.getIntNTy(has_short_offsets() ? 32 : 64)));
    if (lanes > 1) scalars = code.CreateMul(scalars, Code::like(scalars, lanes));
    return code.CreateGEP(lane_type, code.CreateGEP(lane_type, array_.data, code.getInt64(lane)), scalars);
}

std::optional<Window> Access::known_window() const {
    if (!gang.is_scalar(index())) return swapped_window();
    const passes::Shape shape = gang.shape(index());
    const i64 reach = widest_stride * gang.width;
    static_assert(widest_stride * ir::limits::units_per_cube <= engine::index_headroom);
    i64 lowest = 0;
    i64 highest = 0;
    for (u32 unit = 0; unit < gang.width; ++unit) {
        lowest = std::min(lowest, shape.offset(unit));
        highest = std::max(highest, shape.offset(unit));
    }
    if (lowest < -reach || highest >= reach + lowest) return std::nullopt;
    Window window{gang.biased(index(), part), static_cast<u32>(highest - lowest + 1), {}};
    window.start.bias = static_cast<i64>(static_cast<u64>(window.start.bias) + lowest);
    for (u32 unit = 0; unit < gang.width; ++unit)
        window.places.push_back(static_cast<int>(shape.offset(unit) - lowest));
    return window;
}

/// `i ^ k`, with i running over an aligned vector and k the same throughout, permutes another such vector.
std::optional<Window> Access::swapped_window() const {
    const ir::Op& made = *gang.cube.schedule.definitions[index().id()];
    if (made.code != ir::Opcode::Xor || index().scalar() != Scalar::U32) return std::nullopt;
    for (const auto& [position, key] :
         {std::pair(made.operands[0], made.operands[1]), std::pair(made.operands[1], made.operands[0])}) {
        const passes::Shape shape = gang.shape(position);
        const u32 low = gang.width - 1;
        bool aligned = shape.known_bits >= std::bit_width(low) && (shape.residue & low) == 0;
        for (unsigned bit = std::bit_width(low); bit < passes::unit_bits; ++bit)
            aligned &= (shape.step[bit] & low) == 0;
        if (!aligned || shape.stride_over(gang.width) != 1 || !gang.shape(key).is_uniform_over(gang.width) ||
            !gang.can_read(position) || !gang.can_read(key))
            continue;
        llvm::Value* swap = gang.scalar(key, part);
        Window window = plain_window(
            {code.CreateXor(gang.scalar(position, part), code.CreateAnd(swap, ~low))}, gang.width);
        window.swap = code.CreateAnd(swap, low);
        return window;
    }
    return std::nullopt;
}

/// The index without the terms that all units share, so that accesses in several rows share one test.
Biased Access::varying_term() const {
    ir::Value term = index();
    for (bool peeled = true; peeled;) {
        peeled = false;
        const ir::Op& made = *gang.cube.schedule.definitions[term.id()];
        const bool renames = made.code == ir::Opcode::Cast && is_integer(made.operands[0].scalar()) &&
                             size_of(made.operands[0].scalar()) == size_of(term.scalar());
        if (made.code != ir::Opcode::Add && !renames) break;
        for (std::size_t i = 0; i < made.operands.size() && !peeled; ++i) {
            peeled = gang.can_read(made.operands[i]) &&
                     (renames || gang.shape(made.operands[1 - i]).is_uniform_over(gang.width));
            if (peeled) term = made.operands[i];
        }
    }
    return gang.biased(term, part);
}

Window Access::guessed_window() const {
    const Biased whole = gang.biased(index(), part);
    return plain_window({code.CreateExtractElement(whole.value, u64{0}), whole.bias}, gang.width);
}

llvm::Value* Access::has_stride(llvm::Value* active, u64 stride) const {
    llvm::Value* term = varying_term().value;
    llvm::Value* expected = code.CreateAdd(code.shuffle(term, gang.width, [](u32) { return 0; }),
                                           Code::lane_constants(term->getType()->getScalarType(), gang.width,
                                                                [&](u32 unit) { return unit * stride; }));
    return code.CreateNot(code.any(code.both(active, code.CreateICmpNE(term, expected))));
}

llvm::Instruction* Access::tagged(llvm::Instruction* instruction) const {
    instruction->setMetadata(llvm::LLVMContext::MD_tbaa, array_.alias_tag);
    return instruction;
}

// By way of words, since LLVM shuffles i1 vectors badly.
llvm::Value* for_each_lane(Code& code, llvm::Value* mask, u32 lanes) {
    if (lanes == 1) return mask;
    llvm::Value* words = code.CreateSExt(mask, Code::shaped_like(mask, code.getInt32Ty()));
    return code.CreateIsNeg(code.shuffle(words, Code::lanes_of(mask) * lanes,
                                         [&](u32 i) { return static_cast<int>(i / lanes); }));
}

} // namespace cuberef::jit
