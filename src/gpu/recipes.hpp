#pragma once

#include <span>
#include <string_view>

namespace cuberef::gpu {

/// The text of a type, macro or function of the emitted code. With `families` it is repeated for each core
/// type among them: `$T` is that type, `$W` the core type that holds it, `$U` the unsigned integer of that
/// size, and `$TOP` its highest bit's number; `$BITS(x)` turns a `$T` into a `$U` and `$VALUE(x)` back.
/// `$SHARED` qualifies a pointer.
struct Recipe {
    unsigned families;
    std::string_view text;
};

/// Where two recipes give one name, the earlier function here wins.
std::span<const Recipe> resuming_recipes();
std::span<const Recipe> cuda_recipes();
std::span<const Recipe> opencl_recipes();
std::span<const Recipe> warp_recipes();
std::span<const Recipe> exchange_recipes();
std::span<const Recipe> arithmetic_recipes();

} // namespace cuberef::gpu
