#include "jit/access.hpp"

namespace cuberef::jit {
namespace {

/// Each of these gives one value for each lane of the line.
class Loader {
public:
    Loader(Gang& gang, const ir::Op& op, u32 part)
        : at_(gang, op, part), gang_(gang), code_(gang.code),
          active_(gang.followers_mask(op.result(), part)) {}

    LlvmValues load() {
        // An index that differs between parts may be garbage in a part without active units.
        if (at_.is_uniform())
            return one_element(gang_.biased(at_.index(), at_.part),
                               at_.op.guarded || !(Code::is_full(active_) || gang_.is_uniform(at_.index())));
        if (const std::optional<Window> window = at_.known_window()) return from_window(*window);
        if (gang_.is_scalar(at_.index())) return gather();

        const Window guess = at_.guessed_window();
        const auto broadcast = [&] {
            LlvmValues values = one_element(guess.start, true);
            for (llvm::Value*& value : values)
                value = code_.CreateVectorSplat(gang_.width, value);
            return values;
        };
        return code_.choose(
            at_.has_stride(active_, 1), [&] { return from_window(guess); },
            [&] { return code_.choose(at_.has_stride(active_, 0), broadcast, [&] { return gather(); }); },
            true);
    }

private:
    llvm::Value* summed(Biased index) {
        return code_.CreateAdd(index.value, Code::like(index.value, index.bias));
    }

    LlvmValues one_element(Biased index, bool check) {
        llvm::Value* address = at_.address(index);
        if (check) address = code_.where(at_.in_range(summed(index)), address, gang_.cube.zeros());
        LlvmValues values;
        for (u32 lane = 0; lane < at_.lanes; ++lane)
            values.push_back(at_.tagged(code_.CreateAlignedLoad(
                at_.lane_type, code_.CreateConstGEP1_32(at_.lane_type, address, lane), at_.alignment)));
        return values;
    }

    /// Reading an element that no active unit wants does no harm, so the bounds alone can be the mask.
    llvm::Value* window_mask(const Window& window, u32 span) {
        if (!at_.op.guarded && window.is_plain() && (window.swap == nullptr || Code::is_full(active_)))
            return active_;
        llvm::Value* wanted =
            Code::lane_constants(code_.getInt1Ty(), span, [&](u32 i) { return i < window.span ? 1 : 0; });
        if (!at_.op.guarded && Code::is_full(active_)) return wanted;
        llvm::Value* steps = Code::lane_constants(window.start.value->getType(), span, [&](u32 i) {
            return static_cast<u64>(window.start.bias) + i;
        });
        return code_.both(
            wanted, at_.in_range(code_.CreateAdd(code_.CreateVectorSplat(span, window.start.value), steps)));
    }

    LlvmValues from_window(const Window& window) {
        const u32 span = std::bit_ceil(window.span);
        llvm::Type* type = Code::vector_of(at_.lane_type, span * at_.lanes);
        llvm::Value* address = at_.address(window.start, window.span);
        llvm::Value* mask = for_each_lane(code_, window_mask(window, span), at_.lanes);
        llvm::Value* elements = Code::is_full(mask)
                                    ? at_.tagged(code_.CreateAlignedLoad(type, address, at_.alignment))
                                    : at_.tagged(code_.CreateMaskedLoad(type, address, at_.alignment, mask,
                                                                        llvm::Constant::getNullValue(type)));
        LlvmValues values;
        for (u32 lane = 0; lane < at_.lanes; ++lane) {
            values.push_back(code_.shuffle(elements, gang_.width, [&](u32 unit) {
                return static_cast<int>(window.places[unit] * at_.lanes + lane);
            }));
            if (window.swap != nullptr) values.back() = code_.swapped(values.back(), window.swap);
        }
        return values;
    }

    LlvmValues gather() {
        llvm::Type* type = Code::vector_of(at_.lane_type, gang_.width);
        llvm::Value* mask = at_.guarded(active_);
        LlvmValues values;
        if (Code::is_full(mask) && gang_.is_scalar(at_.index())) return strided();
        for (u32 lane = 0; lane < at_.lanes; ++lane)
            values.push_back(at_.tagged(code_.CreateMaskedGather(type, at_.addresses(lane), at_.alignment,
                                                                 mask, llvm::Constant::getNullValue(type))));
        return values;
    }

    /// Scalar loads at constant distances, which are quicker than a gather.
    LlvmValues strided() {
        LlvmValues values(at_.lanes,
                          llvm::Constant::getNullValue(Code::vector_of(at_.lane_type, gang_.width)));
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
    llvm::Value* active_;
};

} // namespace

void emit_load(Gang& gang, const ir::Op& op) {
    Code& code = gang.code;
    std::vector<LlvmValues> held(op.results.size());
    for (const u32 part : gang.leaders(op.result())) {
        const LlvmValues lanes = Loader(gang, op, part).load();
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
            llvm::Type* type = Code::shaped_like(lanes[lane], code.type_of(op.result().scalar()));
            held[lane].push_back(is_integer(op.type.scalar)
                                     ? code.CreateIntCast(lanes[lane], type, is_signed(op.type.scalar))
                                     : lanes[lane]);
        }
    }
    for (std::size_t lane = 0; lane < held.size(); ++lane)
        gang.define(op.results[lane], held[lane]);
}

} // namespace cuberef::jit
