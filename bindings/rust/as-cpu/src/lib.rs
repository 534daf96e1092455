//! `cubecl::Device`, and so Burn, knows a fixed set of runtimes. With this crate patched in for
//! `cubecl-cpu`, their CPU device is cuberef.

pub use cubecl_cuberef::{CuberefDevice as CpuDevice, CuberefRuntime as CpuRuntime};
