#include "ir/typing.hpp"

#include "ir/asynchrony.hpp"
#include "ir/diagnostic.hpp"
#include "ir/matrix.hpp"
#include "ir/print_format.hpp"

#include <fmt/core.h>

namespace cuberef::ir {
namespace {

std::string describe_families(unsigned families) {
    std::vector<std::string_view> names;
    if ((families & family::integer) == family::integer)
        names.emplace_back("integers");
    else if ((families & family::signed_int) != 0)
        names.emplace_back("signed integers");
    if ((families & family::floating) != 0) names.emplace_back("floats");
    if ((families & family::complex) != 0) names.emplace_back("complex numbers");
    if ((families & family::boolean) != 0) names.emplace_back("bool");
    std::string text;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (i > 0) text += i + 1 == names.size() ? " or " : ", ";
        text += names[i];
    }
    return text;
}

class Typing {
public:
    Typing(const Kernel& kernel, const Op& op) : kernel_(kernel), op_(op), info_(info(op.code)) {}

    Types results() const {
        const bool variadic = info_.signature == Signature::Line ||
                              info_.signature == Signature::StoreLanes ||
                              info_.signature == Signature::Control || is_tma_copy(op_.code);
        if (!variadic) expect_count(info_.arity);
        switch (info_.signature) {
        case Signature::Same:
        case Signature::Shift:
        case Signature::Collective: return {common(0)};
        case Signature::Part: return {common(0).with(component_of(operand(0).scalar))};
        case Signature::Count: return {common(0).with(Scalar::U32)};
        case Signature::Test: return {common(0).with(Scalar::Bool)};
        case Signature::Across: return {common(0).scalar};
        case Signature::Select: expect(0, common(1).with(Scalar::Bool), "the condition"); return {operand(1)};
        case Signature::Power:
            expect(1, accepted(operand(0)).with(Scalar::I32), "the exponent");
            return {operand(0)};
        case Signature::Complex: return {complex()};
        case Signature::Convert: return {conversion()};
        case Signature::Splat: expect(0, op_.type.scalar, "the lane"); return {op_.type};
        case Signature::Line: return {line()};
        case Signature::Extract: expect(1, Scalar::U32, "the lane number"); return {operand(0).scalar};
        case Signature::Insert:
            expect(1, Scalar::U32, "the lane number");
            expect(2, operand(0).scalar, "the lane");
            return {operand(0)};
        case Signature::Shuffle: expect(1, Scalar::U32, "the unit or distance"); return {operand(0)};
        case Signature::Mask: expect(0, Scalar::Bool, "the condition"); return {Scalar::U64};
        case Signature::Ballot: expect(0, Scalar::Bool, "the condition"); return {Type(Scalar::U32, 4)};
        case Signature::Elect: return {Scalar::Bool};
        case Signature::Builtin:
            if (op_.target >= builtin_names.size()) fail("there is no such builtin");
            return {is_address_sized(op_.builtin()) ? kernel_.address : Scalar::U32};
        case Signature::Length: memory(); return {kernel_.address};
        case Signature::Load: access(false); return {op_.type};
        case Signature::Store:
            access(true);
            expect(1, op_.type, "the stored value");
            return {};
        case Signature::LoadLanes: return loaded_lanes();
        case Signature::StoreLanes: stored_lanes(); return {};
        case Signature::Atomic: return {atomic()};
        case Signature::AtomicStore: atomic(); return {};
        case Signature::Sync: return {};
        case Signature::Matrix: return matrix_result_types(kernel_, op_);
        case Signature::Async: return async_result_types(kernel_, op_);
        case Signature::Variable: return variable();
        case Signature::Control: return control();
        }
        return {};
    }

private:
    [[noreturn]] void fail(const std::string& cause) const { reject(kernel_, op_.location, cause); }
    std::string name() const {
        return fmt::format("`{}`", info_.spelling.empty() ? info_.name : info_.spelling);
    }
    Type operand(std::size_t i) const { return op_.operands[i].type; }

    void expect_count(std::size_t count) const {
        if (op_.operands.size() != count)
            fail(fmt::format("{} takes {} operand{}, not {}", name(), count, count == 1 ? "" : "s",
                             op_.operands.size()));
    }

    void expect(std::size_t i, Type type, std::string_view role) const {
        if (i >= op_.operands.size()) fail(fmt::format("{} is missing", role));
        if (operand(i) != type)
            fail(fmt::format("{} must be {}, not {}", role, to_string(type), to_string(operand(i))));
    }

    Type accepted(Type type) const {
        if (!is_in(type.scalar, info_.families))
            fail(fmt::format(
                "{} takes {}, not {}{}", name(), describe_families(info_.families), to_string(type),
                is_in(type.scalar, family::minifloat | family::packed) ? "; convert it with `as f32` first"
                                                                       : ""));
        return type;
    }

    /// The one type of the operands from `first` on.
    Type common(std::size_t first) const {
        for (std::size_t i = first + 1; i < op_.operands.size(); ++i)
            if (operand(i) != operand(first))
                fail(fmt::format("{} needs operands of one type, not {} and {}{}", name(),
                                 to_string(operand(first)), to_string(operand(i)),
                                 operand(i).scalar != operand(first).scalar ? "; convert one of them" : ""));
        return accepted(operand(first));
    }

    Type complex() const {
        const Type part = common(0);
        if (part.scalar != Scalar::F32 && part.scalar != Scalar::F64)
            fail("a complex number's parts are f32 or f64, not " + to_string(part));
        return part.with(part.scalar == Scalar::F32 ? Scalar::C32 : Scalar::C64);
    }

    Type conversion() const {
        const Type from = operand(0);
        const Type to = op_.type;
        const auto refuse = [&](std::string_view verb, std::string_view reason) {
            fail(fmt::format("cannot {} {} as {}: {}", verb, to_string(from), to_string(to), reason));
        };
        if (op_.code == Opcode::Cast) {
            if (from.lanes * packing_of(from.scalar) != to.lanes * packing_of(to.scalar))
                refuse("convert", "the numbers of lanes differ");
            if (to.lanes > max_line_lanes) refuse("convert", "a line has at most 64 lanes");
            if (is_complex(from.scalar) && !is_complex(to.scalar))
                refuse("convert", "take `real`, `imag` or `abs`");
        } else if (from.scalar == Scalar::Bool || to.scalar == Scalar::Bool) {
            refuse("reinterpret", "bool has no fixed bits");
        } else if (from.bytes() != to.bytes()) {
            refuse("reinterpret", fmt::format("they have {} and {} bytes", from.bytes(), to.bytes()));
        }
        return to;
    }

    Type line() const {
        const std::size_t lanes = op_.operands.size();
        if (lanes == 0 || lanes > max_line_lanes)
            fail(fmt::format("a line has 1 to {} lanes, not {}", max_line_lanes, lanes));
        for (std::size_t i = 0; i < lanes; ++i)
            expect(i, operand(0).scalar, "each lane");
        return {operand(0).scalar, static_cast<unsigned>(lanes)};
    }

    const Memory& memory() const {
        if (op_.target >= kernel_.memories.size()) fail("there is no such array");
        const Memory& array = kernel_.memories[op_.target];
        if (array.holds == Holds::Barriers && op_.code != Opcode::Free)
            fail(fmt::format("`{}` holds barriers, not data", array.name));
        return array;
    }

    void access(bool writes) const {
        const Memory& target = memory();
        if (op_.operands.empty() || (operand(0) != Scalar::U32 && operand(0) != Scalar::U64))
            expect(0, kernel_.address, "the index");
        if (writes && !target.writable)
            fail(fmt::format("`{}` is read-only{}", target.name,
                             target.space == Space::Global ? "; declare it `mut`" : ""));
    }

    void expect_lane(Type held) const {
        if (held != op_.type.scalar && held != widened(op_.type.scalar))
            fail(fmt::format("{} cannot hold a lane of {}", to_string(held), to_string(op_.type)));
    }

    Types loaded_lanes() const {
        access(false);
        const Type held = op_.results.empty() ? op_.type.scalar : op_.result().type;
        expect_lane(held);
        Types lanes(op_.type.lanes, held);
        return lanes;
    }

    void stored_lanes() const {
        expect_count(1 + op_.type.lanes);
        access(true);
        expect_lane(common(1));
    }

    Type atomic() const {
        access(op_.code != Opcode::AtomicLoad);
        if (memory().space != Space::Global && memory().space != Space::Shared)
            fail(fmt::format("{} needs a `mut` buffer or a shared array, and `{}` is neither", name(),
                             memory().name));
        accepted(op_.type);
        // A CPU may trap on an atomic that is not aligned, and a buffer is aligned only for its own elements.
        if (memory().space == Space::Global &&
            size_of(op_.type.scalar) > size_of(component_of(memory().element.scalar)))
            fail(fmt::format("{} cannot view `{}` as the wider {}; declare the buffer with that type", name(),
                             memory().name, to_string(op_.type.scalar)));
        const Type held = op_.results.empty() ? op_.type : op_.result().type;
        if (held != op_.type) expect_lane(held);
        for (std::size_t i = 1; i < op_.operands.size(); ++i)
            expect(i, held, "the atomic's operand");
        return held;
    }

    Types variable() const {
        if (op_.target >= kernel_.variables.size()) fail("there is no such variable");
        const Variable& target = kernel_.variables[op_.target];
        if (op_.code == Opcode::Get) return {target.type};
        if (operand(0) != target.type) expect(0, target.type, fmt::format("the value for `{}`", target.name));
        return {};
    }

    void expect_regions(std::size_t count, const Types& arguments, const Types& yields) const {
        if (op_.regions.size() != count)
            fail(fmt::format("{} has {} regions, not {}", name(), count, op_.regions.size()));
        for (const Region& region : op_.regions) {
            if (types_of(region.arguments) != arguments)
                fail(fmt::format("a region of {} has the wrong arguments", name()));
            if (types_of(region.yields) != yields)
                fail(fmt::format("a region of {} yields the wrong types", name()));
        }
    }

    void expect_integer(std::string_view role) const {
        if (op_.operands.empty() || operand(0).is_line() || !is_integer(operand(0).scalar))
            fail(fmt::format("{} must be an integer, not {}", role,
                             op_.operands.empty() ? "nothing" : to_string(operand(0))));
    }

    void cases() const {
        expect_integer("what is matched");
        std::unordered_map<u64, int> seen;
        for (std::size_t i = 1; i < op_.operands.size(); ++i) {
            expect(i, operand(0), "a case");
            if (!op_.operands[i].is_constant) fail("a case must be a constant");
            if (seen[op_.operands[i].bits()]++ > 0) fail("two cases have the same value");
        }
        expect_regions(op_.operands.size(), {}, {});
    }

    void printed() const {
        if (op_.target >= kernel_.formats.size()) fail("there is no such format");
        const PrintFormat format(kernel_.formats[op_.target], types_of(op_.operands));
        if (!format.fault().empty()) fail(format.fault());
    }

    Types control() const {
        switch (op_.code) {
        case Opcode::If: {
            expect_count(1);
            expect(0, Scalar::Bool, "the condition");
            Types yielded = op_.regions.empty() ? Types{} : types_of(op_.regions[0].yields);
            expect_regions(2, {}, yielded);
            return yielded;
        }
        case Opcode::Loop:
            expect_regions(1, types_of(op_.operands), types_of(op_.operands));
            for (const Op& exit : op_.regions[0].ops)
                if (exit.code == Opcode::BreakIf && !exit.operands.empty())
                    return types_of({exit.operands.begin() + 1, exit.operands.end()});
            return types_of(op_.results);
        case Opcode::BreakIf: expect(0, Scalar::Bool, "the condition"); return {};
        case Opcode::For:
            expect_count(3);
            expect_integer("a loop's start");
            expect(1, operand(0), "the loop's end");
            expect(2, operand(0), "the loop's step");
            expect_regions(1, {operand(0)}, {});
            return {};
        case Opcode::Switch: cases(); return {};
        case Opcode::Print: printed(); return {};
        case Opcode::StoreLane:
            expect_count(3);
            access(true);
            expect(1, Scalar::U32, "the lane number");
            expect(2, op_.type.scalar, "the stored value");
            return {};
        case Opcode::Free:
            if (memory().space != Space::Shared)
                fail(fmt::format("`free` takes a shared array, which `{}` is not", memory().name));
            return {};
        case Opcode::Suspend:
        case Opcode::Probe: return {};
        default: expect_count(0); return {};
        }
    }

    const Kernel& kernel_;
    const Op& op_;
    const OpInfo& info_;
};

} // namespace

Types result_types(const Kernel& kernel, const Op& op) {
    return Typing(kernel, op).results();
}

Types types_of(const Values& values) {
    Types types;
    types.reserve(values.size());
    for (const Value value : values)
        types.push_back(value.type);
    return types;
}

} // namespace cuberef::ir
