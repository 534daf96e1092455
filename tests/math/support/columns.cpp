#include "math/support/columns.hpp"

#include <fmt/core.h>

namespace cuberef::math_test {

u64 bits_at(const RawBuffer& column, std::size_t i) {
    const unsigned size = size_of(column.element());
    u64 bits = 0;
    std::memcpy(&bits, &column.bytes()[i * size], size);
    return bits;
}

RawBuffer column_of(Scalar type, const std::vector<u64>& bits) {
    RawBuffer column(type, bits.size());
    for (std::size_t i = 0; i < bits.size(); ++i)
        std::memcpy(&column.bytes()[i * size_of(type)], &bits[i], size_of(type));
    return column;
}

long double value_at(const RawBuffer& column, std::size_t i) {
    const Scalar type = column.element();
    const u64 bits = bits_at(column, i);
    if (is_float(type)) return decode_float(type, bits);
    if (is_signed(type)) return ir::sign_extend(type, bits);
    return bits;
}

std::string describe(const Columns& inputs, std::size_t i) {
    std::string text;
    for (const RawBuffer& column : inputs)
        text += fmt::format(" {} {:#x} ({})", to_string(column.element()), bits_at(column, i),
                            static_cast<double>(value_at(column, i)));
    return text;
}

Kernel elementwise(const Columns& inputs, const Formula& formula) {
    ir::Kernel kernel{.name = "elementwise"};
    ir::Builder builder(kernel);
    const auto add_buffer = [&](Type element, bool writable) {
        return builder.add_memory({.name = fmt::format("column{}", kernel.memories.size()),
                                   .element = element,
                                   .writable = writable});
    };
    const ir::Value index = builder.builtin(ir::Builtin::AbsolutePos);
    ir::Values operands;
    for (const RawBuffer& column : inputs)
        operands.push_back(builder.load(add_buffer(column.element(), false), index));
    for (const ir::Value result : formula(builder, operands))
        builder.store(add_buffer(result.type, true), index, result);
    builder.finish();
    return Kernel(std::move(kernel));
}

Columns run(const Device& device, const Kernel& kernel, const Columns& inputs) {
    constexpr u32 units = 256;
    const std::size_t cases = inputs.front().size();
    Columns outputs;
    std::vector<Argument> arguments(inputs.begin(), inputs.end());
    for (const Parameter& parameter : kernel.parameters().subspan(inputs.size()))
        arguments.emplace_back(outputs.emplace_back(parameter.type.scalar, cases));
    device.launch(kernel, static_cast<u32>((cases + units - 1) / units), units,
                  std::span<const Argument>(arguments));
    return outputs;
}

Columns evaluate(Engine engine, const Columns& inputs, const Formula& formula) {
    return run(Device({.engine = engine, .threads = 1}), elementwise(inputs, formula), inputs);
}

Formula just(Opcode code) {
    return [code](ir::Builder& builder, const ir::Values& operands) {
        return ir::Values{builder.apply(code, operands)};
    };
}

} // namespace cuberef::math_test
