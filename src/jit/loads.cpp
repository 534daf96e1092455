#include "jit/access.hpp"

namespace cuberef::jit {
namespace {

/// In vectors. Permuting a short table is as quick as testing for a window, and a long one still beats a
/// gather.
constexpr u64 short_table = 4;
constexpr u64 long_table = 16;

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
        if (at_.op.index_bytes != 0) return load_rows(gang_, at_.op, at_.part, active_);
        if (std::optional<Gang> groups = at_.in_groups(active_)) return from_groups(*groups);
        if (const std::optional<Window> window = at_.known_window()) return from_window(*window);
        if (const std::optional<u32> unit = Code::only_lane(active_)) return for_one_unit(*unit);
        if (gang_.is_scalar(at_.index()) || fits_table(short_table)) return gather();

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
            values.push_back(
                widened(at_.load(at_.lane_type, code_.CreateConstGEP1_32(at_.lane_type, address, lane))));
        return values;
    }

    LlvmValues for_one_unit(u32 unit) {
        LlvmValues values = one_element(
            {code_.CreateExtractElement(gang_.vector(at_.index(), at_.part), unit)}, at_.op.guarded);
        for (llvm::Value*& value : values)
            value = code_.CreateVectorSplat(gang_.width, value);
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

    LlvmValues from_window(const Window& window) {
        const u32 span = std::bit_ceil(window.span);
        llvm::Type* type = Code::vector_of(at_.lane_type, span * at_.lanes);
        llvm::Value* address = at_.address(window.start, window.span);
        prefetch_later(at_, window, address);
        const auto whole = [&] { return LlvmValues{at_.load(type, address)}; };
        const auto masked = [&](llvm::Value* mask) { return LlvmValues{at_.load(type, address, mask)}; };
        const auto with_mask = [&] { return masked(at_.spread(window_mask(window, span))); };
        llvm::Value* elements = nullptr;
        if (code_.target().avx512)
            elements = at_.with_window_mask(window_mask(window, span), masked)[0];
        else if (!at_.op.guarded && llvm::isa<llvm::Constant>(active_) && window.is_tight &&
                 window.span == span &&
                 (Code::is_full(active_) || (window.is_plain() && window.order == nullptr)))
            elements = with_mask()[0]; // Its mask is a constant.
        else                           // Masks are slow here, and a scalar test is easy to predict.
            elements = code_.choose(at_.holds(window, span), whole, with_mask, true)[0];
        LlvmValues values;
        for (u32 lane = 0; lane < at_.lanes; ++lane) {
            values.push_back(widened(code_.shuffle(elements, gang_.width, [&](u32 unit) {
                return static_cast<int>(window.places[unit] * at_.lanes + lane);
            })));
            if (window.order != nullptr) values.back() = code_.permute(values.back(), window.order);
        }
        return values;
    }

    LlvmValues from_groups(Gang& groups) {
        std::vector<LlvmValues> pieces(at_.lanes);
        for (u32 group = 0; group < groups.parts; ++group) {
            // Groups that read the same elements are all served by their leader's load.
            const u32 leader = groups.leader_of(at_.op.result(), group);
            const bool follows = leader != group;
            const LlvmValues lanes = follows ? LlvmValues{} : Loader(groups, at_.op, group).load();
            for (u32 lane = 0; lane < at_.lanes; ++lane) {
                llvm::Value* piece = follows ? pieces[lane][leader] : lanes[lane];
                pieces[lane].push_back(
                    piece->getType()->isVectorTy() ? piece : code_.CreateVectorSplat(groups.width, piece));
            }
        }
        LlvmValues values;
        for (const LlvmValues& lane : pieces)
            values.push_back(code_.concatenate(lane));
        return values;
    }

    bool fits_table(u64 vectors) const {
        return at_.lanes == 1 && code_.permutes_quickly(at_.lane_type, gang_.width) &&
               at_.index().scalar() == Scalar::U32 && at_.known_length() > 0 &&
               at_.known_length() <=
                   (gang_.width < 16 ? std::min(vectors, short_table) : vectors) * gang_.width;
    }

    LlvmValues from_table() {
        LlvmValues table;
        for (u64 first = 0; first < at_.known_length(); first += gang_.width)
            table.push_back(at_.load(Code::vector_of(at_.lane_type, gang_.width),
                                     at_.address({code_.getInt64(first)}),
                                     Code::lane_constants(code_.getInt1Ty(), gang_.width, [&](u32 i) {
                                         return first + i < at_.known_length() ? 1 : 0;
                                     })));
        llvm::Value* index = gang_.vector(at_.index(), at_.part);
        llvm::Value* found = code_.look_up(table, index);
        return {at_.op.guarded ? code_.where(at_.in_range(index), found, Code::zero_like(found)) : found};
    }

    LlvmValues gather() {
        if (fits_table(long_table)) return from_table();
        llvm::Value* mask = at_.guarded(active_);
        const bool is_word = at_.op.type.bytes() == 4;
        if (!code_.target().avx2 || (!is_word && (size_of(at_.op.type.scalar) < 4 || at_.lanes > 2)))
            return load_rows(gang_, at_.op, at_.part, mask);
        if (is_word && at_.lanes > 1) return at_.unpacked({gathered(code_.getInt32Ty(), 0, mask)});
        LlvmValues values;
        for (u32 lane = 0; lane < at_.lanes; ++lane)
            values.push_back(gathered(at_.lane_type, lane, mask));
        return values;
    }

    llvm::Value* gathered(llvm::Type* element, u32 lane, llvm::Value* mask) {
        llvm::Type* type = Code::vector_of(element, gang_.width);
        return at_.tagged(code_.CreateMaskedGather(type, at_.addresses(lane), at_.alignment, mask,
                                                   llvm::Constant::getNullValue(type)));
    }

    Access at_;
    Gang& gang_;
    Code& code_;
    llvm::Type* held_type_;
    llvm::Value* active_;
};

} // namespace

void emit_load(Gang& gang, const ir::Op& op) {
    if (load_columns(gang, op)) return;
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
