#pragma once

#include "ir/diagnostic.hpp"

namespace cuberef::ir {

/// Appends well-typed ops to a kernel. A misuse throws `InputError` at the current location.
///
/// Scalars are broadcast where they meet a line, and nothing else converts. A control op is made from
/// regions that were each built between `open` and `close`.
class Builder {
public:
    /// Starts a new body for `kernel`, which `finish` installs.
    explicit Builder(Kernel& kernel);
    /// Throws `InputError` with every deferred error, if there are any.
    void finish();
    /// Notes an error at the current location, and lets the kernel go on being built.
    void defer_error(std::string_view cause);

    Kernel& kernel() const { return *kernel_; }
    Location location() const { return location_; }
    void set_location(Location location) { location_ = location; }

    /// Returns the memory's number. Parameters come first.
    u32 add_memory(Memory memory);

    /// Any op with one result that its operands determine: operators, functions and plane ops.
    Value apply(Opcode code, Values operands);
    /// The same for the operator of an assignment such as `+=`.
    Value apply_in_place(Opcode code, Values operands);
    /// A scalar operand is broadcast, and a scalar `to` converts each lane of a line.
    Value cast(Value value, Type to);
    Value reinterpret(Value value, Type to);
    /// `value` itself if it is already a line, or `lanes` is 1.
    Value splat(Value value, unsigned lanes);
    /// All bits zero, in any type.
    Value zero(Type type);
    /// What memory holds before anything writes it: 0xFF bytes.
    Value unwritten(Type type);
    Value builtin(Builtin builtin);

    /// Each counts and indexes in the memory's element type, unless it is viewed `as` another.
    Value length(u32 memory, std::optional<Type> as = {});
    Value load(u32 memory, Value index, std::optional<Type> as = {});
    void store(u32 memory, Value index, Value value, std::optional<Type> as = {});
    /// `operands` start with the index. Gives the old value, or nothing for a store.
    Values atomic(Opcode code, u32 memory, Values operands, std::optional<Type> as = {});

    /// Returns the variable's number.
    u32 declare(std::string name, Value initial);
    Value get(u32 variable);
    void set(u32 variable, Value value);

    /// An op with no operands and no results: a barrier, `Break`, `Continue` or `Return`.
    void statement(Opcode code);
    void print(std::string format, Values operands);

    /// Directs what follows into a new region, and gives its arguments.
    Values open(const Types& arguments = {});
    Region close(Values yields = {});
    /// The innermost open region.
    Region& region() { return open_.back(); }
    /// How many regions are open inside the body.
    std::size_t depth() const { return open_.size() - 1; }

    Values if_(Value condition, Region then, Region otherwise = {});
    Values loop(Values initial, Region body, bool unroll = false);
    void break_if(Value condition, Values results = {});
    void for_(Value start, Value end, Value step, Region body, bool unroll = false);
    /// `regions` has one for each case, then the default.
    void switch_(Value selector, const Values& cases, std::vector<Region> regions);

    /// Checks and appends any op, and gives its results. The reference lasts until the next op.
    const Values& append(Op op);
    /// The same without the check, for passes that know the results' types.
    const Values& append(Op op, const Types& results);

private:
    Op access(Opcode code, u32 memory, Values operands, std::optional<Type> as);
    Value shift_count(Value count, Scalar shifted);
    Value reject_complex(std::string_view name, Opcode code, const Values& operands);
    Value filled(Type type, u64 bits);
    Values fresh(const Types& types);

    Kernel* kernel_;
    std::vector<Region> open_;
    Location location_;
    std::size_t op_count_ = 0;
    ErrorList errors_;
};

} // namespace cuberef::ir
