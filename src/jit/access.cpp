#include "jit/access.hpp"

#include "engine/executable.hpp"
#include "ir/limits.hpp"

namespace cuberef::jit {
namespace {

/// Loading this many scalars for each unit, and dropping the rest, still beats a gather.
constexpr u32 widest_stride = 8;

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
      alignment(1), array_(owner.cube.array(op.target)),
      step_(op.index_bytes == 0 ? lanes : op.index_bytes / size_of(op.type.scalar)) {}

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

llvm::Value* Access::holds(const Window& window, u32 span) const {
    llvm::Value* first = code.CreateZExt(gang.summed(window.start), code.getInt64Ty());
    llvm::Value* length = code.CreateUDiv(array_.bytes, code.getInt64(op.type.bytes()));
    llvm::Value* starts =
        code.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, length, code.getInt64(span - 1));
    return code.CreateICmpULT(first, starts);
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
    llvm::Value* element = code.CreateGEP(llvm::ArrayType::get(lane_type, step_), array_.data, wide);
    return code.CreateGEP(lane_type, element, code.getInt64(static_cast<u64>(index.bias) * step_ + lane));
}

llvm::Value* Access::addresses(u32 lane) const {
    llvm::Value* scalars = gang.vector(index(), part);
    scalars = code.CreateZExtOrTrunc(
        scalars, Code::shaped_like(scalars, code.getIntNTy(has_short_offsets() ? 32 : 64)));
    if (step_ > 1) scalars = code.CreateMul(scalars, Code::like(scalars, step_));
    return code.CreateGEP(lane_type, code.CreateGEP(lane_type, array_.data, code.getInt64(lane)), scalars);
}

LlvmValues Access::pointers(llvm::Value* mask, llvm::Value* idle) const {
    llvm::Value* all = code.where(mask, addresses(0), code.CreateVectorSplat(gang.width, idle));
    llvm::Value* list = code.temporary(all->getType(), 0);
    code.CreateStore(all, list, true);
    LlvmValues each;
    for (u32 unit = 0; unit < gang.width; ++unit)
        each.push_back(
            code.CreateLoad(code.getPtrTy(), code.CreateConstGEP1_32(code.getPtrTy(), list, unit), true));
    return each;
}

LlvmValues Access::unpacked(const LlvmValues& columns) const {
    llvm::Type* held = Code::vector_of(code.type_of(op.result().scalar()), gang.width);
    const bool sign = is_signed(op.type.scalar);
    const u32 bits = bit_width(op.type.scalar);
    const u32 packed = lanes / columns.size();
    LlvmValues values;
    for (u32 lane = 0; lane < lanes; ++lane) {
        llvm::Value* value = columns[lane / packed];
        if (packed > 1) {
            value = code.CreateShl(value, 32 - bits * (1 + lane % packed));
            value = sign ? code.CreateAShr(value, 32 - bits) : code.CreateLShr(value, 32 - bits);
        }
        values.push_back(value->getType() == held ? value : code.CreateIntCast(value, held, sign));
    }
    return values;
}

u64 Access::known_length() const {
    return gang.cube.kernel().memories[op.target].bytes() / op.type.bytes();
}

std::optional<Gang> Access::in_groups(llvm::Value* active) const {
    constexpr u32 smallest = 4;
    if (!gang.is_scalar(index())) return std::nullopt;
    if (const std::optional<Window> whole = known_window(); whole && whole->span <= gang.width)
        return std::nullopt;
    for (u32 size = gang.width / 2; size >= smallest; size /= 2) {
        const std::optional<i64> stride = gang.shape(index()).stride_over(size);
        if (stride != 1 && (stride != 0 || !is_load(op.code))) continue;
        Gang groups(gang.cube, size, gang.width / size, nullptr, code.recut({active}, size));
        groups.define(index(), llvm::SmallVector<Biased, 4>{gang.biased(index(), part)});
        return groups;
    }
    return std::nullopt;
}

std::optional<Window> Access::known_window() const {
    if (!gang.is_scalar(index())) return swapped_window();
    const passes::Shape shape = gang.shape(index());
    const i64 reach = i64{std::max(1U, widest_stride / lanes)} * gang.width;
    static_assert(widest_stride * ir::limits::units_per_cube <= engine::index_headroom);
    i64 lowest = 0;
    i64 highest = 0;
    for (u32 unit = 0; unit < gang.width; ++unit) {
        lowest = std::min(lowest, shape.offset(unit));
        highest = std::max(highest, shape.offset(unit));
    }
    if (lowest < -reach || highest >= reach + lowest) return std::nullopt;
    Window window{gang.biased(index(), part), static_cast<u32>(highest - lowest + 1), {}};
    // Loads of x[3 * i], x[3 * i + 1] and x[3 * i + 2] get the same window, which LLVM then loads once.
    if (const i64 stride = shape.stride_over(gang.width).value_or(0);
        stride > 1 && is_load(op.code) && op.guarded) {
        lowest -= (window.start.bias % stride + stride) % stride;
        window.span = static_cast<u32>(stride) * gang.width;
    }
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
        window.order = code.CreateXor(code.CreateVectorSplat(gang.width, code.CreateAnd(swap, low)),
                                      code.lane_numbers(swap->getType(), gang.width));
        return window;
    }
    return std::nullopt;
}

/// Each unit's distance from the first, and the first unit's index. Terms that all units share are kept out
/// of the distances, so that accesses in several rows share one test.
std::pair<llvm::Value*, Biased> Access::split_index() const {
    ir::Value term = index();
    Biased shared{llvm::Constant::getNullValue(code.type_of(term.scalar()))};
    const auto add = [&](Biased more) {
        shared = {code.CreateAdd(shared.value, more.value),
                  static_cast<i64>(static_cast<u64>(shared.bias) + more.bias)};
    };
    const auto peel = [&](ir::Value rest, ir::Value other) {
        if (!gang.can_read(rest) || !gang.can_read(other) || !gang.shape(other).is_uniform_over(gang.width))
            return false;
        add(gang.biased(other, part));
        term = rest;
        return true;
    };
    for (bool peeled = true; peeled;) {
        const ir::Op& made = *gang.cube.schedule.definitions[term.id()];
        const ir::Values& x = made.operands;
        if (made.code == ir::Opcode::Cast && is_integer(x[0].scalar()) &&
            size_of(x[0].scalar()) == size_of(term.scalar()))
            peeled = peel(x[0], ir::constant(term.scalar(), 0));
        else
            peeled = made.code == ir::Opcode::Add && (peel(x[0], x[1]) || peel(x[1], x[0]));
    }
    const Biased varying = gang.biased(term, part);
    add({code.CreateExtractElement(varying.value, u64{0}), varying.bias});
    return {code.CreateSub(varying.value, code.shuffle(varying.value, gang.width, [](u32) { return 0; })),
            shared};
}

std::pair<Window, llvm::Value*> Access::guess_window(llvm::Value* active, bool any_order) const {
    const auto [places, start] = split_index();
    Window window = plain_window(start, gang.width);
    llvm::Value* astray =
        any_order ? code.CreateICmpUGE(places, Code::like(places, gang.width))
                  : code.CreateICmpNE(places, code.lane_numbers(start.value->getType(), gang.width));
    window.is_tight = !any_order;
    if (any_order) window.order = code.CreateTrunc(places, Code::shaped_like(places, code.getInt32Ty()));
    return {window, code.CreateNot(code.any(code.both(active, astray)))};
}

void Access::for_each_unit(bool unrolled,
                           llvm::function_ref<void(llvm::Value*, llvm::ArrayRef<llvm::Value*>)> act) const {
    // Volatile, or LLVM turns each load from these lists into a slower extraction.
    LlvmValues lists;
    for (const ir::Value operand : op.operands) {
        llvm::Value* vector =
            gang.shape(operand).is_uniform_over(gang.width) ? nullptr : gang.vector(operand, part);
        lists.push_back(vector ? code.temporary(vector->getType(), 1 + lists.size()) : nullptr);
        if (vector) code.CreateStore(vector, lists.back(), true);
    }
    const auto visit = [&](llvm::Value* unit) {
        LlvmValues operands;
        for (const auto [operand, list] : llvm::zip(op.operands, lists)) {
            llvm::Type* type = code.type_of(operand.scalar());
            operands.push_back(list ? code.CreateLoad(type, code.CreateGEP(type, list, unit), true)
                                    : gang.scalar(operand, part));
        }
        act(unit, operands);
    };
    const auto in_a_row = [&] {
        for (u32 unit = 0; unit < gang.width; ++unit)
            visit(code.getInt64(unit));
    };
    llvm::Value* active = guarded(gang.mask[part]);
    code.either(unrolled ? code.all(active) : code.getFalse(), in_a_row,
                [&] { code.for_each_set_bit(code.bits_of(active), visit); });
}

llvm::Value* Access::load(llvm::Type* type, llvm::Value* address, llvm::Value* mask) const {
    if (mask == nullptr || Code::is_full(mask))
        return tagged(code.CreateAlignedLoad(type, address, alignment));
    return tagged(code.CreateMaskedLoad(type, address, alignment, mask, llvm::Constant::getNullValue(type)));
}

void Access::store(llvm::Value* value, llvm::Value* address, llvm::Value* mask) const {
    if (mask == nullptr || Code::is_full(mask))
        return void(tagged(code.CreateAlignedStore(value, address, alignment)));
    tagged(code.CreateMaskedStore(value, address, alignment, mask));
#if LLVM_VERSION_MAJOR >= 20
    // LLVM 22 folds a truncation into its only user, and then stores a lone lane at its old width.
    if (code.target().avx512 && value->getType()->isIntOrIntVectorTy() &&
        value->getType()->getScalarSizeInBits() < 64)
        code.CreateIntrinsic(code.getVoidTy(), llvm::Intrinsic::fake_use, {value});
#endif
}

llvm::Instruction* Access::tagged(llvm::Instruction* instruction) const {
    instruction->setMetadata(llvm::LLVMContext::MD_tbaa, array_.alias_tag);
    return instruction;
}

llvm::Value* Access::spread(llvm::Value* mask) const {
    return code.shuffle(mask, Code::lanes_of(mask) * lanes,
                        [&](u32 i) { return static_cast<int>(i / lanes); });
}

LlvmValues Access::with_window_mask(llvm::Value* mask,
                                    llvm::function_ref<LlvmValues(llvm::Value*)> access) const {
    const u32 count = Code::lanes_of(mask) * lanes;
    const auto masked = [&] { return access(spread(mask)); };
    // Spreading a mask over lines costs more than testing it, and so does any masked access before AVX-512.
    if (lanes == 1 && code.target().avx512) return masked();
    const auto whole = [&] {
        return access(llvm::Constant::getAllOnesValue(Code::vector_of(code.getInt1Ty(), count)));
    };
    return code.choose(code.all(mask), whole, masked, true);
}

} // namespace cuberef::jit
