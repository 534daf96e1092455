#include "jit/access.hpp"

namespace cuberef::jit {
namespace {

/// Each of these gives one value for each lane of the line.
class Loader {
public:
    Loader(Gang& gang, const ir::Op& op, u32 part)
        : at_(gang, op, part), gang_(gang), code_(gang.code), held_type_(code_.type_of(op.result().scalar())),
          active_(gang.followers_mask(op.result(), part)) {}

    LlvmValues load() {
        // An index that differs between parts may be garbage in a part without active units.
        if (at_.is_uniform())
            return one_element(gang_.biased(at_.index(), at_.part),
                               at_.op.guarded || !(Code::is_full(active_) || gang_.is_uniform(at_.index())));
        if (const std::optional<Window> window = at_.known_window()) return from_window(*window);
        if (gang_.is_scalar(at_.index())) return gather();

        const auto [guess, fits] = at_.guess_window(active_, code_.permutes_quickly(held_type_, gang_.width));
        return code_.choose(fits, [&] { return from_window(guess); }, [&] { return gather(); }, true);
    }

private:
    llvm::Value* widened(llvm::Value* lane) {
        if (held_type_ == at_.lane_type) return lane;
        return code_.CreateIntCast(lane, Code::shaped_like(lane, held_type_), is_signed(at_.op.type.scalar));
    }

    LlvmValues one_element(Biased index, bool check) {
        // A branch is fewer instructions than a choice of address, which matters only in wholly scalar code.
        if (check && gang_.cube.schedule.width == 1) {
            const auto stray = [&] {
                return LlvmValues(at_.lanes, llvm::Constant::getNullValue(held_type_));
            };
            return code_.choose(
                at_.in_range(gang_.summed(index)), [&] { return one_element(index, false); }, stray, true);
        }
        llvm::Value* address = at_.address(index);
        if (check) address = code_.where(at_.in_range(gang_.summed(index)), address, gang_.cube.zeros());
        LlvmValues values;
        for (u32 lane = 0; lane < at_.lanes; ++lane)
            values.push_back(widened(at_.tagged(code_.CreateAlignedLoad(
                at_.lane_type, code_.CreateConstGEP1_32(at_.lane_type, address, lane), at_.alignment))));
        return values;
    }

    /// Reading an element that no active unit wants does no harm, so the bounds alone can be the mask.
    llvm::Value* window_mask(const Window& window, u32 span) {
        if (!at_.op.guarded && window.is_plain() && window.order == nullptr) return active_;
        llvm::Value* wanted =
            Code::lane_constants(code_.getInt1Ty(), span, [&](u32 i) { return i < window.span ? 1 : 0; });
        if (!at_.op.guarded && Code::is_full(active_) && window.is_tight) return wanted;
        llvm::Value* steps = Code::lane_constants(window.start.value->getType(), span, [&](u32 i) {
            return static_cast<u64>(window.start.bias) + i;
        });
        return code_.both(
            wanted, at_.in_range(code_.CreateAdd(code_.CreateVectorSplat(span, window.start.value), steps)));
    }

    /// Later gangs usually read on from here, and the CPU's own prefetcher stops at each page. It cannot
    /// fault.
    void prefetch_after(llvm::Value* address, u64 bytes) {
        constexpr u64 distance = 2048;
        constexpr u64 cache_line = 64;
        if (!gang_.cube.specialisation().exceeds_caches ||
            gang_.cube.kernel().memories[at_.op.target].space != ir::Space::Global)
            return;
        for (u64 offset = 0; offset < bytes; offset += cache_line) {
            llvm::Value* ahead = code_.CreatePtrAdd(address, code_.getInt64(distance + offset));
            code_.CreateIntrinsic(
                code_.getVoidTy(), llvm::Intrinsic::prefetch,
                {ahead, /*read*/ code_.getInt32(0), /*keep*/ code_.getInt32(3), /*data*/ code_.getInt32(1)});
        }
    }

    LlvmValues from_window(const Window& window) {
        const u32 span = std::bit_ceil(window.span);
        llvm::Type* type = Code::vector_of(at_.lane_type, span * at_.lanes);
        llvm::Value* address = at_.address(window.start, window.span);
        prefetch_after(address, u64{window.span} * at_.op.type.bytes());
        llvm::Value* elements =
            at_.with_window_mask(window_mask(window, span), [&](llvm::Value* mask) -> LlvmValues {
                if (Code::is_full(mask))
                    return {at_.tagged(code_.CreateAlignedLoad(type, address, at_.alignment))};
                return {at_.tagged(code_.CreateMaskedLoad(type, address, at_.alignment, mask,
                                                          llvm::Constant::getNullValue(type)))};
            })[0];
        LlvmValues values;
        for (u32 lane = 0; lane < at_.lanes; ++lane) {
            values.push_back(widened(code_.shuffle(elements, gang_.width, [&](u32 unit) {
                return static_cast<int>(window.places[unit] * at_.lanes + lane);
            })));
            if (window.order != nullptr) values.back() = code_.permute(values.back(), window.order);
        }
        return values;
    }

    LlvmValues gather() {
        llvm::Value* mask = at_.guarded(active_);
        if (Code::is_full(mask) && gang_.is_scalar(at_.index())) return strided();
        if (!code_.target().avx2 || size_of(at_.op.type.scalar) < 4 || at_.lanes > 2)
            return unit_by_unit(mask);
        llvm::Type* type = Code::vector_of(at_.lane_type, gang_.width);
        LlvmValues values;
        for (u32 lane = 0; lane < at_.lanes; ++lane)
            values.push_back(at_.tagged(code_.CreateMaskedGather(type, at_.addresses(lane), at_.alignment,
                                                                 mask, llvm::Constant::getNullValue(type))));
        return values;
    }

    /// Loads each unit's whole element at once, without a branch: units outside `mask` read zeros.
    LlvmValues unit_by_unit(llvm::Value* mask) {
        llvm::Value* pointers =
            code_.where(mask, at_.addresses(0), code_.CreateVectorSplat(gang_.width, gang_.cube.zeros()));
        llvm::Value* list = code_.temporary(pointers->getType(), 0);
        code_.CreateStore(pointers, list, true);
        LlvmValues elements;
        for (u32 unit = 0; unit < gang_.width; ++unit) {
            llvm::Value* address = code_.CreateLoad(
                code_.getPtrTy(), code_.CreateConstGEP1_32(code_.getPtrTy(), list, unit), true);
            elements.push_back(at_.tagged(
                code_.CreateAlignedLoad(Code::vector_of(at_.lane_type, at_.lanes), address, at_.alignment)));
        }
        llvm::Value* all = code_.concatenate(elements);
        LlvmValues values;
        for (u32 lane = 0; lane < at_.lanes; ++lane)
            values.push_back(widened(code_.shuffle(
                all, gang_.width, [&](u32 unit) { return static_cast<int>(unit * at_.lanes + lane); })));
        return values;
    }

    /// Scalar loads at constant distances, which are quicker than a gather.
    LlvmValues strided() {
        LlvmValues values(at_.lanes, llvm::Constant::getNullValue(Code::vector_of(held_type_, gang_.width)));
        const Biased first = gang_.biased(at_.index(), at_.part);
        const passes::Shape shape = gang_.shape(at_.index());
        for (u32 unit = 0; unit < gang_.width; ++unit) {
            const LlvmValues element = one_element(
                {first.value, static_cast<i64>(static_cast<u64>(first.bias) + shape.offset(unit))}, false);
            for (u32 lane = 0; lane < at_.lanes; ++lane)
                values[lane] = code_.CreateInsertElement(values[lane], element[lane], unit);
        }
        return values;
    }

    Access at_;
    Gang& gang_;
    Code& code_;
    llvm::Type* held_type_;
    llvm::Value* active_;
};

} // namespace

void emit_load(Gang& gang, const ir::Op& op) {
    std::vector<LlvmValues> held(op.results.size());
    for (const u32 part : gang.leaders(op.result())) {
        const LlvmValues lanes = Loader(gang, op, part).load();
        for (std::size_t lane = 0; lane < lanes.size(); ++lane)
            held[lane].push_back(lanes[lane]);
    }
    for (std::size_t lane = 0; lane < held.size(); ++lane)
        gang.define(op.results[lane], held[lane]);
}

} // namespace cuberef::jit
