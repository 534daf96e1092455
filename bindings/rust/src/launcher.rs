//! Runs launches as the environment variables say, and turns what goes wrong in one into its error.

use crate::ffi::{Api, Device, Launch, Result};
use cubecl_core::ExecutionMode;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// Where `./dev build` leaves the library.
const BUILT_LIBRARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../build/libcuberef_c.so");
const INSTALLED_LIBRARY: &str = concat!("libcuberef_c.so.", env!("CARGO_PKG_VERSION_MAJOR"));
/// The device's options that `CUBEREF_` and their name in capitals sets.
const OPTIONS: [&str; 8] = ["engine", "profile", "plane", "threads", "timeout", "bounds", "schedule", "cache"];

pub struct Launcher {
    pub api: &'static Api,
    /// For `launch`.
    pub device: Device,
    /// For `launch_unchecked`. A stray access fails the launch.
    strict: Device,
    /// For CubeCL's validating mode, which prints each stray access.
    validating: Device,
    pub profile: String,
    check: &'static str,
    log: bool,
    dump: Option<PathBuf>,
    dumped: AtomicU64,
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(format!("CUBEREF_{}", name.to_uppercase())).filter(|value| !value.is_empty())
}

fn text(name: &str) -> Option<String> {
    variable(name).map(|value| value.to_string_lossy().into_owned())
}

/// The first of `choices` is the default.
fn choice(name: &str, choices: &[&'static str]) -> Result<&'static str> {
    let Some(value) = text(name) else { return Ok(choices[0]) };
    let found = choices.iter().copied().find(|choice| *choice == value);
    found.ok_or_else(|| format!("error: CUBEREF_{name} is one of {}, not {value:?}", choices.join(", ")))
}

fn load() -> Result<&'static Api> {
    let default = if Path::new(BUILT_LIBRARY).exists() { BUILT_LIBRARY } else { INSTALLED_LIBRARY };
    let path = variable("library").unwrap_or(default.into());
    let advice = "Run cuberef's `./dev build`, install it, or set CUBEREF_LIBRARY to its libcuberef_c.so.";
    let api = Api::load(&path)
        .map_err(|error| format!("{}\n{advice}", std::error::Error::source(&error).unwrap_or(&error)))?;
    match (api.version(), env!("CARGO_PKG_VERSION")) {
        (found, own) if found == own => Ok(api),
        (found, own) => Err(format!("{} is version {found}, but this crate needs {own}\n{advice}", path.display())),
    }
}

impl Launcher {
    pub fn get() -> &'static Self {
        static LAUNCHER: OnceLock<Result<Launcher>> = OnceLock::new();
        LAUNCHER.get_or_init(Self::new).as_ref().unwrap_or_else(|error| panic!("cuberef: {error}"))
    }

    fn new() -> Result<Self> {
        let api = load()?;
        let check = choice("CHECK", &["0", "1", "warn"])?;
        let open = |bounds: &str| {
            let mut options = vec![("bounds", bounds.into()), ("check", (check != "0").to_string())];
            options.extend(OPTIONS.iter().filter_map(|&name| Some((name, text(name)?))));
            api.device(&options).map_err(|error| format!("{error} (from the CUBEREF_ variables)"))
        };
        Ok(Self {
            api,
            device: open("checked")?,
            strict: open("strict")?,
            validating: open("validate")?,
            profile: text("profile").unwrap_or("default".into()),
            check,
            log: choice("LOG", &["0", "1"])? == "1",
            dump: variable("dump").map(PathBuf::from),
            dumped: AtomicU64::new(0),
        })
    }

    pub fn is_checking(&self) -> bool {
        self.check != "0"
    }

    /// # Safety
    /// As for [`Device::launch`].
    pub unsafe fn launch(&self, name: &str, mode: ExecutionMode, launch: &Launch) -> Result<()> {
        let device = match mode {
            ExecutionMode::Checked => &self.device,
            ExecutionMode::Unchecked => &self.strict,
            ExecutionMode::Validate => &self.validating,
        };
        let mut note = String::new();
        if let Some(folder) = &self.dump {
            let number = self.dumped.fetch_add(1, Ordering::Relaxed);
            let folder = folder.join(format!("{}-{number:05}-{name}", std::process::id()));
            unsafe { device.dump(launch, &folder) }?;
            note = format!("\nThe launch is in {}.", folder.display());
        }
        let report = unsafe { device.launch(launch) }.map_err(|error| error + &note)?;
        if self.log {
            eprintln!("cuberef: launched {name} on {}", report.engine);
        }
        for line in &report.messages {
            println!("{line}");
        }
        if report.omitted_messages > 0 {
            println!("... and {} more lines", report.omitted_messages);
        }
        if report.findings.is_empty() {
            return Ok(());
        }
        let findings = report.findings.join("\n") + &note;
        // Nothing may ever read the launch's outputs, and autotuning passes over errors.
        eprintln!("{findings}");
        if self.check == "warn" { Ok(()) } else { Err(findings) }
    }
}
