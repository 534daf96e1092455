//! A tensor map's description, as the C API takes it.

use crate::ffi::{Result, TensorMap};
use cubecl_server::server::TensorMapMeta;
use cubecl_server::tma::{OobFill, TensorMapFormat, TensorMapSwizzle};

fn list<T: ToString>(numbers: &[T]) -> String {
    numbers.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}

fn im2col(name: &str, pixels: u32, channels: u32, lower: &[i32], upper: &[i32]) -> String {
    format!("{name}({pixels}, {channels}) lower({}) upper({})", list(lower), list(upper))
}

/// Fails if the tensor does not fit the `bytes` that it has.
pub fn describe(map: &TensorMapMeta, bytes: usize) -> Result<TensorMap> {
    let (shape, strides) = (map.metadata.shape(), map.metadata.strides());
    let reach = |last: usize, (extent, stride): (&usize, &usize)| {
        last.saturating_add(extent.saturating_sub(1).saturating_mul(*stride))
    };
    let is_inside = shape.iter().zip(strides.iter()).fold(0, reach) < bytes / map.elem_ty.size();
    if shape.len() != strides.len() || !(is_inside || shape.contains(&0)) {
        let (shape, strides) = (list(shape), list(strides));
        return Err(format!("a tensor map of shape [{shape}] and strides [{strides}] does not fit its {bytes} bytes"));
    }
    let format = match &map.format {
        TensorMapFormat::Tiled(it) => format!("tiled({})", list(&it.tile_size)),
        TensorMapFormat::Im2col(it) => {
            let (lower, upper) = (&it.pixel_box_lower_corner, &it.pixel_box_upper_corner);
            im2col("im2col", it.pixels_per_column, it.channels_per_pixel, lower, upper)
        }
        TensorMapFormat::Im2colWide(it) => {
            let (lower, upper) = (it.pixel_box_lower_corner_width, it.pixel_box_upper_corner_width);
            im2col("im2col_wide", it.pixels_per_column, it.channels_per_pixel, &[lower], &[upper])
        }
    };
    let swizzle = match map.swizzle {
        TensorMapSwizzle::B128Atom32B => "b128_atom32".into(),
        TensorMapSwizzle::B128Atom32BFlip8B => "b128_atom32_flip8".into(),
        TensorMapSwizzle::B128Atom64B => "b128_atom64".into(),
        other => format!("{other:?}").to_lowercase(),
    };
    let (steps, interleave) = (list(&map.elem_stride), format!("{:?}", map.interleave).to_lowercase());
    let fill = if map.oob_fill == OobFill::NaN { "nan" } else { "zero" };
    let text = format!("{format} element_strides({steps}) interleave({interleave}) swizzle({swizzle}) fill({fill})");
    TensorMap::new(shape, strides, &text)
}
