//! How `.cube` spells types and constants.

use super::{Meaning, Result, Translator};
use cubecl_core::ir::attributes::{FloatAttr, ZeroAttr};
use cubecl_core::ir::interfaces::{ConstantAttr, ScalarType};
use cubecl_core::ir::pliron::attribute::{Attribute, attr_cast};
use cubecl_core::ir::pliron::printable::Printable;
use cubecl_core::ir::prelude::{Typed, type_cast};
use cubecl_core::ir::types::barrier::{BarrierTokenType, BarrierType};
use cubecl_core::ir::types::{AtomicType, VectorType};
use cubecl_core::ir::{AddressType, ConstantValue, ElemType, FloatKind, UIntKind};

pub fn scalar_name(element: ElemType, address: AddressType) -> String {
    let name = match element {
        ElemType::Index => address.to_string(),
        ElemType::Bool => "bool".into(),
        ElemType::Float(kind) => format!("{kind:?}"),
        ElemType::Int(kind) => format!("{kind:?}"),
        ElemType::UInt(kind) => format!("{kind:?}"),
        ElemType::Complex(kind) => format!("{kind:?}"),
    };
    name.to_lowercase()
}

/// A scalar, or a line of them. Its element is never `Index`.
#[derive(Clone, Copy, PartialEq)]
pub struct Line {
    pub element: ElemType,
    pub lanes: usize,
}

impl std::fmt::Display for Line {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = scalar_name(self.element, AddressType::U32);
        match (self.element, self.lanes) {
            (_, 1) => write!(formatter, "{name}"),
            (ElemType::Float(FloatKind::E2M1), 2) => write!(formatter, "{name}x02"),
            (_, lanes) => write!(formatter, "{name}x{lanes}"),
        }
    }
}

impl Line {
    pub fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    pub fn scalar(self) -> Self {
        self.with_lanes(1)
    }

    pub fn size(self) -> usize {
        self.element.size() * self.lanes
    }

    /// From every lane, or from one value for all.
    pub fn of(self, lanes: &[String]) -> String {
        if self.lanes == 1 { lanes[0].clone() } else { format!("{self}({})", lanes.join(", ")) }
    }

    pub fn lane(self, line: &str, lane: impl std::fmt::Display) -> String {
        if self.lanes == 1 { line.into() } else { format!("{line}[{lane}]") }
    }

    pub fn zero(self) -> String {
        let zero = if self.element.is_bool() { "false".into() } else { self.scalar().with_bits(0) };
        self.of(&[zero])
    }

    fn with_bits(self, bits: u128) -> String {
        match self.element {
            ElemType::Complex(_) => format!("{self}(0, 0)"),
            ElemType::Float(_) if self.element.size() == 1 => format!("reinterpret::<{self}>({bits}u8)"),
            ElemType::Float(_) => format!("{self}::from_bits({bits:#X})"),
            _ => format!("{bits}{self}"),
        }
    }
}

/// A number without its type.
fn digits(value: f64, is_double: bool) -> String {
    match value {
        _ if value.is_nan() => "nan".into(),
        _ if is_double => format!("{value:?}"),
        _ => format!("{:?}", value as f32),
    }
}

impl Translator<'_> {
    pub fn scalar(&self, element: ElemType) -> Line {
        let is_index = element == ElemType::Index;
        Line { element: if is_index { self.settings.address_type.unsigned_type() } else { element }, lanes: 1 }
    }

    pub fn type_of(&self, typed: impl Typed) -> Result<Line> {
        let (ctx, handle) = (self.ctx, typed.get_type(self.ctx));
        let found = handle.deref(ctx);
        if let Some(vector) = found.downcast_ref::<VectorType>() {
            Ok(self.type_of(vector.inner)?.with_lanes(vector.vectorization))
        } else if let Some(atomic) = found.downcast_ref::<AtomicType>() {
            self.type_of(atomic.inner)
        } else if found.is::<BarrierTokenType>() {
            Ok(self.scalar(UIntKind::U32.into()))
        } else if found.is::<BarrierType>() {
            Ok(self.scalar(UIntKind::U64.into()))
        } else if let Some(scalar) = type_cast::<dyn ScalarType>(&*found) {
            Ok(self.scalar(scalar.elem_type(ctx)))
        } else {
            Err(format!("cuberef has no values of the type {}", handle.disp(ctx)))
        }
    }

    pub fn constant(&self, attribute: &dyn Attribute, of: Line) -> Result<Meaning> {
        if attribute.is::<ZeroAttr>() {
            return Ok(Meaning::Expression(of.zero()));
        }
        let constant = attr_cast::<dyn ConstantAttr>(attribute).ok_or("a constant has no value")?;
        let (scalar, bytes) = (of.scalar(), of.element.size());
        let text = match (constant.as_const_val(self.ctx), attribute.downcast_ref::<FloatAttr>()) {
            (ConstantValue::Float(value), Some(float)) if !value.is_finite() || bytes == 1 => {
                scalar.with_bits(float.val.to_bits())
            }
            (ConstantValue::Float(value), _) => format!("{}_{scalar}", digits(value, bytes == 8)),
            (ConstantValue::Complex(re, im), _) => {
                format!("{scalar}({}, {})", digits(re, bytes == 16), digits(im, bytes == 16))
            }
            (ConstantValue::Int(value), _) => format!("{value}{scalar}"),
            // An index constant has 64 bits, whatever the address type.
            (ConstantValue::UInt(value), _) => format!("{}{scalar}", value & (u64::MAX >> (64 - 8 * bytes))),
            (ConstantValue::Bool(value), _) => value.to_string(),
        };
        Ok(Meaning::Expression(of.of(&[if text.starts_with('-') { format!("({text})") } else { text }])))
    }
}
