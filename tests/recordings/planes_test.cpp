// Shuffles, votes and float atomics against an NVIDIA H100.
//
// h100_planes.bin holds columns of little-endian u32, each after its length. For a cube of 64 units and then
// one of 45: the values; 32 rows of selectors; 16 rows of predicates; the four shuffles at width 32; ballot,
// any and all. Then for `atomicAdd` on a shared f32: the cell, the operand, the result, and the cell
// afterwards.
#include "support/engines.hpp"

#include <cuberef/program.hpp>

#include <fmt/core.h>

#include <fstream>

namespace cuberef::test {
namespace {

using Column = std::vector<u32>;

std::vector<Column> recorded_columns() {
    std::ifstream file(CUBEREF_SOURCE_DIR "/tests/recordings/h100_planes.bin", std::ios::binary);
    std::vector<Column> columns;
    for (u32 length = 0; file.read(reinterpret_cast<char*>(&length), sizeof length);)
        file.read(reinterpret_cast<char*>(columns.emplace_back(length).data()), length * sizeof(u32));
    return columns;
}

constexpr std::size_t columns_per_cube = 10;

class Recordings : public OnEachEngine {
protected:
    /// Evaluates `expression` of `v` and `s` in one cube for each row of `rows`.
    static Column run(const std::string& expression, const Column& values, const Column& rows) {
        const Program program =
            Program::parse("kernel k(values: [u32], rows: [u32], out: mut [u32]) { let v = values[UNIT_POS]; "
                           "let s = rows[ABSOLUTE_POS]; out[ABSOLUTE_POS] = " +
                           expression + "; }");
        Column out(rows.size());
        Device({.engine = GetParam()})
            .launch(program.kernel(), rows.size() / values.size(), values.size(), values, rows, out);
        return out;
    }
};

TEST_P(Recordings, ShufflesAndVotesMatch) {
    const std::vector<Column> columns = recorded_columns();
    for (const std::size_t first : {std::size_t{0}, columns_per_cube}) {
        std::size_t next = first + 3;
        for (const char* shuffle : {"plane_shuffle(v, s)", "plane_shuffle_up(v, s)",
                                    "plane_shuffle_down(v, s)", "plane_shuffle_xor(v, s)"})
            EXPECT_EQ(run(shuffle, columns.at(first), columns.at(first + 1)), columns.at(next++)) << shuffle;
        for (const char* vote :
             {"plane_ballot(s != 0)[0]", "plane_any(s != 0) as u32", "plane_all(s != 0) as u32"})
            EXPECT_EQ(run(vote, columns.at(first), columns.at(first + 2)), columns.at(next++)) << vote;
    }
}

// On a buffer the card flushes subnormals. Here both kinds of memory act as its shared memory does.
TEST_P(Recordings, FloatAtomicsMatch) {
    const std::vector<Column> columns = recorded_columns();
    const auto column = [&](std::size_t i) { return columns.at(2 * columns_per_cube + i); };
    for (const char* cell : {"s[0]", "view::<f32>(cells)[CUBE_POS]"}) {
        const Program program =
            Program::parse(fmt::format(R"(kernel k(cells: mut [u32], operands: [u32], olds: mut [u32]) {{
            shared s: [f32; 1];
            s[0] = reinterpret::<f32>(cells[CUBE_POS]);
            olds[CUBE_POS] = reinterpret::<u32>(atomic_add({0}, reinterpret::<f32>(operands[CUBE_POS])));
            cells[CUBE_POS] = reinterpret::<u32>({0});
        }})",
                                       cell));
        Column cells = column(0);
        Column olds(cells.size());
        Device({.engine = GetParam()}).launch(program.kernel(), cells.size(), 1, cells, column(1), olds);
        EXPECT_EQ(olds, column(2)) << cell;
        EXPECT_EQ(cells, column(3)) << cell;
    }
}

CUBEREF_ON_EACH_ENGINE(Recordings);

} // namespace
} // namespace cuberef::test
