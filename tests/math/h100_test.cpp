// h100.bin holds what an NVIDIA H100 computed (CUDA 13.0, the PTX instructions, no fast math) for edge
// cases and random operands. It is a sequence of columns: a line `NAME TYPE COUNT`, then that many
// little-endian elements. Columns named `Input` are the operands of the ops whose results follow them.

#include "ir/float_format.hpp"
#include "math/on_each_engine.hpp"

#include <cmath>
#include <fstream>

namespace cuberef::math_test {
namespace {

struct Recording {
    Columns inputs;
    std::vector<Opcode> codes;
    Columns results;
};

std::vector<Recording> read_recordings() {
    std::ifstream file(CUBEREF_SOURCE_DIR "/tests/math/h100.bin", std::ios::binary);
    std::vector<Recording> recordings;
    std::string name;
    std::string type;
    std::size_t count = 0;
    while (file >> name >> type >> count) {
        const auto element = std::ranges::find(scalar_table, type, &ScalarInfo::name) - scalar_table.begin();
        const RawBuffer column(static_cast<Scalar>(element), count);
        file.ignore().read(reinterpret_cast<char*>(column.bytes().data()), std::ssize(column.bytes()));
        if (name == "Input") {
            if (recordings.empty() || !recordings.back().results.empty()) recordings.emplace_back();
            recordings.back().inputs.push_back(column);
        } else {
            const auto code = std::ranges::find(ir::op_table, name, &ir::OpInfo::name) - ir::op_table.begin();
            recordings.back().codes.push_back(static_cast<Opcode>(code));
            recordings.back().results.push_back(column);
        }
    }
    return recordings;
}

/// The card's result, less its irregularities: here NaN converts to integer 0, and every NaN is canonical.
u64 regular(const RawBuffer& input, const RawBuffer& recorded, std::size_t i) {
    const Scalar type = recorded.element();
    if (is_integer(type)) return std::isnan(value_at(input, i)) ? 0 : bits_at(recorded, i);
    return std::isnan(value_at(recorded, i)) ? ir::float_format(type).canonical_nan() : bits_at(recorded, i);
}

using H100 = OnEachEngine;
CUBEREF_ON_EACH_ENGINE(H100);

TEST_P(H100, EveryRecordedOpGivesTheSameBits) {
    const std::vector<Recording> recordings = read_recordings();
    ASSERT_EQ(recordings.size(), 38);
    for (const Recording& recording : recordings) {
        const Columns results =
            evaluate(recording.inputs, [&](ir::Builder& builder, const ir::Values& operands) {
                ir::Values values;
                for (std::size_t k = 0; k < recording.codes.size(); ++k)
                    values.push_back(recording.codes[k] == Opcode::Cast
                                         ? builder.cast(operands[0], recording.results[k].element())
                                         : builder.apply(recording.codes[k], operands));
                return values;
            });
        for (std::size_t k = 0; k < results.size(); ++k)
            expect_bits(ir::info(recording.codes[k]).name, recording.inputs, results[k],
                        [&](std::size_t i) { return regular(recording.inputs[0], recording.results[k], i); });
    }
}

} // namespace
} // namespace cuberef::math_test
