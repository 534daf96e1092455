//! The kernel's parameters, and where each launch's values for them come from.

use super::memory::{Access, Pointer, Storage};
use super::types::Line;
use super::{Instruction, Meaning, Result, Translation, Translator, word};
use cubecl_core::ir::dialect::BlockPtrExt;
use cubecl_core::ir::dialect::general::{BufferLenOp, ReadScalarOp, ShapeOp, StrideOp};
use cubecl_core::ir::interfaces::{ScalarType, TypedExt};
use cubecl_core::ir::pliron::builtin::ops::FuncOp;
use cubecl_core::ir::prelude::{OperationPtrExt, Typed, type_cast};
use cubecl_core::ir::{AddressType, ElemType};
use cubecl_server::kernel::BufferIOAttr;
use std::ops::Range;

/// With the most buffers that the device advertises, this fills a `.cube` kernel's 256 parameters.
const MOST_SCALAR_PARAMETERS: usize = 128;

pub enum Argument {
    /// One of CubeCL's buffers, by position.
    Buffer(usize),
    TensorMap(usize),
    /// Those bytes of CubeCL's block of scalars and metadata, or as many as it has.
    Info(Range<usize>),
}

pub struct Buffer {
    name: String,
    element: Line,
    /// A tensor map that no copy goes through is a plain buffer.
    pub is_map: bool,
    is_read: bool,
    is_written: bool,
}

impl Buffer {
    pub fn note(&mut self, access: Access) {
        self.is_read |= access != Access::Write;
        self.is_written |= access != Access::Read;
    }
}

/// Of the scalars and metadata, only what the kernel reads.
#[derive(Default)]
pub struct Signature {
    pub buffers: Vec<Buffer>,
    scalars: Vec<(String, Line, Range<usize>)>,
    reads_info: bool,
}

impl Translator<'_> {
    pub fn declare_buffers(&mut self, entry: FuncOp) -> Result<()> {
        let ctx = self.ctx;
        let mut maps = self.options.tensor_maps.iter();
        for (position, value) in entry.get_entry_block(ctx).arguments(ctx).into_iter().enumerate() {
            let element = if value.is_ptr(ctx) {
                self.type_of(value.element_ty(ctx))?
            } else {
                self.scalar(*maps.next().ok_or("the launch lacks a tensor map")?)
            };
            let name = self.name_for(value, "buffer");
            self.values.insert(value, Meaning::Pointer(Pointer::new(&name, Storage::Buffer(position), element)));
            self.signature.buffers.push(Buffer { name, element, is_map: false, is_read: false, is_written: false });
        }
        Ok(())
    }

    pub fn read_argument(&mut self, op: Instruction, id: &str) -> Result<()> {
        let (ctx, info) = (self.ctx, self.info);
        let starts = match id {
            "cube.read_scalar" => return self.read_scalar(op),
            "cube.buffer_len" => {
                let buffer = &self.signature.buffers[self.typed::<BufferLenOp>(op).buffer_idx(ctx).0];
                self.alias(op, Meaning::Expression(format!("len({})", buffer.name)));
                return Ok(());
            }
            "cube.shape" => info.shape_offset_index(self.typed::<ShapeOp>(op).buffer_idx(ctx).0),
            _ => info.stride_offset_index(self.typed::<StrideOp>(op).buffer_idx(ctx).0),
        };
        let word = self.settings.address_type.size();
        let starts = info.sized_meta.map_or(0, |it| it.offset / word) + starts;
        let (axes, axis) = (info.dynamic_meta_offset / word, self.expression(op.operand(ctx, 0))?);
        self.signature.reads_info = true;
        self.define_pure(op, format!("info[{axes} + info[{starts}] + {axis}]"));
        Ok(())
    }

    fn read_scalar(&mut self, op: Instruction) -> Result<()> {
        let (ctx, read) = (self.ctx, self.typed::<ReadScalarOp>(op));
        let handle = read.ty(ctx).get_type(ctx);
        let element = type_cast::<dyn ScalarType>(&*handle.deref(ctx)).map(|it| it.elem_type(ctx));
        let field = self.info.scalars.iter().find(|field| Some(field.ty) == element);
        let field = field.ok_or("the kernel reads a scalar that it does not take")?;
        let scalar = self.scalar(field.ty);
        let size = scalar.element.size();
        let start = field.offset + read.id(ctx).0 * size;
        let text = if !op.result(ctx).is_used(ctx) {
            scalar.zero()
        } else if self.signature.scalars.len() < MOST_SCALAR_PARAMETERS {
            let name = self.name_for(op.result(ctx), "scalar");
            self.signature.scalars.push((name.clone(), scalar, start..start + size));
            name
        } else {
            self.signature.reads_info = true;
            format!("view::<{scalar}>(info)[{}]", start / size)
        };
        self.alias(op, Meaning::Expression(text));
        Ok(())
    }

    pub fn finish(self) -> Translation {
        let Signature { buffers, scalars, reads_info } = &self.signature;
        let mut parameters = Vec::new();
        for (position, Buffer { name, element, is_map, is_written, .. }) in buffers.iter().enumerate() {
            let mutable = if *is_written { "mut " } else { "" };
            parameters.push(if *is_map {
                (format!("{name}: {mutable}TensorMap<{element}>"), Argument::TensorMap(position))
            } else {
                (format!("{name}: {mutable}[{element}]"), Argument::Buffer(position))
            });
        }
        for (name, scalar, bytes) in scalars {
            parameters.push((format!("{name}: {scalar}"), Argument::Info(bytes.clone())));
        }
        if *reads_info {
            parameters.push((format!("info: [{}]", self.scalar(ElemType::Index)), Argument::Info(0..usize::MAX)));
        }
        let (parameters, arguments): (Vec<_>, _) = parameters.into_iter().unzip();

        // Rust's keywords include those of `.cube`, so a function's name is never one.
        let name = Some(word(&self.settings.kernel_name)).filter(|it| !it.is_empty()).unwrap_or("unnamed".into());
        let mut text = String::new();
        if self.settings.address_type == AddressType::U64 {
            text += "#[address(u64)]\n";
        }
        if let Some(cluster) = self.settings.cluster_dim {
            text += &format!("#[cluster({}, {}, {})]\n", cluster.x, cluster.y, cluster.z);
        }
        text += &format!("kernel {name}({}) {{\n{}}}\n", parameters.join(", "), self.body);
        let io = buffers.iter().map(|buffer| match (buffer.is_read, buffer.is_written) {
            (true, true) => BufferIOAttr::ReadWrite,
            (true, false) => BufferIOAttr::ReadOnly,
            (false, true) => BufferIOAttr::WriteOnly,
            (false, false) => BufferIOAttr::Dead,
        });
        Translation { name, text, arguments, io: io.collect() }
    }
}
