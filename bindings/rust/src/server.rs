//! CubeCL's server: memory, the kernel cache, and launches that finish before they return.

use crate::compiler::{Compiled, compile};
use crate::features;
use crate::ffi::{Dim3, Launch, Memory};
use crate::launcher::Launcher;
use crate::storage::{Resource, Storage};
use crate::streams::Streams;
use crate::tensor_map;
use crate::translate::{Argument, Options};
use cubecl_common::bytes::Bytes;
use cubecl_common::device::{DeviceId, DeviceService, ServerUtilitiesHandle, ServiceId};
use cubecl_common::profile::ProfileDuration;
use cubecl_core::{CubeCount, CubeKernel};
use cubecl_environment::{backtrace::BackTrace, future::DynFut, stream::StreamId};
use cubecl_server::allocator::{ContiguousMemoryLayoutPolicy, Pitch, PitchedMemoryLayoutPolicy};
use cubecl_server::command::CopyLayout;
use cubecl_server::dry_run::LaunchMode;
use cubecl_server::id::KernelId;
use cubecl_server::logging::ServerLogger;
use cubecl_server::memory_management::{ManagedMemoryHandle, MemoryAllocationMode, StreamMemoryReport};
use cubecl_server::server::{
    BufferBinding, CopyDescriptor, KernelArguments, KernelResource, LaunchError, ProfileError, ProfilingToken, Server,
    ServerCommunication, ServerError, ServerStorage, ServerUtilities,
};
use cubecl_server::storage::{BytesStorage, ManagedResource};
use cubecl_server::stream::{ExecuteScope, FailureStore, WriteScoped, failed_writing};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// What [`CuberefRuntime`](crate::CuberefRuntime)'s clients talk to.
pub struct CuberefServer {
    streams: Streams,
    utilities: Arc<ServerUtilities>,
    kernels: HashMap<(KernelId, Options), Arc<Compiled>>,
}

impl std::fmt::Debug for CuberefServer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("CuberefServer")
    }
}

fn failure(reason: String) -> ServerError {
    LaunchError::Unknown { reason, backtrace: BackTrace::capture() }.into()
}

fn invalid(message: String) -> ServerError {
    ServerError::Validation { message, backtrace: BackTrace::capture() }
}

/// The bytes of a handle that a copy to or from the host touches.
fn rows(descriptor: &CopyDescriptor) -> Result<Vec<Range<usize>>, ServerError> {
    let CopyDescriptor { handle, shape, strides, elem_size } = descriptor;
    let (size, room) = (shape.num_elements() * elem_size, handle.size_in_used() as usize);
    if size == 0 {
        return Ok(Vec::new());
    }
    let whole = Pitch { width_bytes: size, height: 1, stride_bytes: size };
    let Pitch { width_bytes, height, stride_bytes } =
        CopyLayout::of(shape, strides, *elem_size)?.pitch.unwrap_or(whole);
    if (height - 1) * stride_bytes + width_bytes > room {
        return Err(invalid(format!("a tensor of shape {shape:?} does not fit a buffer of {room} bytes")));
    }
    Ok((0..height).map(|row| row * stride_bytes..row * stride_bytes + width_bytes).collect())
}

fn ready<T: Send + 'static>(value: T) -> DynFut<T> {
    Box::pin(std::future::ready(value))
}

impl CuberefServer {
    fn compiled(&mut self, kernel: &dyn CubeKernel, arguments: &KernelArguments) -> Result<Arc<Compiled>, LaunchError> {
        let tensor_maps = arguments.resources.iter().filter_map(|resource| match resource {
            KernelResource::TensorMap(binding) => Some(binding.map.elem_ty),
            KernelResource::Buffer(_) => None,
        });
        let key = (kernel.id(), Options { tensor_maps: tensor_maps.collect() });
        if let Some(compiled) = self.kernels.get(&key) {
            return Ok(compiled.clone());
        }
        let compiled = Arc::new(compile(kernel, &key.1, &self.utilities)?);
        self.kernels.insert(key, compiled.clone());
        Ok(compiled)
    }

    fn cubes(&mut self, count: &CubeCount) -> Result<Dim3, ServerError> {
        match count {
            CubeCount::Static(x, y, z) => Ok(Dim3(*x, *y, *z)),
            CubeCount::Dynamic(binding) => match self.streams.resource(binding)?.bytes.read().as_chunks().0 {
                &[x, y, z, ..] => Ok(Dim3(u32::from_ne_bytes(x), u32::from_ne_bytes(y), u32::from_ne_bytes(z))),
                _ => Err(failure("a buffer of cube counts must hold three u32".into())),
            },
        }
    }

    fn memory(&mut self, argument: &Argument, given: &KernelArguments) -> Result<Memory, ServerError> {
        let mismatch = || failure("the launch's arguments are not those of its kernel".into());
        match argument {
            Argument::Info(range) => {
                let size = size_of_val(given.info.data.as_slice());
                let bytes = size.checked_sub(range.start).ok_or_else(mismatch)?.min(range.len());
                let data = given.info.data.as_ptr().cast::<u8>().wrapping_add(range.start).cast_mut();
                Ok(Memory { data, bytes, history: None, map: None })
            }
            Argument::Buffer(position) | Argument::TensorMap(position) => {
                let binding = given.buffers().nth(*position).ok_or_else(mismatch)?;
                let mut memory = self.streams.resource(binding)?.into_argument(binding.size_in_used() as usize);
                if let (Argument::TensorMap(_), KernelResource::TensorMap(it)) = (argument, &given.resources[*position])
                {
                    memory.map = Some(tensor_map::describe(&it.map, memory.bytes).map_err(failure)?);
                }
                Ok(memory)
            }
        }
    }

    fn run(
        &mut self,
        compiled: &Compiled,
        id: &KernelId,
        cubes: Dim3,
        given: &KernelArguments,
    ) -> Result<(), ServerError> {
        let Compiled { translation, kernel } = compiled;
        let arguments = translation.arguments.iter().map(|argument| self.memory(argument, given));
        let arguments = &arguments.collect::<Result<Vec<_>, _>>()?;
        let dim = Dim3(id.cube_dim.x, id.cube_dim.y, id.cube_dim.z);
        let launch = Launch { kernel, cubes, dim, arguments };
        // SAFETY: `given` keeps the memory alive, and the server does one thing at a time.
        unsafe { Launcher::get().launch(&translation.name, id.mode, &launch) }.map_err(failure)
    }

    fn read_one(&mut self, descriptor: &CopyDescriptor) -> Result<Bytes, ServerError> {
        let (rows, memory) = (rows(descriptor)?, self.streams.resource(&descriptor.handle)?);
        let bytes = rows.into_iter().map(|row| &memory.bytes.read()[row]).collect::<Vec<_>>().concat();
        // Even no bytes must be aligned for whatever they are cast to.
        Ok(if bytes.is_empty() { Bytes::from_elems(Vec::<u128>::new()) } else { Bytes::from_bytes_vec(bytes) })
    }

    fn write_one(&mut self, descriptor: &CopyDescriptor, mut data: &[u8]) -> Result<(), ServerError> {
        let (rows, mut memory) = (rows(descriptor)?, self.streams.resource(&descriptor.handle)?);
        let room: usize = rows.iter().map(Range::len).sum();
        if data.len() > room {
            return Err(invalid(format!("{} bytes do not fit a buffer of {room}", data.len())));
        }
        for row in rows {
            let piece;
            (piece, data) = data.split_at(row.len().min(data.len()));
            let place = row.start..row.start + piece.len();
            memory.bytes.write()[place.clone()].copy_from_slice(piece);
            memory.mark_written(place);
        }
        Ok(())
    }
}

impl DeviceService for CuberefServer {
    fn init(device: DeviceId) -> Self {
        let properties = features::properties(Launcher::get());
        let logger = Arc::new(ServerLogger::default());
        let streams = Streams::new(properties.memory.clone(), logger.clone());
        let (service, target) = (ServiceId::of::<Self>(device), features::target_properties());
        // Tensor maps need aligned rows, so where there are any, rows are padded as on CUDA.
        let (utilities, _) = if properties.features.tma.is_empty() {
            let layout = ContiguousMemoryLayoutPolicy::new(BytesStorage::ALIGNMENT);
            ServerUtilities::init(service, "cuberef", properties, target, logger, layout)
        } else {
            let layout = PitchedMemoryLayoutPolicy::new(BytesStorage::ALIGNMENT);
            ServerUtilities::init(service, "cuberef", properties, target, logger, layout)
        };
        Self { streams, utilities: Arc::new(utilities), kernels: HashMap::new() }
    }

    fn utilities(&self) -> ServerUtilitiesHandle {
        self.utilities.clone()
    }
}

impl WriteScoped for CuberefServer {
    type Streams = Streams;

    fn write_streams(&mut self) -> &mut Streams {
        &mut self.streams
    }

    fn on_failure(&mut self, stream: StreamId, error: &ServerError) {
        self.streams.get(stream).timestamps.failure(error);
    }
}

impl Server for CuberefServer {
    unsafe fn launch(
        &mut self,
        kernel: Box<dyn CubeKernel>,
        count: CubeCount,
        arguments: KernelArguments,
        stream: StreamId,
        mode: LaunchMode,
    ) {
        let compiled = match self.compiled(kernel.as_ref(), &arguments) {
            Ok(_) if mode.is_skipped() => return,
            Ok(compiled) => compiled,
            Err(error) => {
                let written = arguments.buffers_written(None).filter(|_| !mode.is_skipped());
                return failed_writing(self, stream, written.cloned().collect(), error.into());
            }
        };
        let io = Some(compiled.translation.io.as_slice());
        let counts = if let CubeCount::Dynamic(binding) = &count { Some(binding) } else { None };
        let cubes = self.cubes(&count);
        // A launch of no cubes must not vouch for what an earlier failure left unwritten.
        let is_empty = matches!(cubes, Ok(Dim3(0, _, _) | Dim3(_, 0, _) | Dim3(_, _, 0)));
        if is_empty && self.streams.read_failure(counts.into_iter()).is_none() {
            return;
        }
        let (read, written) = (arguments.buffers_read(io).chain(counts), arguments.buffers_written(io));
        let id = kernel.id();
        ExecuteScope::launching(self, id.clone(), stream, read, written.cloned().collect())
            .execute(|server| server.run(&compiled, &id, cubes?, &arguments));
    }

    fn initialize_memory(
        &mut self,
        memory: ManagedMemoryHandle,
        size: u64,
        stream: StreamId,
    ) -> Result<(), ServerError> {
        let allocated = self.streams.allocate(&memory, size, stream).map_err(ServerError::from);
        allocated.inspect_err(|error| self.streams.fail_unallocated(&memory, error.clone()))
    }

    fn read(&mut self, descriptors: Vec<CopyDescriptor>, _: StreamId) -> DynFut<Result<Vec<Bytes>, ServerError>> {
        let written = self.streams.ensure_written(descriptors.iter().map(|descriptor| &descriptor.handle));
        ready(written.and_then(|()| descriptors.iter().map(|descriptor| self.read_one(descriptor)).collect()))
    }

    fn write(&mut self, descriptors: Vec<(CopyDescriptor, Bytes)>, stream: StreamId) {
        for (descriptor, data) in descriptors {
            ExecuteScope::over(self, stream, vec![descriptor.handle.clone()])
                .execute(|server| server.write_one(&descriptor, &data));
        }
    }

    fn check(&mut self, handles: Vec<BufferBinding>, _: StreamId) -> Result<(), ServerError> {
        self.streams.ensure_written(handles.iter())
    }

    fn sync(&mut self, handles: Vec<BufferBinding>, stream: StreamId) -> DynFut<Result<(), ServerError>> {
        ready(self.check(handles, stream))
    }

    fn flush(&mut self, _: StreamId) -> Result<(), ServerError> {
        Ok(())
    }

    fn logger(&self) -> Arc<ServerLogger> {
        self.utilities.logger.clone()
    }

    fn utilities(&self) -> Arc<ServerUtilities> {
        self.utilities.clone()
    }

    fn stream_ids(&self) -> Vec<StreamId> {
        self.streams.ids()
    }

    fn memory_report(&mut self, stream: StreamId) -> Option<StreamMemoryReport> {
        let pools = self.streams.get(stream).memory.memory_report();
        Some(StreamMemoryReport { stream, pools, auxiliary: Vec::new() })
    }

    fn memory_cleanup(&mut self, stream: StreamId) -> Result<(), ServerError> {
        self.streams.clean_up(stream);
        Ok(())
    }

    fn allocation_mode(&mut self, mode: MemoryAllocationMode, stream: StreamId) {
        self.streams.get(stream).memory.mode(mode);
    }

    fn start_profile(&mut self, stream: StreamId) -> Result<ProfilingToken, ServerError> {
        Ok(self.streams.get(stream).timestamps.start())
    }

    fn end_profile(&mut self, stream: StreamId, token: ProfilingToken) -> Result<ProfileDuration, ProfileError> {
        self.streams.get(stream).timestamps.stop(token)
    }
}

impl ServerCommunication for CuberefServer {}

impl ServerStorage for CuberefServer {
    type Storage = Storage;

    fn get_resource(&mut self, binding: BufferBinding, _: StreamId) -> Result<ManagedResource<Resource>, ServerError> {
        self.streams.ensure_written([&binding].into_iter())?;
        let resource = self.streams.resource(&binding)?;
        // Whoever has the memory may write it.
        resource.mark_written(0..binding.size_in_used() as usize);
        Ok(ManagedResource::new(binding.memory, resource))
    }
}
