#pragma once

#include "ir/kernel.hpp"

namespace cuberef::text {

/// Consecutive elements of a memory. Both numbers have the kernel's address type, and count in `type`.
struct Window {
    Type type;
    ir::Value offset, length;
};

/// What a name stands for.
struct Binding {
    enum class Kind : u8 { Value, Variable, Memory, Fragment };

    Kind kind = Kind::Value;
    /// The variable's, memory's or fragment's number.
    u32 target = 0;
    ir::Value value{};
    /// Set for a slice of the memory.
    std::optional<Window> window{};
};

/// The visible names. They point into the source text.
class Scopes {
public:
    void bind(std::string_view name, Binding binding) {
        bindings_[name].push_back(binding);
        order_.push_back(name);
    }

    const Binding* find(std::string_view name) const {
        const auto found = bindings_.find(name);
        return found == bindings_.end() || found->second.empty() ? nullptr : &found->second.back();
    }

    const std::vector<std::string_view>& names() const { return order_; }

    /// `leave` forgets what was bound since the `enter` that gave its mark.
    std::size_t enter() const { return order_.size(); }
    void leave(std::size_t mark) {
        for (; order_.size() > mark; order_.pop_back())
            bindings_[order_.back()].pop_back();
    }

private:
    std::unordered_map<std::string_view, std::vector<Binding>> bindings_;
    std::vector<std::string_view> order_;
};

} // namespace cuberef::text
