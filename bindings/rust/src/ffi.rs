//! The part of `cuberef.h` that the runtime uses, loaded from the shared library.

use libloading::Library;
use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// The error is a complete message for a person.
pub type Result<T> = std::result::Result<T, String>;

type Handle = *mut c_void;
type Text = *const c_char;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dim3(pub u32, pub u32, pub u32);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Limits {
    pub plane: u32,
    pub threads: u32,
    pub units_per_cube: u32,
    pub cube_dim: Dim3,
    pub cube_count: Dim3,
    pub shared_bytes: u64,
    pub has_newer_tensor_maps: bool,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

#[repr(C)]
struct Parameter {
    name: Text,
    type_name: Text,
    dtype: DataType,
    lanes: u32,
    is_buffer: bool,
    is_mutable: bool,
    is_tensor: bool,
}

#[repr(C)]
struct Tensor {
    data: *mut u8,
    device: [i32; 2],
    ndim: i32,
    dtype: DataType,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
struct Details {
    tensor_map: Text,
    history: Handle,
}

#[repr(C)]
struct Finding {
    kind: Text,
    message: Text,
    diagnostic: Text,
    array: Text,
    index: u64,
    count: u64,
    cube: u64,
    unit: u32,
    places: *const c_void,
    place_count: usize,
}

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        /// The library's functions. It stays loaded.
        #[derive(Debug)]
        pub struct Api {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Api {
            pub fn load(path: &OsStr) -> std::result::Result<&'static Self, libloading::Error> {
                // SAFETY: the types below are those of cuberef.h.
                unsafe {
                    let library = Box::leak(Box::new(Library::new(path)?));
                    Ok(Box::leak(Box::new(Self {
                        $($name: *library.get(concat!("cuberef_", stringify!($name)).as_bytes())?,)*
                    })))
                }
            }
        }
    };
}

functions! {
    last_error() -> Text;
    version() -> Text;
    kernel_parse(Text, Text, *mut Handle) -> c_int;
    kernel_parameters(Handle, *mut usize) -> *const Parameter;
    kernel_shared_bytes(Handle) -> u64;
    kernel_free(Handle);
    history_create(*const u8, usize, *mut Handle) -> c_int;
    history_mark_written(Handle, *const u8, usize) -> c_int;
    history_clear(Handle);
    history_free(Handle);
    device_create(*const [Text; 2], usize, *mut Handle) -> c_int;
    device_limits(Handle) -> *const Limits;
    device_accepts(Handle, Handle) -> c_int;
    device_free(Handle);
    launch_with(Handle, Handle, Dim3, Dim3, *const Tensor, *const Details, usize, *mut Handle) -> c_int;
    dump(Handle, Handle, Dim3, Dim3, *const Tensor, *const Details, usize, Text) -> c_int;
    report_engine(Handle) -> Text;
    report_messages(Handle, *mut usize) -> *const Text;
    report_omitted_messages(Handle) -> u64;
    report_findings(Handle, *mut usize) -> *const Finding;
    report_free(Handle);
}

fn to_c(bytes: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(bytes).map_err(|error| error.to_string())
}

/// # Safety
/// `text` is a C string.
unsafe fn from_c(text: Text) -> String {
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// A handle that frees itself.
#[derive(Debug)]
struct Owned {
    api: &'static Api,
    handle: Handle,
    free: unsafe extern "C" fn(Handle),
}

// SAFETY: the library lets any number of threads use a handle.
unsafe impl Send for Owned {}
unsafe impl Sync for Owned {}

impl Owned {
    /// # Safety
    /// `items` is one of the functions that list what this kind of handle holds.
    unsafe fn list<T>(&self, items: unsafe extern "C" fn(Handle, *mut usize) -> *const T) -> &[T] {
        let mut count = 0;
        let first = unsafe { items(self.handle, &mut count) };
        if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: nothing else has the handle.
        unsafe { (self.free)(self.handle) }
    }
}

pub struct Kernel(Owned);
pub struct Device(Owned);
#[derive(Debug)]
pub struct History(Owned);

pub struct TensorMap {
    shape: Vec<i64>,
    strides: Vec<i64>,
    description: CString,
}

/// The memory of one argument. Any part of an element at its end is left out.
pub struct Memory {
    pub data: *mut u8,
    pub bytes: usize,
    pub history: Option<Arc<History>>,
    pub map: Option<TensorMap>,
}

pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub cubes: Dim3,
    pub dim: Dim3,
    pub arguments: &'a [Memory],
}

pub struct Report {
    pub engine: String,
    pub messages: Vec<String>,
    pub omitted_messages: u64,
    pub findings: Vec<String>,
}

impl TensorMap {
    pub fn new(shape: &[usize], strides: &[usize], description: &str) -> Result<Self> {
        let signed = |numbers: &[usize]| numbers.iter().map(|&it| it as i64).collect();
        Ok(Self { shape: signed(shape), strides: signed(strides), description: to_c(description)? })
    }
}

impl Kernel {
    pub fn shared_bytes(&self) -> usize {
        // SAFETY: it is a kernel's handle.
        unsafe { (self.0.api.kernel_shared_bytes)(self.0.handle) as usize }
    }
}

impl History {
    pub fn clear(&self) {
        // SAFETY: it is a history's handle.
        unsafe { (self.0.api.history_clear)(self.0.handle) }
    }

    pub fn mark_written(&self, part: &[u8]) {
        // SAFETY: the library only compares the address.
        let status = unsafe { (self.0.api.history_mark_written)(self.0.handle, part.as_ptr(), part.len()) };
        self.0.api.check(status).expect("a history covers its whole allocation");
    }
}

impl Api {
    pub fn version(&self) -> String {
        // SAFETY: the version is a string.
        unsafe { from_c((self.version)()) }
    }

    pub fn history(&'static self, memory: &[u8]) -> Result<History> {
        // SAFETY: the library only keeps the address.
        let make = |place| unsafe { (self.history_create)(memory.as_ptr(), memory.len(), place) };
        self.create(self.history_free, make).map(History)
    }

    fn check(&self, status: c_int) -> Result<()> {
        // SAFETY: the last error is always a string.
        if status == 0 { Ok(()) } else { Err(unsafe { from_c((self.last_error)()) }) }
    }

    fn create(
        &'static self,
        free: unsafe extern "C" fn(Handle),
        make: impl FnOnce(*mut Handle) -> c_int,
    ) -> Result<Owned> {
        let mut handle = null_mut();
        self.check(make(&mut handle))?;
        Ok(Owned { api: self, handle, free })
    }

    pub fn device(&'static self, options: &[(&str, String)]) -> Result<Device> {
        let strings = options.iter().map(|(name, value)| Ok([to_c(*name)?, to_c(value.as_str())?]));
        let strings = strings.collect::<Result<Vec<_>>>()?;
        let pairs: Vec<_> = strings.iter().map(|[name, value]| [name.as_ptr(), value.as_ptr()]).collect();
        // SAFETY: the strings outlive the call.
        let make = |place| unsafe { (self.device_create)(pairs.as_ptr(), pairs.len(), place) };
        self.create(self.device_free, make).map(Device)
    }
}

impl Device {
    pub fn limits(&self) -> Limits {
        // SAFETY: a device has limits.
        unsafe { *(self.0.api.device_limits)(self.0.handle) }
    }

    /// The kernel can run on any device.
    pub fn parse(&self, text: &str, path: &str) -> Result<Kernel> {
        let (api, text, path) = (self.0.api, to_c(text)?, to_c(path)?);
        // SAFETY: the strings outlive the call.
        let make = |place| unsafe { (api.kernel_parse)(text.as_ptr(), path.as_ptr(), place) };
        api.create(api.kernel_free, make).map(Kernel)
    }

    pub fn accepts(&self, kernel: &Kernel) -> Result<()> {
        // SAFETY: both handles are alive.
        self.0.api.check(unsafe { (self.0.api.device_accepts)(self.0.handle, kernel.0.handle) })
    }

    /// # Safety
    /// The arguments' memory is valid and holds their axes, and nothing else uses it meanwhile.
    pub unsafe fn launch(&self, launch: &Launch) -> Result<Report> {
        let api = self.0.api;
        let report = api.create(api.report_free, |place| self.call(api.launch_with, launch, place))?;
        unsafe {
            Ok(Report {
                engine: from_c((api.report_engine)(report.handle)),
                messages: report.list(api.report_messages).iter().map(|&line| from_c(line)).collect(),
                omitted_messages: (api.report_omitted_messages)(report.handle),
                findings: report.list(api.report_findings).iter().map(|it| from_c(it.diagnostic)).collect(),
            })
        }
    }

    /// # Safety
    /// As for `launch`.
    pub unsafe fn dump(&self, launch: &Launch, folder: &Path) -> Result<()> {
        let folder = to_c(folder.as_os_str().as_bytes())?;
        self.0.api.check(self.call(self.0.api.dump, launch, folder.as_ptr()))
    }

    fn call<Last>(
        &self,
        function: unsafe extern "C" fn(Handle, Handle, Dim3, Dim3, *const Tensor, *const Details, usize, Last) -> c_int,
        &Launch { kernel, cubes, dim, arguments }: &Launch,
        last: Last,
    ) -> c_int {
        const HOST: [i32; 2] = [1, 0];
        // SAFETY: it is a kernel's handle.
        let parameters = unsafe { kernel.0.list(self.0.api.kernel_parameters) };
        let counts: Vec<i64> = (parameters.iter().zip(arguments))
            .map(|(Parameter { dtype, lanes, .. }, memory)| {
                let scalars = memory.bytes * 8 / (usize::from(dtype.bits) * usize::from(dtype.lanes));
                (scalars - scalars % *lanes as usize) as i64
            })
            .collect();
        let tensors: Vec<_> = (parameters.iter().zip(arguments).zip(&counts))
            .map(|((parameter, memory), count)| {
                let (ndim, shape, strides) = match &memory.map {
                    Some(TensorMap { shape, strides, .. }) => (shape.len() as i32, shape.as_ptr(), strides.as_ptr()),
                    None => (1, std::ptr::from_ref(count), null()),
                };
                let (data, dtype) = (memory.data, parameter.dtype);
                Tensor { data, device: HOST, ndim, dtype, shape, strides, byte_offset: 0 }
            })
            .collect();
        let details: Vec<_> = (arguments.iter())
            .map(|memory| Details {
                tensor_map: memory.map.as_ref().map_or(null(), |it| it.description.as_ptr()),
                history: memory.history.as_ref().map_or(null_mut(), |it| it.0.handle),
            })
            .collect();
        let (device, kernel) = (self.0.handle, kernel.0.handle);
        // SAFETY: the callers vouch for the memory, and the rest lives until the end of this function.
        unsafe { function(device, kernel, cubes, dim, tensors.as_ptr(), details.as_ptr(), tensors.len(), last) }
    }
}
