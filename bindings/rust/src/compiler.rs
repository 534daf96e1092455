//! From a CubeCL kernel to one that the library holds.

use crate::ffi;
use crate::launcher::Launcher;
use crate::translate::{Options, Translation, translate};
use cubecl_core::ir::DeviceProperties;
use cubecl_core::{CompilationError, Compiler, CubeKernel, define_kernel};
use cubecl_environment::backtrace::BackTrace;
use cubecl_server::kernel::{BufferIOAttr, CompiledKernel, DebugInformation, KernelDefinition};
use cubecl_server::server::{LaunchError, ResourceLimitError, ServerUtilities};
use cubecl_server::validation::{validate_cube_dim, validate_units};

#[derive(Clone, Debug)]
struct CuberefCompiler;

fn invalid(reason: String) -> CompilationError {
    CompilationError::Validation { reason, backtrace: BackTrace::capture() }
}

impl Compiler for CuberefCompiler {
    type Representation = Translation;
    type CompilationOptions = Options;

    fn compile(&mut self, kernel: KernelDefinition, options: &Options) -> Result<Translation, CompilationError> {
        let errors = kernel.body.pop_errors();
        if !errors.is_empty() {
            return Err(invalid(errors.join("\n")));
        }
        translate(kernel, options)
            .map_err(|reason| CompilationError::UnsupportedInstruction { reason, backtrace: BackTrace::capture() })
    }

    fn buffer_io(translation: &Translation) -> Option<Vec<BufferIOAttr>> {
        Some(translation.io.clone())
    }

    fn extension(&self) -> &'static str {
        "cube"
    }

    fn lang_tag(&self) -> &'static str {
        "cube"
    }
}

pub struct Compiled {
    pub translation: Translation,
    pub kernel: ffi::Kernel,
}

fn validate_shared(properties: &DeviceProperties, requested: usize) -> Result<(), LaunchError> {
    let max = properties.hardware.max_shared_memory_size;
    if requested <= max {
        return Ok(());
    }
    Err(ResourceLimitError::SharedMemory { requested, max, backtrace: BackTrace::capture() }.into())
}

/// It stands for the file in messages, since CubeCL records none: `my_crate::kernels::scale`.
fn rust_path(kernel: &dyn CubeKernel) -> &'static str {
    let launcher = kernel.name().split('<').next().unwrap_or_default();
    launcher.rsplit_once("::").map_or(launcher, |(function, _)| function)
}

/// CubeCL's callers tell a refusal from a failure by its type, so limits and features are checked here.
pub fn compile(kernel: &dyn CubeKernel, options: &Options, server: &ServerUtilities) -> Result<Compiled, LaunchError> {
    let id = kernel.id();
    validate_cube_dim(&server.properties, &id)?;
    validate_units(&server.properties, &id)?;
    let mut compiled = CompiledKernel::compile(kernel, define_kernel(kernel)?, &mut CuberefCompiler, options)?;
    compiled.debug_info = Some(DebugInformation::new("cube", id));
    server.logger.log_compilation(&compiled);

    let translation = compiled.repr.ok_or_else(|| invalid("cuberef takes no precompiled source".into()))?;
    let device = &Launcher::get().device;
    let kernel = device
        .parse(&translation.text, rust_path(kernel))
        .map_err(|reason| CompilationError::Generic { reason, backtrace: BackTrace::capture() })?;
    validate_shared(&server.properties, kernel.shared_bytes())?;
    device.accepts(&kernel).map_err(invalid)?;
    Ok(Compiled { translation, kernel })
}
