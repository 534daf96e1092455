#include "gpu/on_each_gpu.hpp"
#include "gpu/support.hpp"
#include "support/failure.hpp"

namespace cuberef::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Kernel around(const std::string& body) {
    return kernel_of("kernel k(n: u32, x: [f32], out: mut [f32], wide: mut [u64]) {\n" + body + "\n}");
}

std::string listing(const std::string& body, Listing form = Listing::Cuda,
                    const DeviceOptions& options = {}) {
    return Device(options).listing(around(body), 32, form);
}

constexpr const char* product = "mma(f16x8(1), f16x4(1), f32x4(x[0]));";

TEST(GpuSource, ReadsLikeTheKernel) {
    const std::string body = R"(
        let mut total: f32 = 0;
        for row in 0..n {
            let at = row * 32 + UNIT_POS;
            if at < len(x) { total += exp(x[at]) * 2.5; }
        }
        out[UNIT_POS] = total;)";
    const auto shared_part =
        AllOf(HasSubstr("for (u32 row = 0u; row < n; row = row + 1u) {"),
              HasSubstr("const u32 at = row * 32u + UNIT_POS;"), HasSubstr("if (at < x_len) {"),
              HasSubstr("total + exp_f32(x[at]) * 2.5f;"),
              HasSubstr("if (UNIT_POS < out_len) out[UNIT_POS] = canonical_f32(total);"));
    EXPECT_THAT(listing(body),
                AllOf(shared_part, HasSubstr("void k_kernel(u32 n, const f32* x, u32 x_len, ")));
    EXPECT_THAT(listing(body, Listing::OpenCl),
                AllOf(shared_part, HasSubstr("void k_kernel(u32 n, __global const f32* x, u32 x_len, "),
                      HasSubstr("#pragma OPENCL FP_CONTRACT OFF")));
    EXPECT_THAT(listing(body, Listing::Cuda, {.vendor_math = true}),
                AllOf(HasSubstr("exp(x[at])"), Not(HasSubstr("exp_f32"))));
}

TEST(GpuSource, KeepsAnyNameOutOfTheCode) {
    ir::Kernel kernel = around("out[0] = x[n];").ir();
    kernel.name = "a\n#error */";
    kernel.memories[0].name = "7\"); é";
    kernel.memories[1].name = "float4";
    kernel.memories[2].name = "float4_len";
    EXPECT_THAT(
        Device().listing(Kernel(kernel), 1, Listing::Cuda),
        AllOf(
            HasSubstr("void a_error_kernel(u32 v7, const f32* float4_, u32 float4_len_1, f32* float4_len, "),
            Not(HasSubstr("#error"))));
}

TEST(GpuSource, UsesWarpsAndTensorCoresWhereItCan) {
    EXPECT_THAT(listing("out[0] = plane_sum(x[UNIT_POS]);"),
                AllOf(HasSubstr("__shfl_sync"), Not(HasSubstr("__shared__"))));
    EXPECT_THAT(listing("out[0] = plane_sum(x[UNIT_POS]);", Listing::Cuda, {.plane = 8}),
                Not(HasSubstr("__shfl_sync")));
    EXPECT_THAT(listing(product, Listing::Cuda, {.profile = "h100"}),
                HasSubstr("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"));
    // They would not round as the default profile does.
    EXPECT_THAT(listing(product), Not(HasSubstr("mma.sync")));
    EXPECT_THAT(listing("mma(i8x16(1), u8x8(1), i32x4(0));"), HasSubstr("row.col.s32.s8.u8.s32"));
    EXPECT_THAT(listing("mma(e2m3x16(1), e2m3x8(1), f32x4(0));", Listing::Cuda, {.vendor_math = true}),
                Not(HasSubstr("mma.sync")));
}

TEST(GpuSource, SaysWhereTheBitsMayDiffer) {
    const auto cuda = [](const std::string& body, const DeviceOptions& options = {}) {
        return listing(body, Listing::Cuda, options);
    };
    const auto math = HasSubstr("the vendor's math");
    const auto order = HasSubstr("the order of its atomics");
    const auto rounding = HasSubstr("Tensor cores round");
    EXPECT_THAT(cuda("out[0] = exp(x[0]) % x[1]; atomic_add(wide[0], 1);"), AllOf(Not(math), Not(order)));
    EXPECT_THAT(cuda("out[0] = exp(x[0]);", {.vendor_math = true}), math);
    EXPECT_THAT(cuda("out[0] = exp(x[0] as f64) as f32;"), math);
    EXPECT_THAT(cuda("atomic_add(out[0], x[UNIT_POS]);"), order);
    EXPECT_THAT(cuda(product, {.vendor_math = true}), rounding);
    EXPECT_THAT(cuda(product, {.profile = "h100"}), Not(rounding));
}

TEST(GpuSource, CountsWordsIn64BitsUnder64BitAddresses) {
    const Kernel kernel =
        kernel_of("#[address(u64)] kernel k(i: u32, out: mut [u8x4]) { out[i] = u8x4(7); }");
    EXPECT_THAT(Device().listing(kernel, 1, Listing::Cuda), HasSubstr(" * 4ull + 3] = "));
}

TEST(GpuSource, RefusesWaitsThatMightNeverEnd) {
    const auto refusal = [](const std::string& body, Listing form) {
        return failure_of<Unsupported>([&] { listing(body, form); });
    };
    EXPECT_THAT(
        refusal("shared full: barrier; barrier_init(full, 32);", Listing::Cuda),
        AllOf(HasSubstr(":2:"), HasSubstr("the CUDA backend lacks shared barrier objects, such as `full`")));
    const std::string spin = "while atomic_load(wide[0]) == 0 {}";
    EXPECT_THAT(refusal(spin, Listing::OpenCl),
                HasSubstr("the OpenCL backend lacks loops that wait for another unit's atomic"));
    EXPECT_THAT(listing(spin), HasSubstr("atomic_load_global_u64"));
}

TEST(GpuSource, HasOneBarrierForACpu) {
    const Kernel kernel =
        around("for i in 0..n { if x[i] > 0 { out[UNIT_POS] = plane_sum(x[UNIT_POS]); sync_cube(); } }");
    const std::string text =
        gpu::emit(kernel.ir(),
                  {.language = gpu::Language::OpenCl, .specialisation = {.dim = 64}, .is_cpu = true})
            .text;
    EXPECT_EQ(text.find("barrier("), text.rfind("meet: barrier(") + std::strlen("meet: "));
}

TEST(GpuSource, NamesAllThatADeviceLacks) {
    const Kernel kernel = around("shared s: [f32; 100]; local l: [f32; 3]; const c: [f32; 2] = [1, 2];"
                                 "l[n] = c[n]; s[n] = sin(l[0]); out[0] = s[0]; atomic_max(wide[0], 1);");
    const gpu::Source source =
        gpu::emit(kernel.ir(), {.language = gpu::Language::OpenCl, .specialisation = {.dim = 64}});
    gpu::Capabilities device{.name = "Small", .units = 64, .shared_bytes = 400};
    EXPECT_NO_THROW(gpu::check_support(device, source, false, 9));
    device = {"Small", false, false, false, 32, 256, 11, 700, 7, 0, 48, 8};
    EXPECT_THAT(failure_of<Unsupported>([&] { gpu::check_support(device, source, false, 9); }),
                AllOf(HasSubstr("Small has no f64"), HasSubstr("has no 64-bit atomics"),
                      HasSubstr("flushes f32 subnormals"), HasSubstr("allows 32 units per cube, not 64"),
                      HasSubstr("allows 256 bytes of shared memory"),
                      HasSubstr("allows 11 bytes of local arrays per unit, not 12"),
                      HasSubstr("allows 700 bytes of local arrays per cube, not 768"),
                      HasSubstr("allows 7 bytes of constant arrays, not 8"),
                      HasSubstr("allows 0 constant arrays, not 1"),
                      HasSubstr("allows 48 bytes of parameters, not 52"),
                      HasSubstr("allows 8 cubes along x, not 9")));
}

} // namespace
} // namespace cuberef::test
