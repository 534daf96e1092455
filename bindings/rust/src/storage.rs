//! Host memory that, under the checker, remembers which of its bytes have been written.

use crate::ffi::{History, Memory};
use crate::launcher::Launcher;
use cubecl_environment::backtrace::BackTrace;
use cubecl_server::server::IoError;
use cubecl_server::storage::{BytesResource, BytesStorage, ComputeStorage, StorageHandle, StorageId};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub struct Storage {
    bytes: BytesStorage,
    histories: HashMap<StorageId, Arc<History>>,
}

/// The memory behind a handle.
#[derive(Debug)]
pub struct Resource {
    pub bytes: BytesResource,
    history: Option<Arc<History>>,
}

impl Resource {
    /// New memory reads as `0xFF` bytes, as everywhere in cuberef, and never as an earlier buffer's data.
    pub(crate) fn clear(&mut self) {
        self.bytes.write().fill(0xFF);
        if let Some(history) = &self.history {
            history.clear();
        }
    }

    /// Tells the checker that the host has given those bytes a value.
    pub(crate) fn mark_written(&self, range: Range<usize>) {
        if let Some(history) = &self.history {
            history.mark_written(&self.bytes.read()[range]);
        }
    }

    pub(crate) fn into_argument(self, bytes: usize) -> Memory {
        let (data, _) = self.bytes.get_write_ptr_and_length();
        Memory { data, bytes, history: self.history, map: None }
    }
}

impl ComputeStorage for Storage {
    type Resource = Resource;

    fn alignment(&self) -> usize {
        self.bytes.alignment()
    }

    fn get(&mut self, handle: &StorageHandle) -> Result<Resource, IoError> {
        Ok(Resource { bytes: self.bytes.get(handle)?, history: self.histories.get(&handle.id).cloned() })
    }

    fn alloc(&mut self, size: u64) -> Result<StorageHandle, IoError> {
        let (handle, launcher) = (self.bytes.alloc(size)?, Launcher::get());
        if launcher.is_checking() {
            let Ok(history) = launcher.api.history(self.bytes.get(&handle)?.read()) else {
                self.bytes.dealloc(handle.id);
                return Err(IoError::BufferTooBig { size, backtrace: BackTrace::capture() });
            };
            self.histories.insert(handle.id, Arc::new(history));
        }
        Ok(handle)
    }

    fn dealloc(&mut self, id: StorageId) {
        self.histories.remove(&id);
        self.bytes.dealloc(id);
    }

    fn flush(&mut self) {
        self.bytes.flush();
    }

    fn bytes_allocated(&self) -> u64 {
        self.bytes.bytes_allocated()
    }
}
