//! A small Burn model, forward and backward, against Burn's own CPU backend.

use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::pool::MaxPool2dConfig;
use burn::nn::{Linear, LinearConfig, PaddingConfig2d};
use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};

/// The same on every device: sixty-fourths from -1/2 to 1/2.
fn values<const D: usize>(shape: [usize; D], seed: usize, device: &Device) -> Tensor<D> {
    let value = |i: usize| ((i + seed) * (i + 7 * seed) * 2_654_435_761 % 65_521 % 65) as f32 / 64.0 - 0.5;
    Tensor::from_data(TensorData::new((0..shape.iter().product()).map(value).collect(), shape), device)
}

fn listed<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

fn parameter<const D: usize>(shape: [usize; D], seed: usize, device: &Device) -> burn::module::Param<Tensor<D>> {
    burn::module::Param::from_tensor(values(shape, seed, device))
}

/// The class probabilities, the loss, and its gradients.
fn train_step(device: Device) -> Vec<(&'static str, Vec<f32>)> {
    let device = &device.autodiff();
    let convolution = Conv2d {
        weight: parameter([8, 3, 3, 3], 1, device),
        bias: Some(parameter([8], 2, device)),
        ..Conv2dConfig::new([3, 8], [3, 3]).with_padding(PaddingConfig2d::Same).init(device)
    };
    let linear = Linear {
        weight: parameter([8 * 6 * 6, 10], 3, device),
        ..LinearConfig::new(1, 10).with_bias(false).init(device)
    };
    let images = values([4, 3, 12, 12], 4, device).require_grad();
    let targets = softmax(values([4, 10], 5, device) * 8.0, 1);

    let features = MaxPool2dConfig::new([2, 2]).init().forward(relu(convolution.forward(images.clone())));
    let probabilities = softmax(linear.forward(features.flatten::<2>(1, 3)) / 4.0, 1);
    let loss = -(probabilities.clone().log() * targets).mean();
    let gradients = loss.backward();
    vec![
        ("probabilities", listed(probabilities)),
        ("loss", listed(loss)),
        ("images", listed(images.grad(&gradients).unwrap())),
        ("convolution weights", listed(convolution.weight.grad(&gradients).unwrap())),
        ("convolution bias", listed(convolution.bias.unwrap().grad(&gradients).unwrap())),
        ("linear weights", listed(linear.weight.grad(&gradients).unwrap())),
    ]
}

#[test]
fn a_training_step_matches_the_flex_backend() {
    // As on an NVIDIA GPU, Burn multiplies f32 matrices in tf32, which keeps 10 bits.
    const TOLERANCE: f32 = 4.0 / 1024.0;
    for ((name, actual), (_, expected)) in train_step(Device::cpu()).into_iter().zip(train_step(Device::flex())) {
        let scale = expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
        assert!(scale > 0.0 && actual.len() == expected.len(), "{name}");
        let errors = actual.iter().zip(&expected).map(|(actual, expected)| (actual - expected).abs() / scale);
        let error = errors.max_by(f32::total_cmp).unwrap();
        println!("{name}: off by {error:e} of the largest value");
        assert!(error <= TOLERANCE, "{name}");
    }
}
