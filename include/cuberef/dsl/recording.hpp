#pragma once

#include <cuberef/kernel.hpp>
#include <cuberef/ops.hpp>

#include <source_location>

/// What the typed DSL is built on. Each function appends to the kernel that this thread is recording,
/// and throws `InputError` if there is none. Nothing here is meant to be named in a kernel.
namespace cuberef::dsl {

/// An empty one stands for the place of the op before.
using Site = std::source_location;

/// A C++ number, as the bits of its own type.
struct Literal {
    Scalar type = Scalar::U32;
    std::array<u64, 2> bits{};
};

/// The arrays that an unnamed expression has read and written: one bit for each, modulo 64.
/// C++ evaluates operands in no fixed order, so those of one op must not conflict.
struct Effects {
    u64 reads = 0;
    u64 writes = 0;
};

/// Anything that a kernel can name, without its C++ type.
struct Handle {
    enum class Kind : u8 { Constant, Result, Number, Variable, Builtin, Array };

    Kind kind = Kind::Constant;
    /// For a number, the type that it has met; for an array, that of its elements.
    Type type{};
    /// A constant's bits, or the number of the result, variable, builtin or array.
    u64 id = 0;
    /// Where it was made.
    u64 kernel = 0;
    u32 block = 0;
    Literal literal{};
    Effects effects{};
};

/// An element of an array or a lane of a variable, and what it held when it was named.
struct Place {
    Handle owner;
    Handle index;
    Handle value;
};

/// A borrowed callable, so that control flow is not compiled again for each lambda.
template <class Result, class... Arguments>
class Callback {
public:
    template <class F>
    Callback(const F& function)
        : function_(&function), call_([](const void* erased, Arguments... arguments) -> Result {
              return (*static_cast<const F*>(erased))(arguments...);
          }) {}

    Result operator()(Arguments... arguments) const { return call_(function_, arguments...); }

private:
    const void* function_;
    Result (*call_)(const void*, Arguments...);
};

using Handles = std::initializer_list<Handle>;
using Body = Callback<void>;
using Test = Callback<Handle>;

/// What a number, variable or builtin is now, broadcast to `lanes`.
Handle read(const Handle& handle, unsigned lanes, Site site);
Handle apply_op(ir::Opcode code, Handles operands, Site site);
/// The same for the operator of an assignment such as `+=`.
Handle apply_in_place(ir::Opcode code, Handles operands, Site site);
/// `code` is `Cast` or `Reinterpret`.
Handle convert(ir::Opcode code, const Handle& value, Type to, Site site);
/// A barrier or an exit.
void statement(ir::Opcode code, Site site);

void record_print(std::string_view format, Handles operands, Site site);
void defer_error(std::string_view message, Site site);
void declare_cluster(Dim3 cubes, Site site);

Handle declare_variable(const Handle& initial, Site site);
Handle declare_zero(Type type, Site site);
void set_variable(const Handle& variable, const Handle& value, Site site);

Handle declare_shared(Type element, u64 length, u32 alignment, std::string_view name, Site site);
void free_shared(const Handle& array, Site site);
Handle declare_local(Type element, u64 length, std::string_view name, Site site);
Handle declare_constants(Type element, std::span<const std::byte> data, std::string_view name, Site site);
Handle length(const Handle& array, Scalar as, Site site);

/// Reads at once, as C++ would. A read that nothing uses is dropped when the kernel is finished.
Place locate(const Handle& owner, const Handle& index, Site site);
void store(const Place& place, const Handle& value, Site site);
/// An access that has opted out of the bounds mode. Without a `value`, it reads.
Handle access_unchecked(const Place& place, const Handle* value, Site site);
Handle atomic(ir::Opcode code, const Place& place, Handles operands, Site site);

/// An `if_` or `switch_` that later calls add branches to.
struct Branching {
    u64 kernel = 0;
    u32 block = 0;
    /// Of the op, in its block.
    std::size_t position = 0;
    /// How many `else_if_` it has.
    unsigned links = 0;
};

Branching record_if(const Handle& condition, Body then, Site site);
Branching record_else_if(Branching chain, const Handle& condition, Body then, Site site);
/// Also the default of a switch.
void record_else(Branching chain, Body otherwise, Site site);
Branching record_switch(const Handle& selector, Site site);
void record_case(Branching cases, const Handle& value, Body body, Site site);
void record_for(const Handle& start, const Handle& end, const Handle& step, bool unroll,
                Callback<void, const Handle&> body, Site site);
void record_while(Test condition, Body body, Site site);
void record_loop(Body body, Site site);
/// `left`, if that is `decisive`; only otherwise is `right` evaluated.
Handle short_circuit(const Handle& left, bool decisive, Test right, Site site);

/// `body` gets one handle for each parameter. `names` is empty, or has one for each.
Kernel record_kernel(std::string_view name, Scalar address, std::span<const Parameter> parameters,
                     std::span<const std::string_view> names, Callback<void, const Handle*> body, Site site);

} // namespace cuberef::dsl
