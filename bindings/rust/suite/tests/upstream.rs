//! The runtime tests that CubeCL exports, over all of its float and integer types.

// The macros test for features of CubeCL's own crates, and import from the module around them.
#[allow(unexpected_cfgs)]
mod cubecl_tests {
    pub type TestRuntime = cubecl_cuberef::CuberefRuntime;

    pub use half::{bf16, f16};

    cubecl_core::testgen_all!(f32: [f16, bf16, f32, f64], i32: [i8, i16, i32, i64], u32: [u8, u16, u32, u64]);
    cubecl_core::testgen_launch_dynamic_count!();
    cubecl_core::testgen_complex_core!();
    cubecl_core::testgen_complex_compare!();
    cubecl_core::testgen_complex_math!();
    cubecl_core::testgen_complex_validation!();
    cubecl_core::testgen_value_form_literals!();

    cubecl_std::testgen!();
    cubecl_std::testgen_tensor_identity!([f16, bf16, f32, u32]);
    cubecl_std::testgen_tensor_into_contiguous!();
    cubecl_std::testgen_quantized_view!(f32);
}
