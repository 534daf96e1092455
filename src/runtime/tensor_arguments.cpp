#include "runtime/tensor_arguments.hpp"

#include "ir/asynchrony.hpp"
#include "ir/tensor.hpp"
#include "ir/tensor_map.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cuberef::runtime {
namespace {

class TensorCheck {
public:
    TensorCheck(const ir::Kernel& kernel, u32 memory, std::span<const u64> words)
        : kernel_(kernel), memory_(memory), tensor_(kernel.memories[memory]), words_(words) {
        if (words.size() < ir::description_start(0) ||
            words[dsl::rank_word] > (words.size() - ir::description_start(0)) / 2)
            refuse("has metadata that is cut short");
        rank_ = static_cast<u32>(words[dsl::rank_word]);
    }

    void run(const Profile& profile) const {
        if (tensor_.rank != 0 && tensor_.rank != rank_)
            refuse(fmt::format("must have {} axes, not {}", tensor_.rank, rank_));
        if (tensor_.line_use != ir::LineUse::Unchecked) check_lines();
        if (tensor_.holds == ir::Holds::TensorMap) check_map(profile);
    }

private:
    [[noreturn]] void refuse(const std::string& cause) const {
        throw InputError(
            fmt::format("error: kernel \"{}\": argument `{}` {}", kernel_.name, tensor_.name, cause));
    }

    void check_lines() const {
        const u32 lanes = tensor_.element.lanes;
        if (words_[dsl::length_word] == 0 || lanes == 1) return;
        const bool packed = words_[dsl::kind_word] == static_cast<u64>(LinearKind::Plain);
        if (tensor_.line_use == ir::LineUse::Linear && packed && words_[dsl::length_word] % lanes == 0)
            return;
        const std::vector<u64> shape = ir::axis_words(words_, 0);
        const std::vector<u64> strides = ir::axis_words(words_, 1);
        bool whole = rank_ > 0 && strides.back() == 1 && shape.back() % lanes == 0;
        for (u32 d = 0; d + 1 < rank_; ++d)
            whole &= shape[d] == 1 || strides[d] % lanes == 0;
        if (!whole)
            refuse(fmt::format(
                "is viewed in lines of {0}, so it needs a last stride of 1, and a last extent and other "
                "strides that are multiples of {0}; it has shape [{1}] and strides [{2}]",
                lanes, fmt::join(shape, ", "), fmt::join(strides, ", ")));
    }

    void check_map(const Profile& profile) const {
        const std::span<const u64> description = words_.subspan(ir::description_start(rank_));
        if (description.size() != ir::description_words(rank_))
            refuse("must be a tensor map: pass HostTensorMap(tensor, options)");
        const auto format = static_cast<TensorMapFormat>(description[ir::map_word::format]);
        const auto swizzle = static_cast<Swizzle>(description[ir::map_word::swizzle]);
        if ((format == TensorMapFormat::Im2colWide || swizzle > Swizzle::B128) &&
            !profile.features().newer_tensor_maps)
            throw LaunchError(fmt::format(
                "error: kernel \"{}\": argument `{}` needs {}, which the {} profile lacks", kernel_.name,
                tensor_.name, swizzle > Swizzle::B128 ? "swizzle atoms over 16 bytes" : "wide im2col",
                profile.name));
        ir::walk(kernel_.body, [&](const ir::Op& op) {
            if (!ir::is_tma_copy(op.code) || ir::tma_copy_of(op).map != memory_) return;
            const auto require = [&](bool holds, std::string_view need) {
                if (!holds)
                    ir::reject(kernel_, op.location,
                               fmt::format("`{}` here needs `{}` to be a map {}", ir::info(op.code).spelling,
                                           tensor_.name, need));
            };
            const std::size_t axes = ir::tma_copy_of(op).coordinates.size();
            const bool im2col = op.code == ir::Opcode::TmaLoadIm2col;
            require(axes == rank_, fmt::format("of {} axes, not {}", axes, rank_));
            require(im2col == (format != TensorMapFormat::Tiled),
                    im2col ? "for im2col, not a tiled one" : "that is tiled, not one for im2col");
            require(op.code != ir::Opcode::TmaStore || swizzle != Swizzle::B128Atom32Flip8,
                    "whose swizzle has no flip");
        });
    }

    const ir::Kernel& kernel_;
    u32 memory_;
    const ir::Memory& tensor_;
    std::span<const u64> words_;
    u32 rank_ = 0;
};

} // namespace

void check_tensors(const Profile& profile, const ir::Kernel& kernel, std::span<const Argument> arguments) {
    u32 memory = 0;
    for (const Argument& argument : arguments) {
        if (argument.metadata().empty()) {
            ++memory;
            continue;
        }
        TensorCheck(kernel, memory, argument.metadata()).run(profile);
        memory += 2;
    }
}

} // namespace cuberef::runtime
