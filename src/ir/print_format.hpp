#pragma once

#include "ir/kernel.hpp"

#include <span>

namespace cuberef::ir {

/// A format in the style of C's `printf`, checked against the types of its operands.
class PrintFormat {
public:
    PrintFormat(std::string_view format, const Types& operands);

    /// Why the format does not suit the operands; empty if it does, as `line` requires.
    const std::string& fault() const { return fault_; }
    /// Each operand is the bits of an f64, or an integer extended to 64 bits. A final newline is left out.
    std::string line(std::span<const u64> operands) const;

private:
    struct Field {
        std::string text_before;
        /// `%`, flags, width, precision and one letter.
        std::string conversion;
        Scalar type;
    };

    std::string parse(std::string_view format, const Types& operands);

    std::vector<Field> fields_;
    std::string last_text_;
    std::string fault_;
};

} // namespace cuberef::ir
