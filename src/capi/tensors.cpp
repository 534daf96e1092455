#include "capi/tensors.hpp"

#include "capi/handles.hpp"
#include "io/npy.hpp"
#include "text/launch.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cuberef::capi {
namespace {

// The type codes that DLPack gained after 0.6, whose header may be the one here.
constexpr u8 bool_code = 6, e4m3fn_code = 10, e5m2_code = 12, e8m0fnu_code = 14, e2m1fn_code = 17;

/// Why a tensor cannot be used. The caller knows whose it is.
struct Unusable {
    std::string cause;
};

std::string describe(DLDataType dtype) {
    constexpr std::array names{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
    const std::string lanes = dtype.lanes == 1 ? "" : fmt::format("x{}", dtype.lanes);
    if (dtype.code < names.size()) return fmt::format("{}{}{}", names[dtype.code], dtype.bits, lanes);
    return fmt::format("code {} with {}{} bits", dtype.code, dtype.bits, lanes);
}

/// How many of the parameter's scalars one element of the tensor holds.
u64 scalars_in(DLDataType given, Scalar scalar) {
    const DLDataType own = dtype_of(scalar);
    const bool as_bytes = given.code == kDLUInt && given.bits == 8 &&
                          is_in(scalar, family::boolean | family::minifloat | family::packed);
    if (as_bytes && given.lanes > 0) return given.lanes;
    if (given.code != own.code || given.bits != own.bits || given.lanes == 0 || given.lanes % own.lanes != 0)
        throw Unusable{fmt::format("holds {}, so its dtype must be {}, not {}", to_string(scalar),
                                   describe(own), describe(given))};
    return given.lanes / own.lanes;
}

void check_device(const DLDevice& device) {
    // A newer producer's number may be outside this header's enumeration.
    i32 type = 0;
    std::memcpy(&type, &device.device_type, sizeof type);
    if (type != kDLCPU && type != kDLCUDAHost && type != kDLROCMHost && type != kDLCUDAManaged)
        throw Unusable{fmt::format("is on a device of type {}, but must be in host memory (kDLCPU)", type)};
}

/// A tensor's axes, in its own elements.
struct Axes {
    std::vector<u64> shape, strides;
    /// From the first element to just past the last.
    u64 span = 1;
    bool is_packed = true;
};

Axes axes_of(const DLTensor& tensor) {
    if (tensor.ndim < 0 || static_cast<std::size_t>(tensor.ndim) > io::most_axes)
        throw Unusable{fmt::format("has {} axes, but may have 0 to {}", tensor.ndim, io::most_axes)};
    if (tensor.ndim > 0 && tensor.shape == nullptr)
        throw Unusable{"has axes, but its shape is a null pointer"};
    const std::span<const i64> shape(tensor.shape, static_cast<std::size_t>(tensor.ndim));
    if (std::ranges::any_of(shape, [](i64 extent) { return extent < 0; }))
        throw Unusable{fmt::format("has a negative extent in its shape [{}]", fmt::join(shape, ", "))};

    Axes axes{{shape.begin(), shape.end()}, std::vector<u64>(shape.size())};
    if (std::ranges::contains(shape, 0)) return {axes.shape, axes.strides, 0};
    i64 packed = 1;
    for (std::size_t d = shape.size(); d-- > 0;) {
        const i64 stride = tensor.strides ? tensor.strides[d] : packed;
        // An axis of one element is never stepped along, and producers give it any stride.
        if (stride < 0 && shape[d] > 1)
            throw Unusable{fmt::format("has the negative stride {} on axis {}; pass a copy", stride, d)};
        axes.strides[d] = static_cast<u64>(stride < 0 ? packed : stride);
        axes.is_packed &= stride == packed || shape[d] == 1;
        u64 reach = 0;
        if (__builtin_mul_overflow(axes.shape[d] - 1, axes.strides[d], &reach) ||
            __builtin_add_overflow(axes.span, reach, &axes.span) ||
            __builtin_mul_overflow(packed, shape[d], &packed))
            throw Unusable{"is larger than any memory"};
    }
    return axes;
}

TensorMapOptions map_options(const Parameter& parameter, const char* description) {
    text::Tokens tokens({"the tensor map of " + parameter.name, std::make_shared<std::string>(description)});
    TensorMapOptions options = text::read_tensor_map(tokens);
    if (!tokens.at_end()) tokens.fail_expecting("the end of the description");
    return options;
}

Argument remembered(const Argument& argument, cuberef_history* history) {
    if (history == nullptr || !argument.is_buffer() || argument.size() == 0) return argument;
    const auto offset = history->offset_of(argument.data(), argument.size() * size_of(argument.element()));
    if (!offset) throw Unusable{"lies outside the memory of its history"};
    return argument.with_history(history->written, *offset);
}

} // namespace

DLDataType dtype_of(Scalar scalar) {
    const auto bits = static_cast<u8>(8 * size_of(scalar));
    if (scalar == Scalar::Bool) return {bool_code, bits, 1};
    if (scalar == Scalar::BF16) return {kDLBfloat, bits, 1};
    if (scalar == Scalar::E4M3) return {e4m3fn_code, bits, 1};
    if (scalar == Scalar::E5M2) return {e5m2_code, bits, 1};
    if (scalar == Scalar::UE8M0) return {e8m0fnu_code, bits, 1};
    if (scalar == Scalar::E2M1x2) return {e2m1fn_code, 4, 2};
    if (is_complex(scalar)) return {kDLComplex, bits, 1};
    if (is_in(scalar, family::floating)) return {kDLFloat, bits, 1};
    return {static_cast<u8>(is_signed(scalar) ? kDLInt : kDLUInt), bits, 1};
}

TensorArguments::TensorArguments(const Kernel& kernel, std::span<const DLTensor> tensors,
                                 const cuberef_details* details) {
    const std::span<const Parameter> parameters = kernel.parameters();
    if (tensors.size() != parameters.size())
        throw InputError(fmt::format("error: kernel \"{}\" needs a tensor for each parameter: {}, not {}",
                                     kernel.name(), parameters.size(), tensors.size()));
    arguments_.reserve(tensors.size());
    for (const Parameter& parameter : parameters) {
        try {
            const std::size_t i = arguments_.size();
            const auto [tensor_map, history] = details ? details[i] : cuberef_details{};
            arguments_.push_back(remembered(borrow(parameter, tensors[i], tensor_map), history));
        } catch (const Unusable& unusable) {
            throw InputError(fmt::format("error: kernel \"{}\": argument `{}` {}", kernel.name(),
                                         parameter.name, unusable.cause));
        }
    }
}

Argument TensorArguments::borrow(const Parameter& parameter, const DLTensor& tensor, const char* tensor_map) {
    const Scalar scalar = parameter.type.scalar;
    if (parameter.is_tensor_map != (tensor_map != nullptr))
        throw Unusable{tensor_map ? "is not a TensorMap, but has a `tensor_map`"
                                  : "is a TensorMap, so its details need a `tensor_map`"};
    check_device(tensor.device);
    const u64 lanes = scalars_in(tensor.dtype, scalar);
    Axes axes = axes_of(tensor);

    std::ptrdiff_t bytes = 0;
    std::uintptr_t end = 0;
    if (__builtin_mul_overflow(axes.span, lanes * size_of(scalar), &bytes) ||
        __builtin_add_overflow(reinterpret_cast<std::uintptr_t>(tensor.data), tensor.byte_offset, &end) ||
        __builtin_add_overflow(end, bytes, &end))
        throw Unusable{"reaches past the end of the address space"};
    if (bytes > 0 && tensor.data == nullptr) throw Unusable{"has elements, but its data is a null pointer"};
    const std::byte* first = bytes > 0 ? static_cast<std::byte*>(tensor.data) + tensor.byte_offset : nullptr;
    const u64 count = axes.span * lanes;

    if (!parameter.is_buffer) {
        if (count != 1 || first == nullptr || !axes.is_packed)
            throw Unusable{"is a scalar, so its tensor must have one element"};
        return Argument::scalar(scalar, first);
    }
    const Argument memory(scalar, first, count, true);
    if (!parameter.has_metadata) {
        if (!axes.is_packed)
            throw Unusable{fmt::format("has shape [{}] and strides [{}], but a buffer must be contiguous; "
                                       "declare the parameter as a Tensor, or pass a copy",
                                       fmt::join(axes.shape, ", "), fmt::join(axes.strides, ", "))};
        return memory;
    }
    if (lanes != 1)
        throw Unusable{"is a Tensor, whose shape counts scalars, so its dtype must have one lane"};
    // Metadata does not depend on the element's type.
    const std::span<const u8> elements(reinterpret_cast<const u8*>(first), count);
    const HostTensor shaped(elements, axes.shape, axes.strides);
    const std::span<const u64> words = Argument(shaped).metadata();
    std::vector<u64>& metadata = metadata_.emplace_back(words.begin(), words.end());
    if (tensor_map)
        std::ranges::copy(
            tensor_map_words(scalar, axes.shape, axes.strides, map_options(parameter, tensor_map)),
            std::back_inserter(metadata));
    return memory.with_metadata(metadata);
}

} // namespace cuberef::capi
