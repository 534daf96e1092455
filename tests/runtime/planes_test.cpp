#include "runtime/on_device.hpp"

#include <random>

namespace cuberef::test {
namespace {

CUBEREF_ON_DEVICE(Planes);

/// One plane, as one of its active units sees it. Units that are inactive or absent hold nothing.
struct View {
    std::vector<std::optional<u32>> values;
    u32 lane;
    /// The unit's own second operand.
    u32 other;

    u32 width() const { return values.size(); }
    u32 from(u32 source) const { return values[source % width()].value_or(0); }

    /// Over the active units below `end`.
    u32 fold(u32 end, u32 result, u32 (*combine)(u32, u32)) const {
        for (u32 i = 0; i < end; ++i)
            if (const auto value = values[i]) result = combine(result, *value);
        return result;
    }

    /// Word `word` of the set of units whose value is odd.
    u32 ballot(u32 word) const {
        u32 bits = 0;
        for (u32 i = 32 * word; i < std::min(width(), 32 * word + 32); ++i)
            bits |= (from(i) & 1) << (i % 32);
        return bits;
    }

    /// The xor butterfly over `count` units from `first`: a balanced tree without the inactive leaves.
    std::optional<f32> tree_sum(u32 first, u32 count) const {
        if (count == 1) {
            const auto value = values[first];
            return value ? std::optional(static_cast<f32>(*value)) : std::nullopt;
        }
        const auto low = tree_sum(first, count / 2);
        const auto high = tree_sum(first + count / 2, count / 2);
        if (low && high) return *low + *high;
        return low ? low : high;
    }
};

u32 add(u32 a, u32 b) {
    return a + b;
}
u32 multiply(u32 a, u32 b) {
    return a * b;
}

struct Model {
    std::string_view expression;
    u32 (*expected)(const View&);
};

const auto models = std::to_array<Model>({
    {"plane_elect() as u32",
     [](const View& p) -> u32 { return p.fold(p.lane, 1, [](u32, u32) { return 0U; }); }},
    {"plane_all(v % 16 != 0) as u32",
     [](const View& p) {
         return p.fold(p.width(), 1, [](u32 all, u32 v) { return v % 16 != 0 ? all : 0; });
     }},
    {"plane_any(v % 16 == 0) as u32",
     [](const View& p) {
         return p.fold(p.width(), 0, [](u32 any, u32 v) { return v % 16 == 0 ? 1 : any; });
     }},
    {"plane_ballot(v % 2 == 1)[0]", [](const View& p) { return p.ballot(0); }},
    {"plane_ballot(v % 2 == 1)[1]", [](const View& p) { return p.ballot(1); }},
    {"plane_ballot(true)[2] | plane_ballot(true)[3]", [](const View&) { return 0U; }},
    {"plane_mask(v % 2 == 1) as u32", [](const View& p) { return p.ballot(0); }},
    {"plane_broadcast(v, 2)", [](const View& p) { return p.from(2); }},
    {"plane_shuffle(v, other)", [](const View& p) { return p.from(p.other); }},
    {"plane_shuffle_xor(v, other)", [](const View& p) { return p.from(p.lane ^ p.other); }},
    {"plane_shuffle_xor(v, 1)", [](const View& p) { return p.from(p.lane ^ 1); }},
    {"plane_shuffle_up(v, other)",
     [](const View& p) {
         const u32 distance = p.other % std::max<u32>(p.width(), 32);
         return p.from(distance <= p.lane ? p.lane - distance : p.lane);
     }},
    {"plane_shuffle_down(v, other)",
     [](const View& p) {
         const u32 source = p.lane + p.other % std::max<u32>(p.width(), 32);
         return p.from(source < p.width() ? source : p.lane);
     }},
    // A uniform or affine operand must not hide that its source is inactive.
    {"plane_shuffle(7, other)", [](const View& p) { return p.values[p.other % p.width()] ? 7U : 0U; }},
    {"plane_shuffle(UNIT_POS_PLANE + 1, 3)",
     [](const View& p) { return p.values[3 % p.width()] ? 3 % p.width() + 1 : 0; }},
    {"plane_sum(1)", [](const View& p) { return p.fold(p.width(), 0, [](u32 n, u32) { return n + 1; }); }},
    {"plane_sum(v)", [](const View& p) { return p.fold(p.width(), 0, add); }},
    {"plane_prod(v | 1)",
     [](const View& p) { return p.fold(p.width(), 1, [](u32 a, u32 v) { return a * (v | 1); }); }},
    {"plane_min(v)",
     [](const View& p) { return p.fold(p.width(), ~0U, [](u32 a, u32 b) { return std::min(a, b); }); }},
    {"plane_max(v)",
     [](const View& p) { return p.fold(p.width(), 0, [](u32 a, u32 b) { return std::max(a, b); }); }},
    {"plane_inclusive_sum(v)", [](const View& p) { return p.fold(p.lane + 1, 0, add); }},
    {"plane_exclusive_sum(v)", [](const View& p) { return p.fold(p.lane, 0, add); }},
    {"plane_inclusive_prod(v)", [](const View& p) { return p.fold(p.lane + 1, 1, multiply); }},
    {"plane_exclusive_prod(v)", [](const View& p) { return p.fold(p.lane, 1, multiply); }},
    {"plane_sum(v as u8) as u32", [](const View& p) { return p.fold(p.width(), 0, add) % 256; }},
    {"(plane_shuffle((v as u64) << 32, other) >> 32) as u32", [](const View& p) { return p.from(p.other); }},
    {"plane_sum(u32x2(1, v))[1]", [](const View& p) { return p.fold(p.width(), 0, add); }},
    // Rounding shows the order of the additions.
    {"plane_sum(v as f32) as u64 as u32",
     [](const View& p) { return static_cast<u32>(static_cast<u64>(p.tree_sum(0, p.width()).value_or(0))); }},
});

constexpr u32 untouched = 0xABABABAB;

/// `control` is a statement in which `{}` runs for the units whose `active` is not 0.
Kernel all_ops(std::string_view control) {
    std::string body;
    for (std::size_t i = 0; i < models.size(); ++i)
        body += fmt::format("out[ABSOLUTE_POS * {} + {}] = {};\n", models.size(), i, models[i].expression);
    return parse("kernel k(values: [u32], others: [u32], flags: [u32], out: mut [u32]) {\n"
                 "let v = values[ABSOLUTE_POS]; let other = others[ABSOLUTE_POS]; let active = "
                 "flags[ABSOLUTE_POS];\n" +
                 fmt::format(fmt::runtime(control), body) + "}");
}

/// Cube c has about c of every `cubes - 1` units active, or all of them without `diverge`.
void expect_models(const Device& device, const Kernel& kernel, u32 units, bool diverge) {
    constexpr u32 cubes = 5;
    const u32 width = device.options().plane;
    std::mt19937 random(width);
    std::vector<u32> values, others, flags;
    for (u32 i = 0; i < cubes * units; ++i) {
        values.push_back(random());
        others.push_back(random() % (2 * width));
        flags.push_back(!diverge || random() % (cubes - 1) < i / units ? 1 : 0);
    }
    std::vector<u32> out(values.size() * models.size(), untouched);
    device.launch(kernel, cubes, units, values, others, flags, out);

    for (u32 i = 0; i < values.size(); ++i) {
        View view{std::vector<std::optional<u32>>(width), i % units % width, others[i]};
        const u32 first = i - view.lane;
        for (u32 lane = 0; lane < width && first % units + lane < units; ++lane)
            if (flags[first + lane] != 0) view.values[lane] = values[first + lane];
        for (std::size_t op = 0; op < models.size(); ++op)
            ASSERT_EQ(out[i * models.size() + op], flags[i] != 0 ? models[op].expected(view) : untouched)
                << models[op].expression << " in unit " << i << ", cubes of " << units << ", planes of "
                << width;
    }
}

constexpr std::array widths{1U, 4U, 8U, 16U, 32U, 64U};

TEST_P(Planes, WholePlanes) {
    const Kernel kernel = all_ops("{}");
    for (const u32 width : widths)
        expect_models(device({.plane = width}), kernel, 2 * width, false);
}

TEST_P(Planes, PartialPlanes) {
    const Kernel kernel = all_ops("{}");
    for (const u32 width : widths)
        expect_models(device({.plane = width}), kernel, width + width / 2 + 1, false);
    expect_models(device({.plane = 32}), kernel, 3, false);
}

TEST_P(Planes, InABranch) {
    const Kernel kernel = all_ops("if active != 0 {{ {} }}");
    for (const u32 width : widths)
        expect_models(device({.plane = width}), kernel, 2 * width + 3, true);
}

TEST_P(Planes, AfterOthersHaveLeft) {
    expect_models(device({.plane = 64}), all_ops("if active == 0 {{ return; }} {}"), 100, true);
    expect_models(device({.plane = 8}), all_ops("for k in 0..active {{ {} }}"), 29, true);
}

} // namespace
} // namespace cuberef::test
