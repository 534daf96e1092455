//! Kernels that run in cubes of any size, and use no planes, so that both runtimes can take them.

use cubecl_core::{self as cubecl, prelude::*};

/// The side of each matrix.
pub const SIDE: usize = 1024;

#[cube(launch)]
pub fn axpy<N: Size>(x: &[Vector<f32, N>], out: &mut [Vector<f32, N>]) {
    out[ABSOLUTE_POS] = x[ABSOLUTE_POS] * Vector::new(2.5) + Vector::new(1.0);
}

#[cube(launch)]
pub fn gelu<N: Size>(x: &[Vector<f32, N>], out: &mut [Vector<f32, N>]) {
    let value = x[ABSOLUTE_POS];
    let scaled = value * Vector::new(std::f32::consts::FRAC_1_SQRT_2);
    out[ABSOLUTE_POS] = value * (Vector::erf(scaled) + Vector::new(1.0)) * Vector::new(0.5);
}

/// The first 64 columns of `x` times its first 64 rows.
#[cube(launch)]
pub fn matmul<N: Size>(x: &[Vector<f32, N>], out: &mut [Vector<f32, N>]) {
    let (lanes, width) = (N::value(), SIDE / N::value());
    let (row, column) = (ABSOLUTE_POS / width, ABSOLUTE_POS % width);
    let mut sum = Vector::new(0.0f32);
    for step in 0..64 / lanes {
        let left = x[row * width + step];
        #[unroll]
        for lane in 0..lanes {
            sum += Vector::new(left.extract(lane)) * x[(step * lanes + lane) * width + column];
        }
    }
    out[ABSOLUTE_POS] = sum;
}

/// A unit for each row of 64.
#[cube(launch)]
pub fn softmax<N: Size>(x: &[Vector<f32, N>], out: &mut [Vector<f32, N>]) {
    let width = 64 / N::value();
    let first = ABSOLUTE_POS * width;
    let mut sums = Vector::new(0.0f32);
    for i in 0..width {
        let weight = Vector::exp(x[first + i]);
        out[first + i] = weight;
        sums += weight;
    }
    let sum = Vector::new(sums.vector_sum());
    for i in 0..width {
        out[first + i] /= sum;
    }
}

/// The mean of each element's neighbours in its column.
#[cube(launch)]
pub fn blur<N: Size>(x: &[Vector<f32, N>], out: &mut [Vector<f32, N>]) {
    let width = SIDE / N::value();
    let (row, column) = (ABSOLUTE_POS / width, ABSOLUTE_POS % width);
    let mut sum = Vector::new(0.0f32);
    for offset in 0..9usize {
        if row + offset >= 4 && row + offset < SIDE + 4 {
            sum += x[(row + offset - 4) * width + column];
        }
    }
    out[ABSOLUTE_POS] = sum / Vector::new(9.0);
}

/// How long an orbit from each element stays bounded.
#[cube(launch)]
pub fn escape_time(x: &[f32], out: &mut [f32]) {
    let mut re = 0.0f32;
    let mut im = 0.0f32;
    let mut steps = 0u32;
    let start = x[ABSOLUTE_POS];
    while steps < 64 && re * re + im * im < 4.0 {
        let next = re * re - im * im + start;
        im = 2.0 * re * im + 0.25;
        re = next;
        steps += 1;
    }
    out[ABSOLUTE_POS] = f32::cast_from(steps);
}
