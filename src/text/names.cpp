#include "text/names.hpp"

#include "ir/tensor.hpp"
#include "text/syntax.hpp"

#include <cuberef/kernel.hpp>

#include <algorithm>

namespace cuberef::text {

std::string legal_name(std::string_view wanted) {
    std::string name(wanted);
    std::ranges::replace_if(name, std::not_fn(is_word_character), '_');
    if (name.empty() || is_digit(name[0])) name.insert(0, "_");
    return is_keyword(name) ? name + "_" : name;
}

Names::Names(const ir::Kernel& kernel)
    : kernel_(kernel), variables_(kernel.variables.size()), values_(kernel.value_count) {
    for (const std::string_view builtin : ir::builtin_names)
        taken_.emplace(builtin, 0);
    for (const auto& [number, name] : kernel.value_names)
        chosen_.insert(name);
    for (const ir::Variable& variable : kernel.variables)
        chosen_.insert(variable.name);
    for (const ir::Memory& memory : kernel.memories)
        memories_.push_back(ir::is_metadata(kernel, memories_.size())
                                ? memories_.back() + std::string(metadata_suffix)
                                : unique(memory.name));
    for (const ir::Fragment& fragment : kernel.fragments)
        fragments_.push_back(unique(fragment.name));
}

const std::string& Names::declare_variable(u32 number) {
    return variables_[number] = unique(kernel_.variables[number].name);
}

const std::string& Names::declare(ir::Value value) {
    const auto named = kernel_.value_names.find(value.id());
    return values_[value.id()] = named == kernel_.value_names.end() ? temporary() : unique(named->second);
}

std::string Names::temporary() {
    for (;;) {
        std::string name = "t" + std::to_string(temporaries_++);
        if (!chosen_.contains(name) && taken_.emplace(name, 0).second) return name;
    }
}

std::string Names::unique(std::string_view wanted) {
    if (wanted.empty()) return temporary();
    const std::string base = legal_name(wanted);
    std::string name = base;
    while (!taken_.emplace(name, 0).second)
        name = base + "_" + std::to_string(++taken_[base]);
    return name;
}

} // namespace cuberef::text
