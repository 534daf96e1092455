// The checker against a naive one, which lists every access of a random kernel and compares every pair.
#include "marked.hpp"

#include <fmt/core.h>

#include <random>
#include <set>

namespace cuberef::test {
namespace {

enum class Kind : u8 { Read, Write, AtomicAdd, AtomicLoad, SyncCube, SyncStorage, SyncPlane };
/// `Bytes` and `Words` are the same memory.
enum class Place : u8 { Shared, Words, Bytes };

constexpr u32 words = 2100;
constexpr u32 plane = 4;
constexpr u32 first_line = 4;

/// One line. Units with `selector % modulus == 0` take part; the selector of a plane barrier is the plane.
struct Statement {
    Kind kind;
    Place place;
    u32 modulus;
    u32 per_unit, per_cube, per_turn, offset, flip;

    u32 length() const { return place == Place::Bytes ? 4 * words : words; }
    u32 index(u32 cube, u32 unit, u32 turn) const {
        return (((unit ^ flip) * per_unit) + cube * per_cube + turn * per_turn + offset) % length();
    }
    bool writes() const { return kind == Kind::Write || kind == Kind::AtomicAdd; }
    bool is_atomic() const { return kind == Kind::AtomicAdd || kind == Kind::AtomicLoad; }

    std::string text() const {
        if (kind == Kind::SyncCube) return "sync_cube();";
        if (kind == Kind::SyncStorage) return "sync_storage();";
        if (kind == Kind::SyncPlane)
            return fmt::format("if PLANE_POS % {} == 0 {{ sync_plane(); }}", modulus);
        const std::string element =
            fmt::format("{}[((UNIT_POS ^ {}) * {} + CUBE_POS * {} + turn * {} + {}) % {}]",
                        std::array{"tile", "words", "bytes"}[static_cast<int>(place)], flip, per_unit,
                        per_cube, per_turn, offset, length());
        const auto form =
            std::array{"let v = {};", "{} = 1;", "atomic_add({}, 1);", "let v = atomic_load({});"};
        return fmt::format("if UNIT_POS % {} == 0 {{ {} }}", modulus,
                           fmt::format(fmt::runtime(form.at(static_cast<int>(kind))), element));
    }
};

struct Case {
    u32 cubes, units, turns;
    bool separate_barriers;
    std::vector<Statement> statements{};

    std::string text() const {
        std::string body;
        for (const Statement& statement : statements)
            body += statement.text() + "\n";
        return fmt::format("kernel k(words: mut [u32], bytes: mut [u8]) {{\nshared tile: [u32; {}];\nfor "
                           "turn in 0..{} {{\n{}}}\n}}",
                           words, turns, body);
    }
};

Case random_case(std::mt19937& random) {
    const auto pick = [&](std::initializer_list<u32> choices) {
        return std::data(choices)[random() % choices.size()];
    };
    Case made{pick({1, 1, 2, 3}), pick({2, 4, 7, 16, 33}), pick({1, 2}), random() % 3 == 0};
    const u32 base = pick({0, 1000});
    for (u32 count = 2 + random() % 6; count > 0; --count) {
        const auto kind = static_cast<Kind>(pick({0, 0, 0, 1, 1, 1, 2, 3, 4, 4, 5, 6, 6}));
        const auto place = static_cast<Place>(kind > Kind::Write ? pick({0, 1}) : pick({0, 0, 1, 1, 2}));
        const u32 scale = place == Place::Bytes ? pick({4, 4, 1}) : 1;
        made.statements.push_back({kind, place, pick({1, 1, 1, 2, 64}), scale * pick({1, 1, 1, 1, 2, 0}),
                                   scale * pick({40, 40, 40, 0, 16}), scale * pick({0, 0, 1}),
                                   scale * (base + pick({0, 0, 0, 1, 30})) + (scale == 4 ? pick({0, 3}) : 0),
                                   pick({0, 0, 1, 4})});
    }
    return made;
}

using LinePairs = std::set<std::pair<u32, u32>>;

LinePairs naive_races(const Case& tested) {
    struct Access {
        u32 cube, unit, step, begin, end;
    };
    const auto size = static_cast<u32>(tested.statements.size());
    const auto statement = [&](u32 step) { return tested.statements[step % size]; };
    std::vector<Access> accesses;
    for (u32 step = 0; step < tested.turns * size; ++step) {
        const Statement now = statement(step);
        const u32 bytes = now.place == Place::Bytes ? 1 : 4;
        for (u32 cube = 0; cube < tested.cubes && now.kind < Kind::SyncCube; ++cube) {
            for (u32 unit = 0; unit < tested.units; unit += now.modulus) {
                const u32 begin = now.index(cube, unit, step / size) * bytes;
                accesses.push_back({cube, unit, step, begin, begin + bytes});
            }
        }
    }
    const auto are_ordered = [&](const Access& a, const Access& b, bool shared) {
        if (a.cube != b.cube) return shared;
        bool ordered = a.unit == b.unit;
        for (u32 step = a.step; step < b.step; ++step) {
            const Statement between = statement(step);
            ordered |= between.kind == Kind::SyncCube && (shared || !tested.separate_barriers);
            ordered |= between.kind == Kind::SyncStorage && (!shared || !tested.separate_barriers);
            ordered |= between.kind == Kind::SyncPlane && a.unit / plane == b.unit / plane &&
                       a.unit / plane % between.modulus == 0;
        }
        return ordered;
    };
    LinePairs races;
    for (auto a = accesses.begin(); a != accesses.end(); ++a) {
        for (auto b = a + 1; b != accesses.end(); ++b) {
            if (a->end <= b->begin || b->end <= a->begin) continue;
            const Statement first = statement(a->step), second = statement(b->step);
            const bool shared = first.place == Place::Shared;
            if (shared == (second.place == Place::Shared) && (first.writes() || second.writes()) &&
                !(first.is_atomic() && second.is_atomic()) && !are_ordered(*a, *b, shared))
                races.insert(std::minmax({first_line + a->step % size, first_line + b->step % size}));
        }
    }
    return races;
}

LinePairs found_races(const Case& tested, const Device& device) {
    std::vector<u32> memory(words);
    const std::span bytes(reinterpret_cast<u8*>(memory.data()), 4 * words);
    LinePairs races;
    for (const Finding& finding :
         device.launch(Program::parse(tested.text()).kernel(), tested.cubes, tested.units, memory, bytes)
             .findings)
        if (finding.kind == FindingKind::Race)
            races.insert(std::minmax(finding.places[0].line, finding.places[1].line));
    return races;
}

TEST(HappensBefore, TheCheckerFindsExactlyThePairsOfLinesThatRace) {
    constexpr int cases = 1500;
    std::mt19937 random(4);
    int clean = 0;
    for (int i = 0; i < cases; ++i) {
        const Case tested = random_case(random);
        const Device device({.plane = plane,
                             .profile = tested.separate_barriers ? "metal" : "default",
                             .check = true,
                             .schedule = static_cast<u64>(i % 2 == 0 ? 0 : i)});
        const LinePairs expected = naive_races(tested);
        clean += expected.empty() ? 1 : 0;
        ASSERT_EQ(found_races(tested, device), expected)
            << "case " << i << ", " << tested.cubes << " cubes of " << tested.units << "\n"
            << tested.text();
    }
    // Both answers must be common, or agreement says little.
    EXPECT_GT(clean, cases / 4);
    EXPECT_GT(cases - clean, cases / 4);
}

} // namespace
} // namespace cuberef::test
