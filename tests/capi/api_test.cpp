#include "capi/owned.hpp"
#include "support/scratch_folder.hpp"

#include <cuberef/device.hpp>
#include <cuberef/program.hpp>

#include <thread>

namespace cuberef::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Buffer<float> last_buffer_of_replay(const std::filesystem::path& file) {
    const Program replay = Program::load(file);
    const std::vector<RawBuffer> inputs = replay.make_inputs();
    const std::vector<Argument> arguments = replay.arguments(inputs);
    Device().launch(replay.kernel(), replay.cubes().value_or(0), replay.dim().value_or(0),
                    std::span<const Argument>(arguments));
    return Buffer<float>(inputs.back());
}

TEST(CApi, DescribesAKernel) {
    const auto kernel = parse("kernel k(a: u8, x: [f16x4], out: mut Tensor<i64>) { shared s: [u16; 5]; }");
    EXPECT_EQ(cuberef_kernel_shared_bytes(kernel.get()), 10);
    EXPECT_STREQ(cuberef_kernel_name(kernel.get()), "k");
    std::size_t count = 0;
    const cuberef_parameter* parameters = cuberef_kernel_parameters(kernel.get(), &count);
    std::vector<std::string> described;
    for (const cuberef_parameter& p : std::span(parameters, count))
        described.push_back(std::string(p.name) + " " + p.type + " " + std::to_string(p.lanes) +
                            (p.is_buffer ? " buffer" : "") + (p.is_mutable ? " mut" : "") +
                            (p.is_tensor ? " tensor" : ""));
    EXPECT_THAT(described, ElementsAre("a u8 1", "x f16x4 4 buffer", "out i64 1 buffer mut tensor"));
}

TEST(CApi, AFailureClearsTheHandleAndNamesThePlace) {
    const auto earlier = parse("kernel k() {}");
    cuberef_kernel* kernel = earlier.get();
    expect_error(cuberef_kernel_parse("kernel k() {\n  nothing = 1;\n}", "mine.cube", &kernel),
                 "mine.cube:2:3");
    EXPECT_EQ(kernel, nullptr);
    expect_error(cuberef_kernel_load("no/such.cube", &kernel), "no/such.cube");
    std::thread([] { EXPECT_STREQ(cuberef_last_error(), ""); }).join();
}

TEST(CApi, NullPointersAreRefusedOrEmpty) {
    const auto kernel = parse("kernel k(a: u32) {}");
    const auto device = open();
    const cuberef_dim3 one{1, 1, 1};
    cuberef_kernel* no_kernel = nullptr;
    cuberef_device* no_device = nullptr;
    const cuberef_option nameless{nullptr, "1"}, valueless{"check", nullptr};
    std::uint32_t value = 0;
    const DLTensor scalar = Described{&value, uint32};
    expect_error(cuberef_kernel_parse(nullptr, nullptr, &no_kernel), "`text` is a null pointer");
    expect_error(cuberef_kernel_parse("", nullptr, nullptr), "`kernel` is a null pointer");
    expect_error(cuberef_device_create(nullptr, 1, &no_device), "`options`");
    expect_error(cuberef_device_create(&nameless, 1, &no_device), "`name`");
    expect_error(cuberef_device_create(&valueless, 1, &no_device), "`value`");
    expect_error(cuberef_launch(nullptr, kernel.get(), one, one, &scalar, 1, nullptr), "`device`");
    expect_error(cuberef_launch(device.get(), nullptr, one, one, &scalar, 1, nullptr), "`kernel`");
    expect_error(cuberef_launch(device.get(), kernel.get(), one, one, nullptr, 1, nullptr), "`arguments`");
    expect_error(cuberef_dump(device.get(), kernel.get(), one, one, &scalar, nullptr, 1, nullptr),
                 "`folder`");
    std::size_t count = 1;
    cuberef_report_findings(nullptr, &count);
    EXPECT_EQ(count, 0);
    EXPECT_EQ(cuberef_report_last_writer(nullptr), nullptr);
    EXPECT_EQ(cuberef_device_limits(nullptr), nullptr);
}

TEST(CApi, BadOptionsAreNamed) {
    const std::vector<std::pair<cuberef_option, std::string>> cases{
        {{"engin", "jit"}, "no option `engin`; choose from engine, threads"},
        {{"engine", "fast"}, "`engine` takes one of auto, interp, jit, cuda, opencl, not \"fast\""},
        {{"threads", "-1"}, "`threads` takes a whole number"},
        {{"threads", "2 "}, "`threads` takes a whole number"},
        {{"plane", "3"}, "the plane width is"},
        {{"profile", "tpu"}, "no profile \"tpu\""},
        {{"timeout", "nan"}, "the timeout must be"},
        {{"check", "yes"}, "one of 0, 1, false, true"},
        {{"waive", "race"}, "KIND:LINE"},
        {{"waive", "rice:3"}, "one of out-of-bounds"},
        {{"trace", "1:x"}, "CUBE:UNIT"}};
    for (const auto& [option, message] : cases) {
        cuberef_device* device = nullptr;
        expect_error(cuberef_device_create(&option, 1, &device), message);
    }
}

TEST(CApi, AProfileSetsLimitsAndFeatures) {
    const auto webgpu = open({{"profile", "webgpu"}, {"plane", "8"}, {"threads", "3"}});
    const cuberef_limits& limits = *cuberef_device_limits(webgpu.get());
    EXPECT_EQ(std::tie(limits.plane, limits.threads, limits.units_per_cube, limits.cube_dim.z,
                       limits.cube_count.x, limits.shared_bytes),
              std::tuple(8U, 3U, 256U, 64U, 65535U, 16384UL));
    const auto wide = parse("kernel k(a: f64) {}");
    EXPECT_EQ(cuberef_device_accepts(open().get(), wide.get()), CUBEREF_OK);
    expect_error(cuberef_device_accepts(webgpu.get(), wide.get()), "has no f64", CUBEREF_LAUNCH_FAILED);
    expect_error(cuberef_device_accepts(webgpu.get(), parse("kernel k() { shared s: [u32; 4097]; }").get()),
                 "16388 bytes of shared memory", CUBEREF_LAUNCH_FAILED);
    expect_error(launch("kernel k() {}", 257, {}, {{"profile", "webgpu"}}).status, "257 units",
                 CUBEREF_LAUNCH_FAILED);
}

TEST(CApi, AnEndlessLaunchFailsAtItsTimeout) {
    std::uint32_t flag = 1;
    expect_error(launch("kernel k(flag: mut [u32]) { while flag[0] != 0 { flag[0] |= 1; } }", 1,
                        {{&flag, uint32}}, {{"timeout", "0.01"}})
                     .status,
                 "timeout", CUBEREF_LAUNCH_FAILED);
}

TEST(CApi, AReportOutlivesItsKernelAndDevice) {
    const Launched launched =
        launch(R"(kernel k() { print("unit %u", UNIT_POS); })", 1002, {}, {{"engine", "interp"}});
    std::size_t count = 0;
    const char* const* messages = cuberef_report_messages(launched.report.get(), &count);
    ASSERT_EQ(count, 1000);
    EXPECT_STREQ(messages[999], "unit 999");
    EXPECT_EQ(cuberef_report_omitted_messages(launched.report.get()), 2);
    EXPECT_STREQ(cuberef_report_engine(launched.report.get()), "interp");
    EXPECT_GT(cuberef_report_compile_seconds(launched.report.get()), 0);
}

TEST(CApi, ThreadsShareADeviceAndAKernel) {
    const auto kernel = parse("kernel k(n: mut [u32]) { atomic_add(n[0], 1); }");
    const auto device = open();
    std::array<std::uint32_t, 4> counts{};
    {
        std::vector<std::jthread> threads;
        threads.reserve(counts.size());
        for (std::uint32_t& count : counts)
            threads.emplace_back([&] {
                const DLTensor tensor = Described{&count, uint32};
                for (int i = 0; i < 10; ++i)
                    cuberef_launch(device.get(), kernel.get(), {5, 1, 1}, {20, 1, 1}, &tensor, 1, nullptr);
            });
    }
    EXPECT_THAT(counts, testing::Each(1000));
}

TEST(CApi, ADumpReplaysWithItsInputs) {
    const std::string text = R"(// A note }
kernel pick(a: f32, one: Tensor<f32>, x: Tensor<f32>, none: [u32], out: mut [f32]) {
    out[ABSOLUTE_POS] += a * one[0] * x[ABSOLUTE_POS * stride(x, 0)];
})";
    float a = 0.1F, one = 1;
    std::array<float, 6> x{1, 2, 3, 4, 5, 6};
    std::array<float, 2> out{10, 20};
    const std::vector<Described> described{{&a, float32},
                                           {&one, float32},
                                           {x.data(), float32, {2, 2}, {3, 1}, 4},
                                           {nullptr, uint32, {0}},
                                           {out.data(), float32, {2}}};
    const std::vector<DLTensor> tensors(described.begin(), described.end());
    const ScratchFolder folder;
    ASSERT_EQ(cuberef_dump(open({{"profile", "hip"}}).get(), parse(text + "\nlaunch dim(9) { a = 7; }").get(),
                           {2, 1, 1}, {1, 1, 1}, tensors.data(), nullptr, tensors.size(),
                           (folder.path() / "new").c_str()),
              CUBEREF_OK)
        << cuberef_last_error();
    EXPECT_THAT(out, ElementsAre(10, 20));
    EXPECT_THAT(folder.read("new/pick.cube"),
                testing::AllOf(testing::StartsWith(text), HasSubstr("--profile hip --plane 64")));

    EXPECT_THAT(last_buffer_of_replay(folder.path() / "new/pick.cube"), ElementsAre(10 + a * 2, 20 + a * 5));
}

TEST(CApi, AHistoryTellsTheCheckerWhatIsWritten) {
    std::array<std::uint32_t, 4> pool{};
    cuberef_history* made = nullptr;
    ASSERT_EQ(cuberef_history_create(pool.data(), 12, &made), CUBEREF_OK);
    const Owned<cuberef_history> history(made, cuberef_history_free);
    const auto copy = [&](std::size_t from, std::size_t to) {
        return launch("kernel k(x: [u32], out: mut [u32]) { out[0] = x[0]; }", 1,
                      {{&pool[from], uint32}, {&pool[to], uint32}}, {{"check", "1"}},
                      {{nullptr, made}, {nullptr, made}});
    };
    const auto findings = [&](std::size_t from, std::size_t to) {
        const Launched launched = copy(from, to);
        EXPECT_EQ(launched.status, CUBEREF_OK) << cuberef_last_error();
        std::size_t count = 0;
        cuberef_report_findings(launched.report.get(), &count);
        return count;
    };
    ASSERT_EQ(cuberef_history_mark_written(made, &pool[1], 4), CUBEREF_OK);
    EXPECT_EQ(findings(1, 2), 0);
    EXPECT_EQ(findings(2, 1), 0);
    EXPECT_EQ(findings(0, 1), 1);
    cuberef_history_clear(made);
    EXPECT_EQ(findings(2, 1), 1);
    expect_error(copy(0, 3).status, "`out` lies outside the memory of its history");
    expect_error(cuberef_history_mark_written(made, &pool[2], 8), "outside");
}

TEST(CApi, ATensorMapTakesItsDescriptionAndDumpsIt) {
    const std::string text = R"(kernel put(out: mut TensorMap<f32>) {
    shared tile: [f32; 4];
    tile[UNIT_POS] = UNIT_POS as f32 + 1.0;
    sync_async_proxy_shared();
    sync_cube();
    if UNIT_POS == 0 { tma_store(tile, out, 1, 0); tma_commit_group(); tma_wait_group(0); }
})";
    std::array<float, 8> out{};
    const Described rows{out.data(), float32, {2, 4}};
    const DLTensor tensor = rows;
    const cuberef_details details{"tiled(1, 4) // one row", nullptr};
    const ScratchFolder folder;
    ASSERT_EQ(cuberef_dump(open().get(), parse(text).get(), {1, 1, 1}, {4, 1, 1}, &tensor, &details, 1,
                           folder.path().c_str()),
              CUBEREF_OK);
    ASSERT_EQ(launch(text, 4, {rows}, {}, {details}).status, CUBEREF_OK) << cuberef_last_error();
    EXPECT_THAT(out, ElementsAre(0, 0, 0, 0, 1, 2, 3, 4));
    EXPECT_THAT(last_buffer_of_replay(folder.path() / "put.cube"), testing::ElementsAreArray(out));

    expect_error(launch(text, 4, {rows}).status, "its details need a `tensor_map`");
    expect_error(launch(text, 4, {rows}, {}, {{"tiled(1, 4); x = 1", nullptr}}).status,
                 "the end of the description");
    expect_error(launch("kernel k(x: [f32]) {}", 1, {rows}, {}, {details}).status, "is not a TensorMap");
}

TEST(CApi, ADumpSaysWhatItCannotKeep) {
    std::array<float, 2> x{};
    const Described buffer{x.data(), float32, {2}};
    const std::array<DLTensor, 2> twice{buffer, buffer};
    const ScratchFolder folder;
    const auto dump = [&](const std::filesystem::path& place) {
        return cuberef_dump(open().get(), parse("kernel k(a: [f32], b: mut [f32]) {}").get(), {1, 1, 1},
                            {1, 1, 1}, twice.data(), nullptr, 2, place.c_str());
    };
    ASSERT_EQ(dump(folder.path()), CUBEREF_OK);
    EXPECT_THAT(folder.read("k.cube"), HasSubstr("overlapped"));
    expect_error(dump(folder.path() / "k.cube"), "k.cube");
}

} // namespace
} // namespace cuberef::test
