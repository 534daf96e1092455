// Barrier objects and copies against a naive checker, in which each unit has the set of accesses that it
// knows to be over.
#include "marked.hpp"

#include <fmt/core.h>

#include <bitset>
#include <random>
#include <set>

namespace cuberef::test {
namespace {

enum class Kind : u8 { Read, Write, Copy, Arrive, Wait, SyncPlane, SyncCube };

constexpr u32 units = 12, plane = 4, barriers = 3, cells = 40, first_line = 2;

/// One line, for `count` units from `first` on.
struct Statement {
    Kind kind;
    u32 barrier, first, count, offset;

    u32 cell(u32 unit) const { return (unit + offset) % cells; }
    std::string text() const {
        if (kind == Kind::SyncCube) return "sync_cube();";
        if (kind == Kind::SyncPlane) return "sync_plane();";
        const auto forms = std::array{"let v = {0};", "{0} = 1;", "memcpy_async({1}, x[0], {0}, 1);",
                                      "barrier_arrive({1});", "barrier_wait({1}, 0);"};
        return fmt::format("if UNIT_POS - {} < {} {{ {} }}", first, count,
                           fmt::format(fmt::runtime(forms.at(static_cast<int>(kind))),
                                       fmt::format("s[(UNIT_POS + {}) % {}]", offset, cells),
                                       fmt::format("b[{}]", barrier)));
    }
};

/// Each barrier has one phase. Its copies come before its arrivals and its waits after, so nothing deadlocks.
std::vector<Statement> random_statements(std::mt19937& random) {
    const auto below = [&](std::size_t count) { return static_cast<u32>(random() % count); };
    const auto any = [&](Kind kind, u32 barrier) {
        const u32 first = below(3) == 0 ? below(units) : 0;
        return Statement{kind, barrier, first, first == 0 ? units : 1 + below(units - first),
                         std::array<u32, 5>{0, 0, 1, 13, 26}[below(5)]};
    };
    std::vector<Statement> list;
    const auto insert = [&](std::size_t from, const Statement& statement) {
        const std::size_t at = from + below(list.size() - from + 1);
        list.insert(list.begin() + static_cast<std::ptrdiff_t>(at), statement);
        return at + 1;
    };
    for (u32 barrier = 0; barrier < barriers; ++barrier) {
        Statement step = any(Kind::Copy, barrier);
        const std::size_t after_copy = below(2) == 0 ? insert(0, step) : 0;
        step.kind = Kind::Arrive;
        insert(insert(after_copy, step), any(Kind::Wait, barrier));
    }
    for (const Kind kind : {Kind::Read, Kind::Write, Kind::Read, Kind::SyncPlane, Kind::SyncCube})
        if (below(3) > 0) insert(0, any(kind, 0));
    return list;
}

std::string text_of_kernel(const std::vector<Statement>& statements) {
    std::string head =
        fmt::format("kernel k(x: [u32]) {{ shared s: [u32; {}]; shared b: [barrier; {}];", cells, barriers);
    std::string body;
    for (const Statement& statement : statements) {
        body += statement.text() + "\n";
        if (statement.kind == Kind::Arrive)
            head += fmt::format("if UNIT_POS == 0 {{ barrier_init(b[{}], {}); }}", statement.barrier,
                                statement.count);
    }
    return head + "sync_cube();\n" + body + "}";
}

using LinePairs = std::set<std::pair<u32, u32>>;

LinePairs naive_races(const std::vector<Statement>& statements) {
    using Known = std::bitset<128>;
    struct Access {
        u32 line, cell;
        bool writes;
    };
    std::vector<Access> accesses;
    std::array<Known, units> known{};
    std::array<Known, barriers> released{};
    LinePairs races;
    for (u32 line = first_line; const Statement& now : statements) {
        const std::array<Known, units> before = known;
        for (u32 unit = 0; unit < units; ++unit) {
            for (u32 other = 0; other < units; ++other)
                if (now.kind == Kind::SyncCube ||
                    (now.kind == Kind::SyncPlane && unit / plane == other / plane))
                    known[unit] |= before[other];
            if (unit - now.first >= now.count) continue;
            if (now.kind == Kind::Arrive) released[now.barrier] |= known[unit];
            if (now.kind == Kind::Wait) known[unit] |= released[now.barrier];
            if (now.kind > Kind::Copy) continue;
            const Access access{line, now.cell(unit), now.kind != Kind::Read};
            for (std::size_t i = 0; i < accesses.size(); ++i)
                if (accesses[i].cell == access.cell && (accesses[i].writes || access.writes) &&
                    !known[unit][i])
                    races.emplace(accesses[i].line, line);
            (now.kind == Kind::Copy ? released[now.barrier] : known[unit]).set(accesses.size());
            accesses.push_back(access);
        }
        ++line;
    }
    return races;
}

TEST(HappensBefore, BarrierObjectsAndCopiesAgreeWithANaiveChecker) {
    constexpr int cases = 200;
    std::mt19937 random(5);
    int clean = 0;
    for (int i = 0; i < cases; ++i) {
        const std::vector<Statement> statements = random_statements(random);
        const std::string text = text_of_kernel(statements);
        const Device device(
            {.plane = plane, .check = true, .schedule = static_cast<u64>(i % 2 == 0 ? 0 : i)});
        LinePairs found;
        for (const Finding& finding :
             device.launch(Program::parse(text).kernel(), 2, units, std::vector<u32>(1)).findings)
            found.insert(std::minmax(finding.places.front().line, finding.places.back().line));
        const LinePairs expected = naive_races(statements);
        clean += expected.empty() ? 1 : 0;
        ASSERT_EQ(found, expected) << "case " << i << "\n" << text;
    }
    EXPECT_GT(clean, cases / 5);
    EXPECT_GT(cases - clean, cases / 5);
}

} // namespace
} // namespace cuberef::test
