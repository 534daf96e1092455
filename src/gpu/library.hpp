#pragma once

#include "gpu/source.hpp"

#include <map>

namespace cuberef::gpu {

/// What a kernel that exchanges values between units declares, and passes to the helpers that do so.
inline constexpr std::string_view exchange_slots = "plane_slots";
inline constexpr std::string_view exchange_turn = "plane_turn";

/// Calls `visit` with each identifier in a piece of C.
void for_each_identifier(std::string_view code, const std::function<void(std::string_view)>& visit);

/// A helper's name, such as "div_i32".
std::string typed(std::string_view stem, Scalar type);
/// "global" or "shared" goes into the names of atomics, since OpenCL has no pointer to both.
std::string atomic_name(ir::Opcode code, ir::Space space, Scalar type);
/// What precedes the type of a pointer into that space.
std::string_view qualifier(Language language, ir::Space space);
/// What precedes a helper function.
std::string_view function_prefix(Language language);

/// The types, macros and functions that emitted code may use, by name. A source gets only those that it
/// names.
class Library {
public:
    explicit Library(const Target& target);

    bool holds(std::string_view name) const { return find(name) != nullptr; }
    void add(const std::string& name, std::string definition) { own_.emplace(name, std::move(definition)); }
    /// The definitions that `code` needs, each after those that it needs itself.
    std::string definitions_for(std::string_view code) const;

    using Definitions = std::map<std::string, std::string, std::less<>>;

private:
    const std::string* find(std::string_view name) const;

    const Definitions& common_;
    Definitions own_;
};

} // namespace cuberef::gpu
