//! Times each kernel on both runtimes, each with the cube size and vector size that suit it best.

mod kernels;

use cubecl_core::prelude::*;
use cubecl_server::runtime::Runtime;
use kernels::SIDE;
use std::time::{Duration, Instant};

const ELEMENTS: usize = SIDE * SIDE;
const VECTOR_SIZES: [usize; 4] = [1, 4, 16, 64];
/// In one sample, so that the cost of waiting for a runtime counts for little.
const LAUNCHES: u32 = 8;
const SAMPLES: usize = 5;

struct Case {
    name: &'static str,
    vector_sizes: &'static [usize],
    /// The elements of one unit, if not one vector.
    per_unit: Option<usize>,
    launch: fn(&Client, CubeCount, CubeDim, usize, BufferArg, BufferArg),
}

const CASES: [Case; 6] = [
    Case { name: "axpy", vector_sizes: &VECTOR_SIZES, per_unit: None, launch: kernels::axpy::launch },
    Case { name: "blur", vector_sizes: &VECTOR_SIZES, per_unit: None, launch: kernels::blur::launch },
    Case {
        name: "escape_time",
        vector_sizes: &[1],
        per_unit: None,
        launch: |client, cubes, dim, _, x, out| kernels::escape_time::launch(client, cubes, dim, x, out),
    },
    Case { name: "gelu", vector_sizes: &VECTOR_SIZES, per_unit: None, launch: kernels::gelu::launch },
    Case { name: "matmul", vector_sizes: &VECTOR_SIZES, per_unit: None, launch: kernels::matmul::launch },
    Case { name: "softmax", vector_sizes: &VECTOR_SIZES, per_unit: Some(64), launch: kernels::softmax::launch },
];

/// The time of one launch, and its result.
fn measure(client: &Client, case: &Case, input: &[f32], lanes: usize, dim: u32) -> (Duration, Vec<f32>) {
    let (x, out) = (client.create_from_slice(f32::as_bytes(input)), client.empty(size_of_val(input)));
    let cubes = (ELEMENTS / case.per_unit.unwrap_or(lanes)) as u32 / dim;
    let sample = |_| {
        let start = Instant::now();
        for _ in 0..LAUNCHES {
            // SAFETY: both hold that many elements.
            let [x, out] = [&x, &out].map(|it| unsafe { BufferArg::from_raw_parts(it.clone(), ELEMENTS) });
            (case.launch)(client, CubeCount::Static(cubes, 1, 1), CubeDim::new_1d(dim), lanes, x, out);
        }
        cubecl_environment::future::block_on(client.sync()).unwrap();
        start.elapsed() / LAUNCHES
    };
    // The first compiles.
    let fastest = (0..=SAMPLES).map(sample).min().unwrap();
    (fastest, f32::from_bytes(&client.read_one(out).unwrap()).to_vec())
}

fn main() {
    let ours = cubecl_cuberef::CuberefRuntime::client(&Default::default());
    let theirs = cubecl_cpu::CpuRuntime::client(&Default::default());
    let input: Vec<f32> = (0..ELEMENTS).map(|i| (i % 4093) as f32 / 2048.0 - 1.0).collect();

    println!("| Kernel | cuberef | Vector size | CubeCL's | Vector size | Ratio |\n|---|--:|--:|--:|--:|--:|");
    let mut product = 1.0;
    for case in &CASES {
        let mut expected = None;
        let [(our_time, our_lanes), (their_time, their_lanes)] = [&ours, &theirs].map(|client| {
            let dim = 1 << client.properties().hardware.max_units_per_cube.min(256).ilog2();
            let timed = case.vector_sizes.iter().map(|&lanes| {
                let (time, result) = measure(client, case, &input, lanes, dim);
                let expected = expected.get_or_insert_with(|| result.clone());
                let close = result.iter().zip(expected).filter(|(a, b)| (*a - **b).abs() <= 1e-4 * b.abs().max(1.0));
                // A fused product can move the end of a chaotic orbit.
                assert!(close.count() >= ELEMENTS / 100 * 99, "{} differs at vector size {lanes}", case.name);
                (time, lanes)
            });
            let (time, lanes) = timed.min().unwrap();
            (time.as_secs_f64() * 1e3, lanes)
        });
        let ratio = their_time / our_time;
        product *= ratio;
        println!("| {} | {our_time:.3} | {our_lanes} | {their_time:.3} | {their_lanes} | {ratio:.2} |", case.name);
    }
    println!("| **Geometric mean** | | | | | **{:.2}** |", product.powf(1.0 / CASES.len() as f64));
}
