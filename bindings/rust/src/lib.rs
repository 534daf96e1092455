//! A CubeCL runtime that runs kernels on the CPU with a GPU's geometry, one answer and a checker.
//!
//! It translates each kernel to cuberef's `.cube` language, and launches that through the C API.
//! `docs/cubecl.md` in the repository lists the environment variables that configure it.

mod compiler;
mod features;
mod ffi;
mod launcher;
mod server;
mod storage;
mod streams;
mod tensor_map;
mod translate;

use cubecl_common::device::DeviceId;
use cubecl_core::ir::TargetProperties;
use cubecl_core::zspace::striding::has_pitched_row_major_strides;
use cubecl_core::zspace::{Shape, Strides};
use cubecl_server::client::Client;
use cubecl_server::runtime::Runtime;

/// The one device. It is CubeCL's own type, so that this runtime can stand in for its CPU runtime.
pub use cubecl_server::device::CpuDevice as CuberefDevice;
pub use server::CuberefServer;

/// Use it where you would use `CudaRuntime` or `WgpuRuntime`.
#[derive(Debug, Clone)]
pub struct CuberefRuntime;

impl Runtime for CuberefRuntime {
    type Server = CuberefServer;
    type Device = CuberefDevice;

    /// # Panics
    /// If the library cannot be loaded, or an environment variable has a bad value.
    fn client(device: &CuberefDevice) -> Client {
        use cubecl_common::device::Device;
        // Here the message reaches the caller, which a panic in the server's thread would not.
        launcher::Launcher::get();
        Client::load::<CuberefServer>(device.to_id())
    }

    fn can_read_tensor(shape: &Shape, strides: &Strides) -> bool {
        has_pitched_row_major_strides(shape, strides)
    }

    fn target_properties() -> TargetProperties {
        features::target_properties()
    }

    fn enumerate_devices(_type_id: u16) -> Vec<DeviceId> {
        vec![DeviceId::new(0, 0)]
    }
}
