#include "ir/builder.hpp"
#include "listing.hpp"
#include "support/scratch_folder.hpp"
#include "text/literal.hpp"

#include <map>
#include <random>

namespace cuberef::test {
namespace {

using ir::Opcode;
using ir::Value;

constexpr Value word(u32 bits) {
    return ir::constant(Scalar::U32, bits);
}

/// IR that only passes and other front ends make.
class BuiltKernel : public testing::Test {
protected:
    ir::Kernel kernel{.name = "k"};
    ir::Builder builder{kernel};
    u32 out = builder.add_memory({.name = "out", .element = Scalar::U32, .writable = true});

    void expect(const std::string& body, const std::vector<u32>& output) {
        builder.finish();
        const std::string listing = text::print(kernel);
        EXPECT_EQ(listing, "kernel k(out: mut [u32]) {" + body + "}\n");
        EXPECT_EQ(output_of(kernel, output.size()), output);
        EXPECT_EQ(output_of(text::parse_kernel(listing), output.size()), output);
    }
};

TEST_F(BuiltKernel, LoopArgumentsAreAssignedAllAtOnce) {
    const ir::Values carried = builder.open({Scalar::U32, Scalar::U32, Scalar::U32});
    builder.break_if(builder.apply(Opcode::Eq, {carried[2], word(3)}),
                     {carried[0], builder.apply(Opcode::Mul, {carried[1], word(10)})});
    const Value next = builder.apply(Opcode::Add, {carried[2], word(1)});
    const ir::Values results =
        builder.loop({word(1), word(2), word(0)}, builder.close({carried[1], carried[0], next}));
    builder.store(out, word(0), results[0]);
    builder.store(out, word(1), results[1]);
    expect(R"(
    let mut t0 = 1;
    let mut t1 = 2;
    let mut t2 = 0;
    let mut t3 = 0;
    loop {
        if t2 == 3 {
            t3 = t1 * 10;
            break;
        }
        let t4 = t1;
        t1 = t0;
        t2 = t2 + 1;
        t0 = t4;
    }
    out[0] = t0;
    out[1] = t3;
)",
           {2, 10});
}

TEST_F(BuiltKernel, NestedResultsShareOneVariable) {
    const auto is = [&](u32 n) { return builder.apply(Opcode::Eq, {builder.length(out), word(n)}); };
    const Value first = is(0);
    builder.open();
    const ir::Values inner = builder.if_(is(1), {.yields = {word(6)}}, {.yields = {word(7)}});
    builder.store(out, word(0), builder.if_(first, {.yields = {word(5)}}, builder.close(inner))[0]);
    expect(R"(
    let mut t0 = 0;
    if len(out) == 0 {
        t0 = 5;
    } else if len(out) == 1 {
        t0 = 6;
    } else {
        t0 = 7;
    }
    out[0] = t0;
)",
           {6});
}

TEST_F(BuiltKernel, ALoadDoesNotPassAStore) {
    const Value before = builder.apply(Opcode::Add, {builder.load(out, word(0)), word(1)});
    builder.store(out, word(0), word(7));
    builder.store(out, word(1), before);
    expect("\n    let t0 = out[0] + 1;\n    out[0] = 7;\n    out[1] = t0;\n", {7, 1});
}

TEST_F(BuiltKernel, LanesWidenAndNarrow) {
    const Type pair(Scalar::I8, 2);
    const ir::Values stored{word(0), ir::constant(Scalar::I32, 0x1FE), ir::constant(Scalar::I32, 3)};
    builder.append({.code = Opcode::StoreLanes, .type = pair, .target = out, .operands = stored});
    const ir::Values lanes =
        builder.append({.code = Opcode::LoadLanes, .type = pair, .target = out, .operands = {word(0)}},
                       {Scalar::I32, Scalar::I32});
    builder.store(out, word(1), builder.cast(builder.apply(Opcode::Sub, {lanes[1], lanes[0]}), Scalar::U32));
    expect(R"(
    view::<i8x2>(out)[0] = i32x2(510, 3) as i8x2;
    let t0 = view::<i8x2>(out)[0] as i32x2;
    out[1] = (t0[1] - t0[0]) as u32;
)",
           {0x03FE, 5});
}

TEST_F(BuiltKernel, NamesBecomeLegalAndUnique) {
    for (const char* name : {"out", "out", "loop", "2 x", "UNIT_POS", "", "t0"})
        builder.declare(name, word(1));
    expect(R"(
    let mut out_1 = 1;
    let mut out_2 = 1;
    let mut loop_ = 1;
    let mut _2_x = 1;
    let mut UNIT_POS_1 = 1;
    let mut t1 = 1;
    let mut t0 = 1;
)",
           {0});
}

TEST(Printer, LeavesItsOwnStyleUnchanged) {
    const std::string source = R"(#[address(u64)]
kernel k(a: f16, z: c64, x: [f32x4], out: mut [u32]) {
    shared tile: [u32; 8];
    local own: [bool; 2];
    const table: [c32; 2] = [c32(1.0, -0.0), c32(f32::NEG_INFINITY, f32::from_bits(0x7FC00001))];
    let i = ABSOLUTE_POS;
    let mut sum = x[i] * f32x4(0.1) + f32x4(1.0, 2.0, 3.0, 1e+30);
    let third = a / 0.3333 - -(2.0f16);
    let mut w = z * c64(0.1, 0.0);
    #[unroll]
    for j in -2i32..2 step 2 {
        sum = insert(sum, 1, sum[j as u32] + 1u32 as f32);
    }
    while i < len(out) && (out[i] > 0 || !own[0]) {
        atomic_sub(out[i], (1u32 << UNIT_POS) | (tile[0u32] & 3));
    }
    match UNIT_POS {
        1 => {
            sync_plane();
        }
        _ => {
            return;
        }
    }
}
)";
    EXPECT_EQ(stable_listing(source), source);
}

void expect_asynchronous_call_printed(std::string_view name) {
    static const std::map<std::string_view, std::string> operands{
        {"barrier_init", "b[n], n"},
        {"barrier_arrive", "b[n]"},
        {"barrier_arrive_tx", "b[n], n, n"},
        {"barrier_expect_tx", "b[n], n"},
        {"barrier_wait_parity", "b[n], n"},
        {"barrier_wait", "b[n], token"},
        {"barrier_arrive_and_wait", "b[n]"},
        {"commit_copy_async", "b[n]"},
        {"memcpy_async", "b[n], x[n], t[n], n"},
        {"memcpy_async_cooperative", "b[n], x[n], t[n], n"},
        {"memcpy_async_tx", "b[n], x[n], t[n], n"},
        {"copy_async", "x[n], t[n], 4, n"},
        {"tma_load", "b[n], map, t[n], s"},
        {"tma_load_im2col", "b[n], map, t[n], s, s, s, h"},
        {"tma_store", "t[n], map, s"},
        {"tma_commit_group", ""},
        {"tma_wait_group", "1"},
        {"tma_wait_group_read", "1"},
        {"sync_async_proxy_shared", ""}};
    ASSERT_TRUE(operands.contains(name)) << name;
    const std::string call = std::string(name) + "(" + operands.at(name) + ");";
    const std::string listing =
        stable_listing("kernel k(n: u32, s: i32, h: u16, token: u32, x: [u32], map: mut TensorMap<u32>) {"
                       "shared b: [barrier; 2]; shared t: [u32; 64];" +
                       call + "}");
    EXPECT_NE(listing.find(call), std::string::npos) << listing;
}

TEST(Printer, WritesEveryFunctionOfTheOpTable) {
    for (const ir::OpInfo& op : ir::op_table) {
        if (op.spelling.empty() || !std::isalpha(op.spelling[0]) || op.spelling == "len") continue;
        if (op.signature == ir::Signature::Matrix) continue; // tests/model prints these.
        if (op.signature == ir::Signature::Async) {
            expect_asynchronous_call_printed(op.spelling);
            continue;
        }
        // Operands of some type that the op accepts, with u32, i32 or bool where its signature asks.
        std::string operand = "a";
        if ((op.families & family::floating) == 0) operand = (op.families & family::integer) != 0 ? "n" : "z";
        if (op.families == family::boolean) operand = "true";
        std::vector<std::string> operands(op.arity, operand);
        using enum ir::Signature;
        if (op.signature == Atomic || op.signature == AtomicStore) operands.assign(op.arity, "u[0]");
        if (op.signature == Shuffle || op.signature == Power || op.signature == Insert) operands[1] = "1";
        if (op.signature == Select) operands[0] = "true";
        if (op.signature == Complex) operands.assign(2, "v[0]"); // Scalars are printed as `c32(a, a)`.
        std::string call = std::string(op.spelling) + "(";
        for (std::size_t i = 0; i < operands.size(); ++i)
            call += (i > 0 ? ", " : "") + operands[i];
        EXPECT_NE(stable_listing(in_kernel(call + ");")).find(call + ");"), std::string::npos) << call;
    }
}

TEST(Printer, ConstantsKeepTheirBits) {
    std::mt19937_64 random(1);
    for (std::size_t s = 0; s < scalar_table.size(); ++s) {
        const auto type = static_cast<Scalar>(s);
        if (is_complex(type)) continue;
        for (u64 i = 0; i < (size_of(type) == 2 ? 65536 : 4096); ++i) {
            const Value constant = ir::constant(type, size_of(type) <= 2 || i < 16 ? i : random());
            const auto spelled = std::make_shared<std::string>(text::spell(constant, true));
            text::Tokens tokens({"", spelled});
            const text::Literal literal = text::expect_literal(tokens);
            ASSERT_TRUE(tokens.at_end() && literal.type == type && text::fit(literal, type) == constant)
                << *spelled;
        }
    }
}

TEST(Printer, LongChainsOfEarlyExitsStayWithinTheNestingLimit) {
    const std::string exits = repeated("if out[0] == 280 { return; } out[0] += 1;", 300);
    const std::string arms = repeated("if atomic_add(out[0], 1) == 279 { out[1] = 1; } else ", 300) + "{}";
    for (const std::string& body : {exits, arms}) {
        const Kernel kernel(text::parse_kernel("kernel k(out: mut [u32]) {" + body + "}"));
        const std::vector<u32> expected{280, body == arms ? 1U : 0U};
        EXPECT_EQ(output_of(text::parse_kernel(text::print(kernel.ir())), 2), expected);
        EXPECT_EQ(output_of(text::parse_kernel(Device().listing(kernel, 1, Listing::Lowered)), 2), expected);
    }
}

TEST(Printer, BenchmarkKernelsRoundTrip) {
    int kernels = 0;
    for (const auto& entry : std::filesystem::directory_iterator(CUBEREF_SOURCE_DIR "/bench/kernels")) {
        if (entry.path().extension() != ".cube") continue;
        stable_listing(contents_of(entry.path()));
        ++kernels;
    }
    EXPECT_GE(kernels, 18);
}

} // namespace
} // namespace cuberef::test
