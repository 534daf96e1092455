//! What this runtime adds to CubeCL's contract: the environment variables, the checker and dumps.

use cubecl_core::server::Handle;
use cubecl_core::{self as cubecl, prelude::*};
use cubecl_cuberef::CuberefRuntime;
use cubecl_server::runtime::Runtime;
use std::env;
use std::path::Path;
use std::process::Command;

const COMMAND: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../build/cuberef");

/// Runs `test` in a process of its own, since the variables are read once, and gives what it printed.
fn with_variables(variables: &[(&str, &str)], test: impl FnOnce(Client)) -> String {
    if env::var_os("IS_CHILD").is_some() {
        test(CuberefRuntime::client(&Default::default()));
        println!("the test ended");
        std::process::exit(0);
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    for name in ["BOUNDS", "CHECK", "DUMP", "ENGINE", "LOG", "PLANE", "PROFILE"] {
        child.env_remove(format!("CUBEREF_{name}"));
    }
    let output = child.env("IS_CHILD", "1").envs(variables.iter().copied()).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn passes_with(variables: &[(&str, &str)], test: impl FnOnce(Client)) -> String {
    let printed = with_variables(variables, test);
    assert_has(&printed, "the test ended");
    printed
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

fn argument(handle: &Handle) -> BufferArg {
    unsafe { BufferArg::from_raw_parts(handle.clone(), handle.size_in_used() as usize / 4) }
}

fn read(client: &Client, handle: Handle) -> Result<Vec<u32>, String> {
    client.read_one(handle).map(|bytes| u32::from_bytes(&bytes).to_vec()).map_err(|error| error.to_string())
}

#[cube(launch, launch_unchecked)]
fn shift(input: &[u32], output: &mut [u32], by: usize) {
    output[ABSOLUTE_POS] = input[ABSOLUTE_POS + by];
}

/// Four elements of `input`, from `by` on.
fn shifted(client: &Client, input: &Handle, by: usize) -> Result<Vec<u32>, String> {
    let output = client.empty(16);
    shift::launch(client, CubeCount::new_single(), CubeDim::new_1d(4), argument(input), argument(&output), by);
    read(client, output)
}

fn numbers(client: &Client) -> Handle {
    client.create_from_slice(u32::as_bytes(&[1, 2, 3, 4]))
}

#[cube(launch, debug_symbols)]
fn reverse_without_a_barrier(values: &mut [u32]) {
    let mut tile = Shared::<[u32]>::new_slice(4usize);
    tile[UNIT_POS as usize] = values[UNIT_POS as usize];
    values[UNIT_POS as usize] = tile[3 - UNIT_POS as usize];
}

fn race(client: &Client) -> Result<Vec<u32>, String> {
    let values = numbers(client);
    reverse_without_a_barrier::launch(client, CubeCount::new_single(), CubeDim::new_1d(4), argument(&values));
    read(client, values)
}

#[test]
fn a_stray_access_of_launch_unchecked_is_an_error() {
    passes_with(&[], |client| {
        let unchecked = |by| {
            let (input, output) = (argument(&numbers(&client)), client.empty(16));
            let (cubes, dim) = (CubeCount::new_single(), CubeDim::new_1d(4));
            unsafe { shift::launch_unchecked(&client, cubes, dim, input, argument(&output), by) };
            read(&client, output)
        };
        assert_has(&unchecked(1 << 29).unwrap_err(), "536870912");
        assert_eq!(unchecked(0).unwrap(), [1, 2, 3, 4]);
        assert_eq!(shifted(&client, &numbers(&client), 2).unwrap(), [3, 4, 0, 0]);
    });
}

#[test]
fn variables_choose_the_engine_and_bounds() {
    let variables = [("CUBEREF_ENGINE", "jit"), ("CUBEREF_BOUNDS", "clamp"), ("CUBEREF_LOG", "1")];
    let printed = passes_with(&variables, |client| {
        assert_eq!(shifted(&client, &numbers(&client), 2).unwrap(), [3, 4, 4, 4]);
    });
    assert_has(&printed, "launched shift");
    assert_has(&printed, " on jit\n");
}

#[test]
fn a_profile_decides_what_is_advertised() {
    passes_with(&[("CUBEREF_PROFILE", "webgpu"), ("CUBEREF_PLANE", "8")], |client| {
        let (hardware, features) = (&client.properties().hardware, client.features());
        assert_eq!((hardware.plane_size_max, hardware.max_units_per_cube), (8, 256));
        assert!(features.matmul.cmma.is_empty() && features.tma.is_empty() && !features.copy_async);
        assert!(features.supports_type(f32::cube_type()) && !features.supports_type(f64::cube_type()));
    });
}

#[test]
fn a_bad_value_is_named() {
    assert_has(&with_variables(&[("CUBEREF_PROFILE", "tpu")], drop), "no profile \"tpu\"");
    assert_has(&with_variables(&[("CUBEREF_CHECK", "yes")], drop), "CUBEREF_CHECK is one of");
    assert_has(&with_variables(&[("CUBEREF_LIBRARY", "/no/such.so")], drop), "/no/such.so");
}

#[test]
fn a_finding_fails_the_launch_and_has_the_kernels_names() {
    passes_with(&[("CUBEREF_CHECK", "1")], |client| {
        let error = race(&client).unwrap_err();
        assert_has(&error, "runtime::reverse_without_a_barrier");
        assert_has(&error, "race: unit");
        assert_has(&error, "`tile_");
    });
}

#[test]
fn a_finding_can_be_a_warning() {
    let printed = passes_with(&[("CUBEREF_CHECK", "warn")], |client| assert!(race(&client).is_ok()));
    assert_has(&printed, "race: unit");
}

#[test]
fn the_checker_knows_which_part_of_reused_memory_is_written() {
    passes_with(&[("CUBEREF_CHECK", "1")], |client| {
        drop(client.create_from_slice(u32::as_bytes(&[7; 32])));
        let memory = client.empty(128);
        let (input, upper_half) = (argument(&numbers(&client)), argument(&memory.clone().offset_start(64)));
        shift::launch(&client, CubeCount::new_single(), CubeDim::new_1d(4), input, upper_half, 0);
        assert_eq!(shifted(&client, &memory, 16).unwrap(), [1, 2, 3, 4]);
        for unwritten in [0, 17] {
            assert_has(&shifted(&client, &memory, unwritten).unwrap_err(), "uninitialized");
        }
    });
}

#[test]
fn a_dump_replays() {
    let folder = tempfile::tempdir().unwrap();
    passes_with(&[("CUBEREF_DUMP", folder.path().to_str().unwrap())], |client| {
        shifted(&client, &numbers(&client), 1).unwrap();
    });
    let files = |folder: &Path| folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let launch = files(&files(folder.path())[0]);
    let kernel = launch.iter().find(|file| file.extension().unwrap() == "cube").unwrap();
    let results = folder.path().join("results");
    let replay = Command::new(COMMAND).arg("run").arg(kernel).arg("--out").arg(&results).output().unwrap();
    assert!(replay.status.success(), "{replay:?}");
    let output = &files(&results)[0];
    assert!(std::fs::read(output).unwrap().ends_with(u32::as_bytes(&[2, 3, 4, 0])));
}
