#include "gpu/names.hpp"

#include "text/syntax.hpp"

#include <algorithm>
#include <cctype>
#include <set>

namespace cuberef::gpu {
namespace {

constexpr std::string_view reserved_words =
    // C and C++
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t "
    "class "
    "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype "
    "default defined delete do double dynamic_cast else enum explicit export extern false float for friend "
    "goto if "
    "inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected "
    "public "
    "register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast "
    "struct "
    "switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual union "
    "unsigned "
    "using virtual void volatile while xor xor_eq "
    // Macros of compilers and their headers
    "assert errno i386 linux math_errhandling stderr stdin stdout unix "
    // OpenCL C
    "complex constant generic global half imaginary kernel local pipe quad read_only read_write uchar uint "
    "ulong "
    "enqueue_kernel uniform ushort vec_step write_only "
    // What kernels and their macros name
    "barrier blockIdx get_group_id get_local_id get_num_groups gridDim threadIdx plane_slots plane_turn "
    "resume_at "
    "shared_memory stop_flag acos acosh asin asinh atan atan2 atanh ceil cos cosh erf exp expm1 fabs floor "
    "fma fmod "
    "hypot log log1p max min pow rint rsqrt sin sinh sqrt tan tanh trunc";

bool is_word(std::string_view name) {
    static const auto words = [] {
        std::set<std::string_view> all;
        for_each_identifier(reserved_words, [&](std::string_view word) { all.insert(word); });
        return all;
    }();
    return words.contains(name);
}

bool is_reserved(std::string_view name) {
    const auto is_lower = [](char letter) { return std::islower(letter) != 0; };
    // Vendors define thousands of macros in capitals, and the shortest is NAN.
    if (name.size() > 2 && std::ranges::none_of(name, is_lower)) return true;
    for (const std::string_view prefix : {"cl_", "cles_", "CL", "cuda", "CU"})
        if (name.starts_with(prefix)) return true;
    // Types such as image2d_t and float4, and routines such as exp_f32.
    const std::size_t last = name.rfind('_');
    if (last != std::string_view::npos && (name.substr(last) == "_t" || parse_type(name.substr(last + 1))))
        return true;
    for (const std::string_view width : {"", "2", "3", "4", "8", "16"})
        if (name.ends_with(width) && is_word(name.substr(0, name.size() - width.size()))) return true;
    return false;
}

} // namespace

std::string plain_name(std::string_view wanted) {
    std::string name;
    for (const char letter : wanted)
        if (letter != '_' && text::is_word_character(letter))
            name += letter;
        else if (!name.empty() && name.back() != '_')
            name += '_';
    if (name.ends_with('_')) name.pop_back();
    return name.empty() || text::is_digit(name[0]) ? "v" + name : name;
}

std::string Names::unique(std::string_view wanted) {
    const std::string base = wanted.empty() ? "t" + std::to_string(temporaries_++) : plain_name(wanted);
    std::string name = base;
    while (!taken_.emplace(name, 0).second)
        name = base + "_" + std::to_string(++taken_[base]);
    // No plain name ends like this, so it is still free.
    return is_reserved(name) || library_.holds(name) ? name + "_" : name;
}

} // namespace cuberef::gpu
