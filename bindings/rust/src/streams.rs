//! The memory of each stream, and what failed launches have left unwritten in it.

use crate::storage::{Resource, Storage};
use cubecl_core::MemoryConfiguration;
use cubecl_core::ir::MemoryDeviceProperties;
use cubecl_environment::stream::StreamId;
use cubecl_server::config::{CubeClRuntimeConfig, RuntimeConfig};
use cubecl_server::logging::ServerLogger;
use cubecl_server::memory_management::{
    Cleanup, ErrorGraph, FailureId, ManagedMemoryHandle, MemoryManagement, MemoryManagementOptions, PageUpdate,
};
use cubecl_server::server::{BufferBinding, IoError, ServerError};
use cubecl_server::stream::{FailureStore, Failures, StreamFactory, StreamMemory, StreamPool};
use cubecl_server::timestamp_profiler::TimestampProfiler;
use std::sync::Arc;

/// Launches finish before they return, so a stream has no queue.
pub struct Stream {
    pub memory: MemoryManagement<Storage>,
    pub timestamps: TimestampProfiler,
}

impl StreamMemory for Stream {
    fn failure(&self, binding: &BufferBinding) -> Option<FailureId> {
        self.memory.failure(&binding.memory, binding.range())
    }

    fn taint(&mut self, binding: &BufferBinding, failure: FailureId, failures: &mut ErrorGraph) {
        self.memory.taint(&binding.memory, binding.range(), failure, failures);
    }

    fn written(&mut self, binding: &BufferBinding, failures: &mut ErrorGraph) {
        self.memory.written(&binding.memory, binding.range(), failures);
    }
}

pub struct Factory {
    properties: MemoryDeviceProperties,
    logger: Arc<ServerLogger>,
}

impl StreamFactory for Factory {
    type Stream = Stream;

    fn create(&mut self) -> Result<Stream, ServerError> {
        let memory = MemoryManagement::from_configuration(
            Storage::default(),
            &self.properties,
            MemoryConfiguration::ExclusivePages,
            self.logger.clone(),
            MemoryManagementOptions::new("cuberef"),
        );
        Ok(Stream { memory, timestamps: TimestampProfiler::default() })
    }
}

pub struct Streams {
    pool: StreamPool<Factory>,
    failures: Failures,
}

impl FailureStore for Streams {
    type Factory = Factory;

    fn split(&mut self) -> (&mut StreamPool<Factory>, &mut Failures) {
        (&mut self.pool, &mut self.failures)
    }

    fn parts(&self) -> (&StreamPool<Factory>, &Failures) {
        (&self.pool, &self.failures)
    }
}

impl Streams {
    pub fn new(properties: MemoryDeviceProperties, logger: Arc<ServerLogger>) -> Self {
        let count = CubeClRuntimeConfig::get().streaming.max_streams;
        let failures = Failures::new(logger.clone());
        Self { pool: StreamPool::new(Factory { properties, logger }, count, 0), failures }
    }

    pub fn ids(&self) -> Vec<StreamId> {
        self.pool.stream_ids().collect()
    }

    pub fn get(&mut self, id: StreamId) -> &mut Stream {
        self.pool.get_mut(&id)
    }

    pub fn allocate(&mut self, handle: &ManagedMemoryHandle, size: u64, id: StreamId) -> Result<(), IoError> {
        let (memory, failures) = (&mut self.pool.get_mut(&id).memory, self.failures.graph_mut());
        let reserved = memory.reserve(size, PageUpdate::Allow, failures)?;
        memory.bind(reserved, handle.clone(), 0, failures)?;
        memory.get_resource(handle.clone().binding(), None, None)?.clear();
        Ok(())
    }

    pub fn clean_up(&mut self, id: StreamId) {
        self.pool.get_mut(&id).memory.cleanup(Cleanup::Explicit, self.failures.graph_mut());
    }

    /// It is valid while the binding lives.
    pub fn resource(&mut self, binding: &BufferBinding) -> Result<Resource, IoError> {
        let memory = &mut self.get(binding.stream).memory;
        memory.get_resource(binding.memory.clone(), binding.offset_start, binding.offset_end)
    }
}
