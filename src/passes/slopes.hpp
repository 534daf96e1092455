#pragma once

#include "ir/kernel.hpp"

#include <optional>

namespace cuberef::passes {

/// A guess at how much each value grows when one of them grows by a step. It is only for choices that cannot
/// change a result.
class Slopes {
public:
    /// Follows the region's ops. `seeded` gives the slope of an op's result where it is not to be derived.
    void follow(const ir::Region& region,
                const std::function<std::optional<i64>(const ir::Op&)>& seeded = {});
    void set(ir::Value value, std::optional<i64> slope) { slopes_[value.id()] = slope; }
    /// Nothing if it does not grow evenly.
    std::optional<i64> operator[](ir::Value value) const;

private:
    std::optional<i64> derived(const ir::Op& op) const;

    std::unordered_map<u32, std::optional<i64>> slopes_;
};

/// From one cube to the next.
Slopes slopes_along_x(const ir::Kernel& kernel);

} // namespace cuberef::passes
