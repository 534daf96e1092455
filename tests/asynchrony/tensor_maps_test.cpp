#include "model/support.hpp"

#include <cuberef/layout/host_tensor_map.hpp>
#include <cuberef/program.hpp>

#include <fmt/core.h>

#include <map>
#include <numeric>

namespace cuberef::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using TensorMaps = OnDevice;
CUBEREF_ON_EACH_ENGINE(TensorMaps);

/// One line of hopper_copies.txt, which is what an H200 did with CUDA 13.0. An H100 did the same in the 337
/// cases that it was given, except that its tf32 inputs were others and its byte counts were not read.
struct RecordedCopy {
    std::string op, element;
    u32 rank = 0;
    /// The tile's place in bytes, the bytes that its barrier received, the coordinates, and any offsets.
    std::string numbers;
    /// The FNV-1a hash of the memory written, "refused" by the driver, or "trapped".
    std::string outcome;
    std::string description;

    bool stores() const { return op == "store"; }
    u32 size() const { return parse_type(element).value_or(Type()).bytes(); }

    std::string source() const {
        std::string place;
        for (u32 i = 0; i < (op == "im2col" ? 2 * rank - 2 : rank); ++i)
            place += fmt::format(", n[{}]{}", 2 + i, i < rank ? "" : " as u16");
        const std::string copy = stores()
                                     ? fmt::format("tma_store(tile[n[0] as u32 / {}], map{});", size(), place)
                                     : fmt::format("tma_load{}(b, map, tile[n[0] as u32 / {}]{});"
                                                   "barrier_wait(b, barrier_arrive_tx(b, 1, n[1] as u32));",
                                                   op == "im2col" ? "_im2col" : "", size(), place);
        return fmt::format(
            R"(kernel k(map: mut TensorMap<{0}>, n: [i32], before: [u32x16], after: mut [u32x16]) {{
            shared tile: [{0}; {1}]; shared b: barrier;
            view::<u32x16>(tile)[UNIT_POS] = before[UNIT_POS];
            sync_cube();
            if UNIT_POS == 0 {{ barrier_init(b, 1); {2} }}
            sync_cube();
            after[UNIT_POS] = view::<u32x16>(tile)[UNIT_POS];
        }} launch {{ before = uninit(4096); after = uninit(4096); }})",
            element, 16384 / size(), copy);
    }
};

void fill_halves(const RawBuffer& buffer, const std::function<u32(u32)>& half) {
    const std::span<std::byte> bytes = buffer.bytes();
    for (u32 i = 0; i < bytes.size() / 2; ++i) {
        const auto bits = static_cast<u16>(half(i));
        std::memcpy(bytes.data() + std::size_t{2} * i, &bits, sizeof bits);
    }
}

/// Ties, overflow, infinities, NaNs and subnormals.
u32 tf32_half(u32 i) {
    constexpr std::array<u32, 8> low{0, 1, 0x0FFF, 0x1000, 0x1001, 0x3000, 0xF000, 0xFFFF};
    constexpr std::array<u32, 8> high{0x3F80, 0xBF80, 0x7F7F, 0x7F80, 0xFF80, 0x7FFF, 0, 0x8000};
    return i % 2 == 0 ? low[i / 2 % 8] : high[i / 16 % 8];
}

std::string replay(const Device& device, Program program, const RecordedCopy& copy) {
    try {
        program.set_argument("map", fmt::format("uninit({}) {}", 65536 / copy.size(), copy.description));
        program.set_argument("n", copy.numbers);
        const std::vector<RawBuffer> inputs = program.make_inputs();
        if (copy.stores())
            fill_halves(inputs[2], [](u32 i) { return 0x8000 + i; });
        else
            fill_halves(inputs[0], [&](u32 i) { return copy.element == "tf32" ? tf32_half(i) : i + 1; });
        device.launch(program.kernel(), 1, 256, program.arguments(inputs));
        u64 hash = 0xCBF29CE484222325;
        for (const std::byte byte : inputs[copy.stores() ? 0 : 3].bytes())
            hash = (hash ^ static_cast<u64>(byte)) * 0x100000001B3;
        return fmt::format("{:016x}", hash);
    } catch (const Error& error) {
        const std::string message = error.what();
        if (message.contains("a tensor map needs") || message.ends_with("profile lacks")) return "refused";
        return message.contains("unit 0 of cube 0: `tma_") ? "trapped" : message;
    }
}

TEST_P(TensorMaps, CopyAsTheCardDoes) {
    std::ifstream file(CUBEREF_SOURCE_DIR "/tests/asynchrony/hopper_copies.txt");
    const Device h100 = device("h100");
    std::map<std::string, Program> programs;
    std::size_t count = 0;
    for (RecordedCopy copy; file >> copy.op >> copy.element >> copy.rank >> copy.numbers >> copy.outcome;
         ++count) {
        std::getline(file, copy.description);
        const std::string source = copy.source();
        if (!programs.contains(source)) programs.emplace(source, Program::parse(source));
        EXPECT_EQ(replay(h100, programs.at(source), copy), copy.outcome)
            << copy.op << " of " << copy.element << " at " << copy.numbers << copy.description;
    }
    EXPECT_EQ(count, 397);
}

std::vector<u64> counting(std::size_t count) {
    std::vector<u64> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

/// What `copy` leaves in 128 words of shared memory.
std::vector<u64> loaded(const Device& device, const std::string& copy, u32 bytes, const HostTensorMap& map) {
    std::vector<u64> out(128);
    device.launch(reprinted(fmt::format(R"(kernel k(map: TensorMap<u64>, out: mut [u64]) {{
        #[align(1024)] shared tile: [u64; 128]; shared b: barrier;
        barrier_init(b, 1);
        {};
        barrier_wait(b, barrier_arrive_tx(b, 1, {}));
        for i in 0..128 {{ out[i] = tile[i]; }}
    }})",
                                        copy, bytes)),
                  1, 1, map, out);
    return out;
}

// No card here has these. The patterns are those of the PTX manual's tables, in 16-byte cells.
TEST_P(TensorMaps, SwizzleWiderAtomsAsTheManualShows) {
    const std::vector<u64> x = counting(128);
    const auto check = [&](Swizzle swizzle, const std::vector<std::string>& lines) {
        const std::vector<u64> tile = loaded(device(), "tma_load(b, map, tile, 0, 0)", 1024,
                                             {HostTensor(x, {8, 16}), {.box = {8, 16}, .swizzle = swizzle}});
        for (u64 i = 0; i < tile.size(); ++i) {
            const u64 line = i / 16;
            const u64 cell = lines[line % lines.size()][i % 16 / 2] - '0';
            const bool flipped = swizzle == Swizzle::B128Atom32Flip8 && line % 2 == 1;
            ASSERT_EQ(tile[i], line * 16 + cell * 2 + (flipped ? 1 - i % 2 : i % 2)) << "word " << i;
        }
    };
    check(Swizzle::B128Atom32, {"01234567", "23016745", "45670123", "67452301"});
    check(Swizzle::B128Atom32Flip8, {"01234567", "23016745", "45670123", "67452301"});
    check(Swizzle::B128Atom64, {"01234567", "45670123"});
}

TEST_P(TensorMaps, WideIm2colStaysInOneRowOfEachImage) {
    const std::vector<u64> x = counting(24);
    const std::vector<u64> tile = loaded(device(), "tma_load_im2col(b, map, tile, 0, 1, 0, 0, 0, 1)", 96,
                                         {HostTensor(x, {2, 2, 3, 2}),
                                          {.format = TensorMapFormat::Im2colWide,
                                           .lower = {-1},
                                           .upper = {0},
                                           .channels = 2,
                                           .pixels = 6,
                                           .swizzle = Swizzle::B64}});
    std::vector<u64> firsts(6);
    for (std::size_t pixel = 0; pixel < firsts.size(); ++pixel)
        firsts[pixel] = tile[pixel * 8 + pixel / 2 * 2];
    EXPECT_THAT(firsts, ElementsAre(8, 10, 0, 18, 20, 22));
}

TEST_P(TensorMaps, AStoreEndsWithTheBuffer) {
    std::vector<u8> memory(32);
    device().launch(reprinted("kernel k(map: mut TensorMap<u8>) { shared s: [u8; 32]; tma_store(s, map, 0);"
                              "tma_commit_group(); tma_wait_group_read(0); tma_wait_group(0); }"),
                    1, 1, HostTensorMap(HostTensor(std::span(memory).first(19), {19}), {.box = {32}}));
    EXPECT_EQ(std::ranges::count(memory, 0xFF), 19);
}

TEST(TensorMapArguments, MustSuitTheKernel) {
    std::vector<f32> x(256);
    const auto refusal = [&](const std::string& copy, const Argument& map) {
        const Kernel kernel = reprinted(
            "kernel k(m: mut TensorMap<f32>) { shared s: [f32; 64]; shared b: barrier;" + copy + "}");
        return failure_of([&] { Device({.engine = Engine::Interp}).launch(kernel, 1, 1, map); });
    };
    const HostTensor cube(x, {4, 4, 16});
    const HostTensorMap tiled(cube, {.box = {1, 1, 4}});
    const HostTensorMap im2col(
        cube, {.format = TensorMapFormat::Im2col, .lower = {0}, .upper = {0}, .channels = 4, .pixels = 1});
    EXPECT_THAT(refusal("", cube), HasSubstr("`m` must be a tensor map"));
    EXPECT_THAT(refusal("tma_load(b, m, s, 0, 0);", tiled), HasSubstr("a map of 2 axes, not 3"));
    EXPECT_THAT(refusal("tma_load_im2col(b, m, s, 0, 0, 0, 0);", tiled),
                HasSubstr("for im2col, not a tiled one"));
    EXPECT_THAT(refusal("tma_store(s, m, 0, 0, 0);", im2col), HasSubstr("that is tiled"));

    const auto need = [&](const HostTensor& tensor, const TensorMapOptions& options) {
        return failure_of([&] { const HostTensorMap map(tensor, options); });
    };
    EXPECT_THAT(need(cube, {.box = {1, 4}}), HasSubstr("a box of 3 numbers from 1 to 256, not [1, 4]"));
    EXPECT_THAT(need(cube, {.box = {1, 1, 16}, .swizzle = Swizzle::B32}),
                HasSubstr("swizzle's 32 bytes, not 64"));
    EXPECT_THAT(need(cube, {.box = {256, 256, 256}}), HasSubstr("at most 1048575 bytes"));
    EXPECT_THAT(need(cube, {.box = {1, 1, 4}, .element_strides = {9, 1, 1}}), HasSubstr("element strides"));
    EXPECT_THAT(need(cube.permuted({0, 2, 1}), {.box = {1, 1, 4}}), HasSubstr("a last stride of 1"));
    EXPECT_THAT(need(HostTensor(x, {2, 6}), {.box = {1, 4}}), HasSubstr("multiples of 16 bytes, not [6, 1]"));
    EXPECT_THAT(
        need(cube,
             {.format = TensorMapFormat::Im2col, .lower = {2}, .upper = {-2}, .channels = 4, .pixels = 1}),
        HasSubstr("not empty"));
}

TEST(TensorMapArguments, ArePrintedWithTheLaunchBlock) {
    const std::string value =
        "iota(64) shape(2, 4, 8) im2col(4, 8) lower(-1) upper(0) swizzle(b32) fill(nan)";
    EXPECT_THAT(Program::parse("kernel k(m: TensorMap<f32>) {} launch { m = " + value + "; }").launch_block(),
                HasSubstr("m = " + value + ";"));
    EXPECT_THAT(failure_of([] { Program::parse("kernel k(m: TensorMap<f32>) {} launch { m = iota(4); }"); }),
                HasSubstr("expected `tiled`, `im2col` or `im2col_wide`"));
}

} // namespace
} // namespace cuberef::test
