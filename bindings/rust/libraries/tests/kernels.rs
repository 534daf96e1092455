//! CubeK's published kernels against plain loops.

use cubecl::prelude::*;
use cubecl::std::tensor::TensorHandle;
use cubecl_server::runtime::Runtime;
use cubek::attention::forward as attention;
use cubek::matmul::definition::{MatmulElems, MatmulGlobalElems};
use cubek::matmul::{multi_level, strategy::Strategy, tiled};
use cubek::reduce::components::instructions::ReduceOperationConfig as Operation;
use cubek::reduce::launch::{RoutineStrategy, VectorizationStrategy};
use cubek::reduce::routines::{BlueprintStrategy::Inferred, cube, plane, unit};
use cubek::std::InputBinding;
use half::{bf16, f16};

fn client() -> Client {
    cubecl_cuberef::CuberefRuntime::client(&Default::default())
}

/// Sixteenths from -1 to 1. Every float type holds them, and `f32` adds their products exactly.
fn sixteenths(count: usize, seed: u32) -> Vec<f32> {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    let states = std::iter::successors(Some(seed), next).skip(2).take(count);
    states.map(|state| ((state >> 16) % 33) as f32 / 16.0 - 1.0).collect()
}

fn upload<F: Float + CubeElement>(values: &[f32], shape: &[usize]) -> TensorHandle {
    let values: Vec<F> = values.iter().map(|&value| F::new(value)).collect();
    TensorHandle::new_contiguous(shape.to_vec(), client().create_from_slice(F::as_bytes(&values)), F::cube_type())
}

fn empty<N: CubeElement>(shape: &[usize]) -> TensorHandle {
    TensorHandle::empty(&client(), shape.to_vec(), N::cube_type())
}

fn download<N: Numeric + CubeElement>(tensor: TensorHandle) -> Vec<f32> {
    let bytes = client().read_one_unchecked_tensor(tensor.into_copy_descriptor());
    N::from_bytes(&bytes).iter().map(|value| value.to_f32().unwrap()).collect()
}

fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len());
    for (i, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= tolerance, "element {i} is {actual}, not {expected}");
    }
}

fn multiply<F: Float + CubeElement>(strategy: &Strategy, [batches, m, n, k]: [usize; 4]) {
    let (a, b) = (sixteenths(batches * m * k, 1), sixteenths(batches * k * n, 2));
    let input = |values, shape| InputBinding::new(upload::<F>(values, shape).binding(), F::cube_type());
    let out = empty::<F>(&[batches, m, n]);
    let globals = MatmulGlobalElems { lhs: F::cube_type(), rhs: F::cube_type(), out: F::cube_type() };
    cubek::matmul::launch::launch_ref(
        strategy,
        &client(),
        input(&a, &[batches, m, k]),
        input(&b, &[batches, k, n]),
        out.clone().binding(),
        &mut MatmulElems::from_globals(&globals),
    )
    .unwrap();
    let element = |i: usize| {
        let (row, column, batch) = (i / n, i % n, i / (m * n));
        let exact: f32 = (0..k).map(|x| a[row * k + x] * b[(batch * k + x) * n + column]).sum();
        F::new(exact).to_f32().unwrap()
    };
    assert_close(&download::<F>(out), &(0..batches * m * n).map(element).collect::<Vec<_>>(), 0.0);
}

/// With a shape that fills every tile, and one that does not.
fn matmul<F: Float + CubeElement>(strategy: impl Into<Strategy>) {
    let strategy = strategy.into();
    multiply::<F>(&strategy, [1, 256, 256, 256]);
    multiply::<F>(&strategy, [2, 100, 72, 88]);
}

macro_rules! matmul_tests {
    ($($name:ident: $float:ty, $strategy:ident;)*) => {$(
        #[test]
        fn $name() {
            matmul::<$float>(multi_level::Strategy::$strategy(Default::default()));
        }
    )*};
}

matmul_tests! {
    matmul_simple_unit: f32, SimpleUnit;
    matmul_double_unit: f32, DoubleUnit;
    matmul_cmma_f16: f16, SimpleCyclicCmma;
    matmul_cmma_bf16: bf16, SimpleStridedCmma;
    matmul_cmma_tf32: f32, SimpleCyclicCmma;
    matmul_cmma_double: f16, DoubleCyclicCmma;
    matmul_cmma_ordered: f16, OrderedDoubleCmma;
    matmul_cmma_async: f16, SimpleAsyncCyclicCmma;
    matmul_cmma_tma: f16, SimpleTmaCmma;
    matmul_cmma_specialized: f16, SpecializedCyclicCmma;
    matmul_mma: f16, SimpleCyclicMma;
    matmul_mma_double_async: f16, DoubleAsyncStridedMma;
    matmul_mma_double_tma: bf16, DoubleTmaMma;
    matmul_mma_specialized_tma: f16, SpecializedTmaMma;
}

#[test]
fn matmul_naive() {
    matmul::<f32>(multi_level::Strategy::Naive);
}

#[test]
fn matmul_tiled_cmma() {
    multiply::<f16>(&tiled::Strategy::Cmma(Default::default()).into(), [1, 256, 256, 256]);
}

fn reduce<Out: Numeric + CubeElement>(routine: &RoutineStrategy, operation: Operation, plain: fn(&[f32]) -> f32) {
    let shape = [6, 300, 44];
    let values = sixteenths(shape.iter().product(), 3);
    for axis in 0..shape.len() {
        let mut reduced = shape;
        reduced[axis] = 1;
        // A reduction ignores its output's strides, so the rows must not be padded.
        let memory = client().empty(values.len() / shape[axis] * size_of::<Out>());
        let out = TensorHandle::new_contiguous(reduced.to_vec(), memory, Out::cube_type());
        let strategy = cubek::reduce::ReduceStrategy {
            routine: routine.clone(),
            vectorization: VectorizationStrategy { parallel_output_vectorization: false },
            autotune_level: Default::default(),
        };
        let (input, output) = (f32::cube_type(), Out::cube_type());
        let types = cubek::reduce::ReduceDtypes { input, output, accumulation: input };
        let input = upload::<f32>(&values, &shape).binding();
        cubek::reduce::reduce(&client(), input, out.clone().binding(), axis, strategy, operation, types).unwrap();

        let stride: usize = shape[axis + 1..].iter().product();
        let element = |i: usize| {
            let first = i / stride * stride * shape[axis] + i % stride;
            plain(&(0..shape[axis]).map(|x| values[first + x * stride]).collect::<Vec<_>>())
        };
        assert_close(&download::<Out>(out), &(0..values.len() / shape[axis]).map(element).collect::<Vec<_>>(), 1e-6);
    }
}

fn largest(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::MIN, f32::max)
}

fn reductions(routine: RoutineStrategy) {
    reduce::<f32>(&routine, Operation::Sum, |values| values.iter().sum());
    reduce::<f32>(&routine, Operation::Mean, |values| values.iter().sum::<f32>() / values.len() as f32);
    reduce::<f32>(&routine, Operation::Max, largest);
    reduce::<u32>(&routine, Operation::ArgMax, |values| {
        let largest = largest(values);
        values.iter().position(|&value| value == largest).unwrap() as f32
    });
}

#[test]
fn reduce_by_units() {
    reductions(RoutineStrategy::Unit(Inferred(unit::UnitStrategy)));
}

#[test]
fn reduce_by_planes() {
    for independent in [false, true] {
        reductions(RoutineStrategy::Plane(Inferred(plane::PlaneStrategy { independent })));
    }
}

#[test]
fn reduce_by_cubes() {
    for use_planes in [false, true] {
        reductions(RoutineStrategy::Cube(Inferred(cube::CubeStrategy { use_planes })));
    }
}

#[test]
fn reduce_with_atomics() {
    let values = sixteenths(100_000, 4);
    let (input, out) = (upload::<f32>(&values, &[values.len()]), upload::<f32>(&[0.0], &[1]));
    cubek::reduce::shared_sum(&client(), input.binding(), out.clone().binding(), 16, f32::cube_type()).unwrap();
    assert_eq!(download::<f32>(out), [values.iter().sum::<f32>()]);
}

fn attend<F: Float + CubeElement>(strategy: attention::launch::Strategy, tolerance: f32) {
    let shape @ [_, heads, length, width] = [1, 2, 128, 64];
    let [query, key, value] = [5, 6, 7].map(|seed| sixteenths(shape.iter().product(), seed));
    for causal in [false, true] {
        let out = empty::<F>(&shape);
        let [q, k, v] = [&query, &key, &value].map(|values| upload::<F>(values, &shape).binding());
        let types =
            attention::definition::AttentionGlobalTypes::from_single_float_dtype(F::cube_type(), u8::cube_type());
        let options = attention::definition::AttentionOptions { causal, ..Default::default() };
        attention::launch::launch_ref(
            strategy.clone(),
            &client(),
            q,
            k,
            v,
            None,
            out.clone().binding(),
            &types,
            options,
        )
        .unwrap();

        let mut expected = Vec::new();
        for row in 0..heads * length {
            let first = row / length * length;
            let seen = first..if causal { row + 1 } else { first + length };
            let score = |other: usize| (0..width).map(|x| query[row * width + x] * key[other * width + x]).sum::<f32>();
            let weights: Vec<_> = seen.clone().map(|other| (score(other) / (width as f32).sqrt()).exp()).collect();
            let mixed = |x| seen.clone().zip(&weights).map(|(other, w)| w * value[other * width + x]).sum::<f32>();
            expected.extend((0..width).map(|x| mixed(x) / weights.iter().sum::<f32>()));
        }
        assert_close(&download::<F>(out), &expected, tolerance);
    }
}

#[test]
fn attention_by_units() {
    attend::<f32>(attention::launch::Strategy::Unit(attention::launch::BlueprintStrategy::Inferred(())), 1e-5);
}

#[test]
fn attention_on_tensor_cores() {
    let tiles =
        attention::routines::blackbox_accelerated::BlackboxAcceleratedStrategy { num_planes: 2, seq_q: 1, seq_kv: 1 };
    let strategy =
        attention::launch::Strategy::BlackboxAccelerated(attention::launch::BlueprintStrategy::Inferred(tiles));
    attend::<f16>(strategy, 2e-3);
}
