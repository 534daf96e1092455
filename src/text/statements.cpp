#include "text/statements.hpp"

#include "ir/matrix.hpp"
#include "ir/tensor.hpp"
#include "text/expressions.hpp"
#include "text/launch.hpp"

#include <fmt/core.h>

namespace cuberef::text {
namespace {

using ir::Opcode;
using ir::Region;
using ir::Space;
using ir::Value;

class Statements {
public:
    Statements(Tokens& tokens, ir::Kernel& kernel) : tokens_(tokens), kernel_(kernel), builder_(kernel) {
        expressions_.statements_before_yield = [this] { statements_before_yield(); };
    }

    void whole_kernel() {
        while (tokens_.at("#"))
            tokens_.at("cluster", 2) ? cluster_attribute() : address_attribute();
        kernel_.location = tokens_.expect("kernel").location;
        kernel_.name = tokens_.expect_name().text;
        tokens_.expect("(");
        tokens_.list(")", [&] { parameter(); });
        block();
        builder_.finish();
    }

private:
    void open_attribute(std::string_view name) {
        tokens_.expect("#");
        tokens_.expect("[");
        tokens_.expect(name);
    }

    void address_attribute() {
        open_attribute("address");
        tokens_.expect("(");
        if (!tokens_.at("u32") && !tokens_.at("u64")) tokens_.fail_expecting("`u32` or `u64`");
        kernel_.address = tokens_.expect_type().scalar;
        tokens_.expect(")");
        tokens_.expect("]");
    }

    void cluster_attribute() {
        tokens_.expect("#");
        tokens_.expect("[");
        kernel_.cluster = read_extents(tokens_);
        tokens_.expect("]");
    }

    /// `#[name(n)]`.
    u32 number_attribute(std::string_view name) {
        open_attribute(name);
        tokens_.expect("(");
        const u64 number = expect_fit(tokens_, expect_literal(tokens_), Scalar::U32).bits();
        tokens_.expect(")");
        tokens_.expect("]");
        return static_cast<u32>(number);
    }

    void tensor_attribute(ir::Memory& memory) {
        if (tokens_.at("rank", 2)) {
            memory.rank = number_attribute("rank");
            return;
        }
        open_attribute("lines");
        tokens_.expect("(");
        memory.line_use = static_cast<ir::LineUse>(expect_one_of(tokens_, ir::line_use_names));
        tokens_.expect(")");
        tokens_.expect("]");
    }

    void parameter() {
        ir::Memory memory;
        const bool has_attributes = tokens_.at("#");
        while (tokens_.at("#"))
            tensor_attribute(memory);
        const Token& name = tokens_.expect_name();
        if (scopes_.find(name.text))
            tokens_.fail(name.location, "two parameters are called " + cite(name.text));
        if (find_builtin(name.text))
            tokens_.fail(name.location, cite(name.text) + " is a builtin; give the parameter another name");
        tokens_.expect(":");
        memory.writable = tokens_.accept("mut");
        if (tokens_.accept("TensorMap")) memory.holds = ir::Holds::TensorMap;
        const bool tensor = memory.holds == ir::Holds::TensorMap || tokens_.accept("Tensor");
        if (tensor) tokens_.expect("<");
        if (has_attributes && !tensor)
            tokens_.fail(name.location, "only a tensor takes `#[rank]` and `#[lines]`");
        const bool buffer = tensor || tokens_.accept("[");
        if (memory.writable && !buffer)
            tokens_.fail(name.location, "only a buffer can be `mut`, as in `mut [f32]`");
        memory.space = buffer ? Space::Global : Space::Argument;
        memory.element = tokens_.expect_type();
        if (buffer) tokens_.expect(tensor ? ">" : "]");
        declare(name, std::move(memory));
        if (tensor) ir::add_metadata(builder_);
    }

    void declare(const Token& name, ir::Memory memory) {
        memory.name = name.text;
        builder_.set_location(name.location);
        scopes_.bind(name.text, {Binding::Kind::Memory, builder_.add_memory(std::move(memory))});
    }

    void block() {
        const Nested nested(tokens_, depth_, "blocks");
        const ir::Location opening = tokens_.expect("{").location;
        const std::size_t mark = scopes_.enter();
        while (!tokens_.accept("}")) {
            if (tokens_.at_end() || (tokens_.at("launch") && tokens_.at("cubes", 1)))
                tokens_.fail(opening, "this `{` is never closed");
            statement();
        }
        scopes_.leave(mark);
    }

    void statements_before_yield() {
        const Nested nested(tokens_, depth_, "blocks");
        while (!tokens_.accept("yield")) {
            if (tokens_.at("}") || tokens_.at_end())
                tokens_.fail_expecting("`yield` and the function's result");
            statement();
        }
    }

    Region region() {
        builder_.open();
        block();
        return builder_.close();
    }

    void statement() {
        if (tokens_.accept(";")) return;
        if (tokens_.at("{")) return block();
        if (tokens_.at("if")) return conditional();
        if (tokens_.at("match")) return match();
        if ((tokens_.at("#") && !tokens_.at("align", 2)) || at_loop()) return any_loop();
        simple_statement();
        if (!tokens_.at("}")) tokens_.expect(";");
    }

    void simple_statement() {
        const bool before_name = tokens_.peek(1).is_word();
        if (tokens_.at("let")) return let();
        if (tokens_.at("#")) {
            const u32 alignment = number_attribute("align");
            if (!tokens_.at("shared")) tokens_.fail_expecting("a shared array after `#[align]`");
            return array(Space::Shared, alignment);
        }
        if (tokens_.at("const")) return array(Space::Constant);
        if (tokens_.at("shared") && before_name) return array(Space::Shared);
        if (tokens_.at("local") && before_name) return array(Space::Local);
        if (tokens_.at("matrix") && before_name) return matrix();
        if (tokens_.at("break")) return exit(Opcode::Break);
        if (tokens_.at("continue")) return exit(Opcode::Continue);
        if (tokens_.at("return")) return exit(Opcode::Return);
        if (!tokens_.peek().is_word() || is_keyword(tokens_.peek().text))
            tokens_.fail_expecting("a statement");
        if (!expressions_.at_call()) return assignment();
        if (const std::optional<Operand> unused = expressions_.call()) operands_.settle(*unused);
    }

    void exit(Opcode code) {
        builder_.set_location(tokens_.next().location);
        builder_.statement(code);
    }

    void let() {
        tokens_.next();
        const bool is_mutable = tokens_.accept("mut");
        const Token& name = tokens_.expect_name();
        std::optional<Type> type;
        if (tokens_.accept(":")) {
            if (tokens_.at("["))
                tokens_.fail(name.location, "declare an array with `local`, `shared` or `const`");
            type = tokens_.expect_type();
        }
        builder_.set_location(name.location);
        const bool unwritten = is_mutable && type && !tokens_.at("=");
        if (!unwritten) tokens_.expect("=");
        if (!unwritten && expressions_.at_slice()) {
            if (is_mutable || type)
                tokens_.fail(name.location, "name a slice with a plain `let`, without `mut` or a type");
            return scopes_.bind(name.text, expressions_.slice());
        }
        const Value value = unwritten ? builder_.unwritten(*type) : initial(name, type);
        if (!is_mutable) return bind(name, value);
        builder_.set_location(name.location);
        scopes_.bind(name.text, {Binding::Kind::Variable, builder_.declare(std::string(name.text), value)});
        kernel_.variables.back().starts_unwritten = unwritten;
    }

    Value initial(const Token& name, std::optional<Type> type) {
        if (!type) return operands_.settle(expressions_.expression());
        const ir::Location location = tokens_.peek().location;
        return expressions_.expect_type(expressions_.meeting(type->scalar), *type, location,
                                        "the value for " + cite(name.text));
    }

    void bind(const Token& name, Value value) {
        if (!value.is_constant) kernel_.value_names.emplace(value.id(), name.text);
        scopes_.bind(name.text, {.value = value});
    }

    void array(Space space, u32 alignment = 0) {
        tokens_.next();
        const Token& name = tokens_.expect_name();
        tokens_.expect(":");
        const auto barriers = [&](u64 length) {
            builder_.set_location(name.location);
            scopes_.bind(name.text, {Binding::Kind::Memory,
                                     ir::add_barriers(builder_, std::string(name.text), space, length)});
        };
        if (space != Space::Constant && tokens_.accept("barrier")) return barriers(1);
        if (!tokens_.accept("["))
            tokens_.fail(tokens_.peek().location,
                         "expected an array type such as `[f32; 16]`; a value takes `let`");
        const bool holds_barriers = space != Space::Constant && tokens_.accept("barrier");
        ir::Memory memory{.space = space,
                          .element = holds_barriers ? Type{} : tokens_.expect_type(),
                          .alignment = alignment};
        tokens_.expect(";");
        const ir::Location size = tokens_.peek().location;
        const Value length = expressions_.constant(Scalar::I64, "an array's length");
        if (is_signed(length.scalar()) && ir::sign_extend(length.scalar(), length.bits()) < 0)
            tokens_.fail(size, "an array's length cannot be negative");
        memory.length = length.bits();
        tokens_.expect("]");
        if (holds_barriers) return barriers(memory.length);

        if (space == Space::Constant) {
            const ir::Location equals = tokens_.expect("=").location;
            memory.data = read_list(tokens_, memory.element);
            const std::size_t listed = memory.data.size() / size_of(memory.element.scalar);
            if (listed % memory.element.lanes != 0 || listed / memory.element.lanes != memory.length)
                tokens_.fail(equals, fmt::format("`{}` is [{}; {}], but the list has {} scalars", name.text,
                                                 to_string(memory.element), memory.length, listed));
        }
        declare(name, std::move(memory));
    }

    void matrix() {
        tokens_.next();
        const Token& name = tokens_.expect_name();
        tokens_.expect(":");
        ir::Fragment fragment = expressions_.fragment_type();
        fragment.name = name.text;
        builder_.set_location(name.location);
        scopes_.bind(name.text, {Binding::Kind::Fragment, ir::add_fragment(builder_, std::move(fragment))});
    }

    void assignment() {
        const Place place = expressions_.place();
        const Token& symbol = tokens_.peek();
        std::optional<Opcode> combine;
        if (symbol.text.ends_with('=') && !infix_precedence(symbol.text))
            combine = find_operator(symbol.text.substr(0, symbol.text.size() - 1), 2);
        if (!combine && symbol.text != "=") tokens_.fail_expecting("`=` or an assignment such as `+=`");
        tokens_.next();

        Operand value = expressions_.expression();
        if (combine && is_complex(place.type.scalar)) {
            const ir::Values both{expressions_.read(place), operands_.settle(value, place.type.scalar)};
            builder_.set_location(symbol.location);
            value = builder_.apply_in_place(*combine, both);
        } else if (combine) {
            value = operands_.apply(*combine, {expressions_.read(place), value}, symbol.location);
        }
        expressions_.write(place, operands_.settle(value, place.type.scalar));
    }

    Value condition() {
        const ir::Location location = tokens_.peek().location;
        return expressions_.expect_type(expressions_.meeting(Scalar::Bool), Scalar::Bool, location,
                                        "the condition");
    }

    // A chain of `else if` nests in the IR but not as written, so this does not recurse along it.
    void conditional() {
        struct Arm {
            ir::Location location;
            Value condition;
            Region body;
        };
        std::vector<Arm> arms;
        for (;;) {
            const ir::Location location = tokens_.next().location;
            const Value test = condition();
            arms.push_back({location, test, region()});
            builder_.open();
            if (!tokens_.accept("else")) break;
            if (tokens_.at("if")) continue;
            block();
            break;
        }
        for (; !arms.empty(); arms.pop_back()) {
            Arm& arm = arms.back();
            builder_.set_location(arm.location);
            builder_.if_(arm.condition, std::move(arm.body), builder_.close());
        }
    }

    void match() {
        const ir::Location location = tokens_.next().location;
        const Value selector = operands_.settle(expressions_.expression());
        if (selector.type.is_line() || !is_integer(selector.scalar()))
            tokens_.fail(location, "what is matched must be an integer, not " + to_string(selector.type));
        ir::Values cases;
        std::vector<Region> arms;
        tokens_.expect("{");
        while (!tokens_.accept("}")) {
            if (arms.size() > cases.size()) tokens_.fail_expecting("`}` after the `_` arm");
            if (!tokens_.accept("_"))
                cases.push_back(
                    expressions_.constant(selector.scalar(), "a case", tighter(Precedence::BitOr)));
            tokens_.expect("=>");
            arms.push_back(region());
            tokens_.accept(",");
        }
        arms.resize(cases.size() + 1);
        builder_.set_location(location);
        builder_.switch_(selector, cases, std::move(arms));
    }

    bool at_loop() const { return tokens_.at("for") || tokens_.at("while") || tokens_.at("loop"); }

    void any_loop() {
        const bool unroll = tokens_.at("#");
        if (unroll) {
            open_attribute("unroll");
            tokens_.expect("]");
            if (!at_loop()) tokens_.fail_expecting("a loop after `#[unroll]`");
        }
        const Token& keyword = tokens_.next();
        if (keyword.text == "for") return counted_loop(keyword.location, unroll);
        builder_.open();
        if (keyword.text == "while") break_unless(condition());
        block();
        builder_.set_location(keyword.location);
        builder_.loop({}, builder_.close(), unroll);
    }

    void break_unless(Value condition) {
        const Value done = builder_.apply(Opcode::Not, {condition});
        builder_.open();
        builder_.statement(Opcode::Break);
        builder_.if_(done, builder_.close());
    }

    void counted_loop(ir::Location location, bool unroll) {
        const Token& name = tokens_.expect_name();
        tokens_.expect("in");
        std::vector<Operand> bounds{expressions_.expression()};
        const bool inclusive = tokens_.accept("..=");
        if (!inclusive) tokens_.expect("..");
        bounds.push_back(expressions_.expression());
        if (tokens_.accept("step")) bounds.push_back(expressions_.expression());

        const Scalar type = Operands::common_type(bounds);
        if (!is_integer(type))
            tokens_.fail(location, "a loop's bounds must be integers, not " + to_string(type));
        const auto bound = [&](std::size_t i, std::string_view role) {
            if (i >= bounds.size()) return ir::constant(type, 1);
            return expressions_.expect_type(operands_.settle(bounds[i], type), type, location, role);
        };
        const Value start = bound(0, "the loop's start");
        Value end = bound(1, "the loop's end");
        const Value step = bound(2, "the loop's step");
        if (inclusive) {
            const std::optional<Value> last = operands_.known(end);
            if (!last || last->bits() == ir::value_mask(type) >> (is_signed(type) ? 1 : 0))
                return inclusive_loop(name, {start, end, step}, location, unroll);
            end = ir::constant(type, last->bits() + 1);
        }
        Region body = counted_body(name, builder_.open({type}).front(), location);
        builder_.for_(start, end, step, std::move(body), unroll);
    }

    /// For an end that may be the type's largest value, which no `For` can reach.
    void inclusive_loop(const Token& name, std::array<Value, 3> bounds, ir::Location location, bool unroll) {
        const auto [start, last, step] = bounds;
        const Scalar plain = unsigned_of_size(size_of(start.scalar()));
        const u32 next = builder_.declare("next", start);
        const u32 more = builder_.declare("more", builder_.apply(Opcode::Le, {start, last}));
        builder_.open();
        break_unless(builder_.get(more));
        const Value index = builder_.get(next);
        const Value room = builder_.cast(builder_.apply(Opcode::Sub, {last, index}), plain);
        builder_.set(more, builder_.apply(Opcode::Le, {builder_.cast(step, plain), room}));
        builder_.set(next, builder_.apply(Opcode::Add, {index, step}));
        builder_.loop({}, counted_body(name, index, location), unroll);
    }

    /// Closes the open region.
    Region counted_body(const Token& name, Value index, ir::Location location) {
        const std::size_t mark = scopes_.enter();
        bind(name, index);
        block();
        scopes_.leave(mark);
        builder_.set_location(location);
        return builder_.close();
    }

    Tokens& tokens_;
    ir::Kernel& kernel_;
    ir::Builder builder_;
    Scopes scopes_;
    Operands operands_{tokens_, builder_};
    Expressions expressions_{tokens_, builder_, scopes_, operands_};
    unsigned depth_ = 0;
};

} // namespace

void read_kernel(Tokens& tokens, ir::Kernel& kernel) {
    Statements(tokens, kernel).whole_kernel();
}

} // namespace cuberef::text
