#pragma once

#include "geometry.hpp"

#include <map>
#include <stdexcept>

/// Generated kernels. Their syntax tree and its evaluator share no code with the product, on purpose.
namespace cuberef::test {

struct Expression {
    enum Kind : u8 {
        Literal,
        Builtin,
        Variable, ///< Or a scalar parameter.
        Length,
        Load,
        Cast,
        Operator,
        Call,
        Line, ///< One operand for each lane.
        Lane, ///< operands: a line, a lane number
    };
    Kind kind = Literal;
    /// Bool, U32, I32, U64 or F32, or a line of them. A literal has the same bits in each lane.
    Type type = Scalar::U32;
    /// The builtin, variable, array, operator or function.
    std::string name{};
    std::vector<Expression> operands{};
    u64 bits = 0;
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
    enum Kind : u8 {
        Let,    ///< operands: value; word: "mut " or nothing
        Assign, ///< operands: value; word: the operator before `=`, if any
        Store,  ///< operands: value, index; word: the same
        Atomic, ///< operands: value, index; word: "add", "min", "max", "xor" or "swap"
        If,     ///< operands: condition
        For,    ///< operands: start, end, step; word: "#[unroll] " or nothing
        While,  ///< operands: condition
        Exit,   ///< word: "break", "continue" or "return"
        Sync,   ///< word: "cube", "storage" or "plane"
    };
    Kind kind = Let;
    /// The variable or array.
    std::string name{};
    std::string word{};
    std::vector<Expression> operands{};
    Block body{}, otherwise{};
    /// The variable that takes an atomic's old value, if any.
    std::string result{};
};

struct Memory {
    enum Space : u8 { Argument, Input, Output, Shared, Local };
    Space space = Input;
    Type type = Scalar::U32;
    std::string name{};
    /// A parameter's value in the launch block.
    std::string value{};
    /// A shared or local array's.
    u32 length = 0;
};

struct Sample {
    Geometry geometry;
    Variant variant;
    std::vector<Memory> memories{};
    Block body{};
    bool shrunk = false;
};

/// The kernel has no single answer, because of a race, or runs too long.
class Unfit : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Nearly always fit; `evaluate` has the last word.
Sample generate(u64 seed);

/// A whole `.cube` file, without the memories that nothing names. The ballast is empty unless `in_full`.
std::string to_text(const Sample& sample, bool in_full);

/// A simplification may not parse, or be unfit.
std::size_t count_simplifications(const Sample& sample);
Sample simplified(Sample sample, std::size_t which);

/// The bits of each scalar, by the name of the parameter.
using Contents = std::map<std::string, std::vector<u64>>;

/// The parameters after a launch. Throws `Unfit`.
Contents evaluate(const Sample& sample, const Contents& parameters);

} // namespace cuberef::test
