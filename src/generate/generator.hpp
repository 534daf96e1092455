#pragma once

#include "generate/generate.hpp"
#include "ir/matrix.hpp"
#include "ir/term.hpp"

/// The generator's inside. Each group of `Generator`'s functions has a file of its own.
namespace cuberef::generate {

using ir::Opcode;
using ir::Term;
using ir::Value;

/// How a value differs among a cube's units. `Uniform` is a promise, on which barriers rest. `Affine` is
/// only a leaning.
enum class Flavour : u8 { Uniform, Affine, Varying };

/// Which units are sure to run a statement together.
enum class Flow : u8 { Cube, Plane, Divergent };

/// What encloses a statement.
struct Nesting {
    Flow flow = Flow::Cube;
    unsigned depth = 0, loops = 0;
    /// Whether that exit would leave every barrier with all its units.
    bool may_break = false, may_return = true;
};

/// A value or variable in scope.
struct Named {
    /// A variable's gives only the type.
    Value value;
    Flavour flavour = Flavour::Varying;
    std::optional<u32> variable{};
    bool is_assignable = false;
    bool is_used = false;
};

/// A memory, as the type through which it is reached.
struct Array {
    u32 memory = 0;
    Type type;
    u32 length = 0;
};

/// An array that only atomics touch for now.
struct Counter {
    Array array;
    /// The one op that it takes, whose order cannot show. Without one it takes any.
    std::optional<Opcode> code;
};

/// An index that no other unit has, and a bound on it.
struct Own {
    Term index;
    u32 count = 0;
};

/// What a block's statements may use. Each list is cut back at the block's end.
struct InScope {
    std::vector<Named> values;
    /// Written everywhere, and by no other unit while they are in scope.
    std::vector<Array> readable;
    std::vector<Counter> counters;
    /// The indices of enclosing loops that stride over the launch.
    std::vector<Own> owned;
};

class Generator {
public:
    Generator(const Choices& choose, const Scope& scope);
    Sample run();

private:
    using Body = std::function<void()>;

    // generate.cpp: the kernel's outline and its memories
    void choose_types();
    Scalar any_scalar(unsigned families = family::any) const;
    Scalar rare_scalar(unsigned families) const;
    Type any_type(unsigned families = family::any) const;
    Flavour any_flavour() const;
    u32 buffer_length() const;
    /// The kernel must now end soon, to stay within the limit on parameters.
    bool is_crowded() const { return sample_.kernel.memories.size() > 64; }
    Array add_parameter(ir::Space space, Type type, RawBuffer contents, bool writable);
    Array add_input(Type type, RawBuffer contents);
    Array add_output(Type type, u32 length);
    Array add_array(ir::Space space, Type type, u32 length);
    Array add_constants(Type type);
    Array viewed(Array array);
    bool has_room_for(Type type, u32 length) const;
    Term argument(Scalar type, u64 bits);
    Term load(const Array& array, Value index);
    void store(const Array& array, Value index, Value value);

    // expressions.cpp
    Term term(Value value) { return {build_, value}; }
    Term apply(Opcode code, ir::Values operands) { return term(build_.apply(code, std::move(operands))); }
    Term number(u64 value, Scalar type = Scalar::U32) { return term(ir::constant(type, value)); }
    Term builtin(ir::Builtin which, Scalar type = Scalar::U32);
    Term constant(Scalar type);
    Term read(Named& named);
    Named* pick(Type type, Flavour flavour);
    Array readable(Type type, Flavour flavour);
    Term uniform_leaf(Scalar type);
    Term leaf(Type type, Flavour flavour);
    Term value(Type type, Flavour flavour, int depth);
    Term any_value(Type type, Flavour flavour);
    Term second(Type type, Flavour flavour, int depth);
    Term condition(Flavour flavour, int depth);
    Term short_circuit(Flavour flavour, int depth);

    // operations.cpp: the rows of the op table
    Term from_table(Type type, Flavour flavour, int depth);
    std::optional<Type> subject(Opcode code, Scalar element, Type result) const;
    bool may_use(Opcode code, Type subject, Flavour flavour) const;
    Term operation(Opcode code, Type subject, Type result, Flavour flavour, int depth);
    Term formula();
    Term shuffle(Opcode code, Term shuffled, int depth);

    // indices.cpp: the access patterns that engines look for
    Term position(Scalar type = Scalar::U32);
    Term extent();
    Term affine(Scalar type, int depth);
    Term pattern(Scalar type, int depth);
    Term stray(Term at, u32 length);
    Term index(u32 length, Flavour flavour, int depth);
    Term few(Flavour flavour, u32 most, int depth = 0);
    Own own_in_launch();
    Own spread(const Own& own);
    Own permuted_unit();

    // statements.cpp
    Flow flow() const;
    void enter(Flow inner, bool is_loop);
    ir::Region region(Flow inner, bool is_loop, const Body& body, const ir::Types& arguments = {});
    void only_if(Value condition, Flow inner, const Body& body);
    void for_each(const ir::Values& range, Flow inner, const std::function<void(Term)>& body,
                  bool unroll = false);
    void block(int statements, const Body& start = {});
    void inner_block(const Body& start = {});
    void statement();
    void name(Value value, Flavour flavour = Flavour::Varying);
    void let(bool is_variable);
    Term updated(Term old, Flavour flavour);
    void assignment();
    void leave();
    void branch();
    void match();
    void for_loop();
    void strided_loop();
    void while_loop();
    void message();

    // accesses.cpp: writes, and the barriers that keep them apart from reads
    void observe(Term value);
    void observe_in_record(Term value);
    void cube_result();
    void local_array();
    bool may_sync(Flow needed);
    void sync(Opcode barrier = Opcode::SyncCube);
    std::optional<Array> filled_shared(Type type, u32 length);
    void exchange();
    void halving_sum(const Array& array);
    void rotate(const Array& array);
    void plane_exchange();
    void storage_exchange();

    // asynchrony.cpp
    Value async(Opcode code, u32 barrier, ir::Values operands = {}, Type type = {});
    void start_filling(const Array& tile, u32 barrier, Opcode copy);
    void barrier_exchange();

    // atomics.cpp
    std::optional<Type> atomic_type(bool is_integer_only) const;
    Opcode atomic_op(Scalar type, bool commutes) const;
    void atomic(Opcode code, const Array& array, Value index, bool keeps_result);
    void count();
    void private_atomics();
    void shared_counters();

    // matrices.cpp
    void choose_whole_planes();
    void matrices();
    std::optional<ir::Product> choose_product(bool is_manual) const;

    Value tensor_window(const ir::Fragment& fragment, u32 height, u32 width, bool transposed);
    void transfer(Opcode code, u32 which);
    void map_elements(u32 which);
    void cooperative_product();
    void manual_product();
    void tiles();

    const Choices& choose_;
    const Scope& scope_;
    Sample sample_;
    const Geometry& geometry_ = sample_.geometry;
    ir::Builder build_{sample_.kernel};

    /// A kernel keeps to a few types and one line width, so that its values meet.
    std::vector<Scalar> scalars_;
    unsigned lanes_ = 1;
    std::vector<Array> inputs_;
    std::vector<Counter> buffer_counters_;
    InScope in_scope_;
    Nesting nesting_;
    /// The flow after the returns so far.
    Flow since_returns_ = Flow::Cube;
    /// Statements yet to be made.
    int budget_ = 0;
};

} // namespace cuberef::generate
