#pragma once

#include "ir/kernel.hpp"

#include <unordered_set>

namespace cuberef::text {

/// The nearest name that the parser accepts.
std::string legal_name(std::string_view wanted);

/// The names in a listing. No two are equal, and they depend on the order of printing, never on numbering.
class Names {
public:
    explicit Names(const ir::Kernel& kernel);

    const std::string& memory(u32 number) const { return memories_[number]; }
    const std::string& fragment(u64 number) const { return fragments_[number]; }
    const std::string& variable(u32 number) const { return variables_[number]; }
    const std::string& of(ir::Value value) const { return values_[value.id()]; }

    const std::string& declare_variable(u32 number);
    /// The author's name for the value, or a temporary one.
    const std::string& declare(ir::Value value);
    /// Has the value written as `text` from now on.
    void alias(ir::Value value, std::string text) { values_[value.id()] = std::move(text); }
    std::string temporary();

private:
    std::string unique(std::string_view wanted);

    const ir::Kernel& kernel_;
    std::vector<std::string> memories_, fragments_, variables_, values_;
    /// Each name in use, with the last number appended to tell another from it.
    std::unordered_map<std::string, u32> taken_;
    /// What the author chose, which temporaries leave free.
    std::unordered_set<std::string_view> chosen_;
    u32 temporaries_ = 0;
};

} // namespace cuberef::text
