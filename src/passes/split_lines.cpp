#include "passes/split_lines.hpp"

#include "passes/rewriter.hpp"

namespace cuberef::passes {
namespace {

class LineSplitter final : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    Types convert(Type type) const override {
        Types lanes(type.lanes, type.scalar);
        return lanes;
    }

    void rewrite(const Op& op) override {
        switch (op.code) {
        case Opcode::Load:
        case Opcode::Store: {
            Op access = header_of(op);
            access.code = op.code == Opcode::Load ? Opcode::LoadLanes : Opcode::StoreLanes;
            return bind(op.results, emit_like(access, mapped(op.operands)));
        }
        case Opcode::Splat: return bind(op.result(), Values(op.type.lanes, mapped(op.operands[0])));
        case Opcode::MakeLine: return bind(op.result(), mapped(op.operands));
        case Opcode::Extract: return bind(op.result(), extract(parts(op.operands[0]), operand(op, 1)));
        case Opcode::Insert:
            return bind(op.result(), insert(parts(op.operands[0]), operand(op, 1), operand(op, 2)));
        case Opcode::LineSum: return bind(op.result(), sum(parts(op.operands[0])));
        case Opcode::Dot: return bind(op.result(), dot(op.operands[0], op.operands[1]));
        case Opcode::Magnitude: return bind(op.result(), sqrt(dot(op.operands[0], op.operands[0])));
        case Opcode::Normalize: return bind(op.result(), normalize(op.operands[0]));
        case Opcode::Reinterpret: return bind(op.result(), reinterpret(parts(op.operands[0]), op.type));
        case Opcode::Cast:
            if (packing_of(op.type.scalar) == packing_of(op.operands[0].scalar())) break;
            return bind(op.result(), packing_of(op.type.scalar) > 1
                                         ? pack(parts(op.operands[0]))
                                         : unpack(parts(op.operands[0]), op.type.scalar));
        default: break;
        }
        if (is_atomic(op.code) && op.type.is_line()) return atomic(op);
        if (!op.regions.empty() || op.results.size() != 1 || !op.result().type.is_line()) return copy(op);
        Op scalar = header_of(op);
        scalar.type = op.type.scalar;
        Values lanes;
        for (unsigned lane = 0; lane < op.result().type.lanes; ++lane)
            lanes.push_back(emit_like(scalar, lane_operands(op, lane))[0]);
        bind(op.result(), lanes);
    }

    Values lane_operands(const Op& op, unsigned lane) const {
        Values operands;
        for (const Value value : op.operands)
            operands.push_back(parts(value)[value.type.is_line() ? lane : 0]);
        return operands;
    }

    Values pack(const Values& lanes) {
        const auto nibble = [&](Value lane) {
            return term(lane).cast(Scalar::E2M1).reinterpret(Scalar::U8) & 15;
        };
        Values pairs;
        for (std::size_t i = 0; i < lanes.size(); i += 2) {
            const Term low = nibble(lanes[i]);
            pairs.push_back((low | (nibble(lanes[i + 1]) << 4)).reinterpret(Scalar::E2M1x2));
        }
        return pairs;
    }

    Values unpack(const Values& pairs, Scalar to) {
        Values lanes;
        for (const Value pair : pairs) {
            const Term byte = term(pair).reinterpret(Scalar::U8);
            for (const Term nibble : {byte & 15, byte >> 4})
                lanes.push_back(nibble.reinterpret(Scalar::E2M1).cast(to));
        }
        return lanes;
    }

    // Each lane is atomic by itself. A stray index is first limited, so that scaling cannot wrap it.
    void atomic(const Op& op) {
        const Term index = operand(op, 0);
        const Term first = min(index, value_mask(index.scalar()) / op.type.lanes - 1) * op.type.lanes;
        Op scalar = header_of(op);
        scalar.type = op.type.scalar;
        Values old;
        for (unsigned lane = 0; lane < op.type.lanes; ++lane) {
            Values operands = lane_operands(op, lane);
            operands[0] = first + lane;
            for (const Value result : emit_like(scalar, operands))
                old.push_back(result);
        }
        bind(op.results, old);
    }

    Value extract(const Values& lanes, Term index) {
        if (index.value().is_constant && index.value().bits() < lanes.size())
            return lanes[index.value().bits()];
        Term chosen = term(builder().zero(lanes[0].type));
        for (std::size_t lane = 0; lane < lanes.size(); ++lane)
            chosen = select(equal(index, lane), lanes[lane], chosen);
        return chosen;
    }

    static Values insert(Values lanes, Term index, Term value) {
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
            if (!index.value().is_constant)
                lanes[lane] = select(equal(index, lane), value, lanes[lane]);
            else if (index.value().is(lane))
                lanes[lane] = value;
        }
        return lanes;
    }

    Term sum(const Values& lanes) {
        Term total = term(lanes[0]);
        for (std::size_t lane = 1; lane < lanes.size(); ++lane)
            total = total + lanes[lane];
        return total;
    }

    Term dot(Value left, Value right) {
        Values products = parts(left);
        const Values factors = parts(right);
        for (std::size_t lane = 0; lane < products.size(); ++lane)
            products[lane] = term(products[lane]) * factors[lane];
        return sum(products);
    }

    Values normalize(Value line) {
        const Term length = sqrt(dot(line, line));
        Values lanes = parts(line);
        for (Value& lane : lanes)
            lane = lane / length;
        return lanes;
    }

    /// Regroups the bytes, lane 0 lowest, by way of unsigned integers.
    Values reinterpret(const Values& lanes, Type to) {
        Values words;
        for (const Value lane : lanes) {
            const Term value = term(lane);
            if (is_complex(value.scalar()))
                words.insert(words.end(), {value.apply(Opcode::Real), value.apply(Opcode::Imag)});
            else
                words.push_back(value);
        }
        const Scalar part = component_of(to.scalar);
        words = regroup(words, size_of(part));
        for (Value& word : words)
            word = builder().reinterpret(word, part);
        if (!is_complex(to.scalar)) return words;
        Values pairs;
        for (std::size_t i = 0; i < words.size(); i += 2)
            pairs.push_back(term(words[i]).apply(Opcode::MakeComplex, words[i + 1]));
        return pairs;
    }

    Values regroup(const Values& words, unsigned to_bytes) {
        const unsigned from_bytes = size_of(words[0].scalar());
        if (from_bytes == to_bytes) return words;
        const Scalar to = unsigned_of_size(to_bytes);
        Values result;
        for (std::size_t i = 0; i < words.size(); ++i) {
            const Term word = term(words[i]).reinterpret(unsigned_of_size(from_bytes));
            const std::size_t place = i * from_bytes % to_bytes;
            if (place == 0)
                for (unsigned byte = 0; byte < from_bytes; byte += to_bytes)
                    result.push_back((word >> 8 * byte).cast(to));
            else
                result.back() = result.back() | (word.cast(to) << 8 * place);
        }
        return result;
    }
};

} // namespace

void split_lines(Kernel& kernel) {
    LineSplitter(kernel).run();
}

} // namespace cuberef::passes
