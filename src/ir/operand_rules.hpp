#pragma once

#include "ir/diagnostic.hpp"

#include <fmt/core.h>

namespace cuberef::ir {

/// What the type rules of ops with mixed operands are written with. Each failure names the op.
class OperandRules {
public:
    OperandRules(const Kernel& kernel, const Op& op) : kernel_(kernel), op_(op) {}

protected:
    void require(bool holds, const std::string& cause) const {
        if (!holds) reject(kernel_, op_.location, fmt::format("`{}`: {}", info(op_.code).spelling, cause));
    }

    void expect(Value value, Type wanted, std::string_view role) const {
        require(value.type == wanted,
                fmt::format("{} must be {}, not {}", role, to_string(wanted), to_string(value.type)));
    }
    void expect(std::size_t i, Type wanted, std::string_view role) const {
        expect(op_.operands[i], wanted, role);
    }
    void expect_index(Value value, std::string_view role) const {
        if (value.type != Scalar::U32 && value.type != Scalar::U64) expect(value, kernel_.address, role);
    }

    const Memory& memory(u64 which) const {
        require(which < kernel_.memories.size(), "there is no such array");
        return kernel_.memories[which];
    }
    const Memory& elements(u64 which) const {
        const Memory& array = memory(which);
        require(array.holds != Holds::Barriers, fmt::format("`{}` holds barriers, not data", array.name));
        return array;
    }
    void require_writable(const Memory& array) const {
        require(array.writable, fmt::format("`{}` is read-only; declare it `mut`", array.name));
    }

    const Kernel& kernel_;
    const Op& op_;
};

} // namespace cuberef::ir
