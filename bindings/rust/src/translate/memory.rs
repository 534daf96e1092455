//! Variables, arrays, and the pointers into them.

use super::formulas::without_class;
use super::types::Line;
use super::{Instruction, Meaning, Result, Translator};
use cubecl_core::ir::dialect::memory::{CopyOp, DeclareVariableOp};
use cubecl_core::ir::interfaces::TypedExt;
use cubecl_core::ir::prelude::{Context, OperationPtrExt, Typed, Value};
use cubecl_core::ir::types::aggregate::SliceType;
use cubecl_core::ir::types::barrier::BarrierType;
use cubecl_core::ir::types::spirv::TensorLayoutType;
use cubecl_core::ir::types::{ArrayType, matrix::MatrixType};
use cubecl_core::ir::{AddressSpace, UIntKind};

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Variable,
    /// Shared or local.
    Array,
    /// By position among CubeCL's buffers.
    Buffer(usize),
    Matrix,
}

#[derive(Clone)]
pub struct Pointer {
    pub name: String,
    pub storage: Storage,
    declared: Line,
    /// What the index counts, and an access moves.
    pub element: Line,
    /// Without one, it points to the whole array.
    index: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    Update,
}

fn is_zero(index: &str) -> bool {
    matches!(index, "0u32" | "0u64")
}

impl Pointer {
    pub fn new(name: &str, storage: Storage, element: Line) -> Self {
        Self { name: name.into(), storage, declared: element, element, index: None }
    }

    pub fn advanced(&self, offset: impl ToString) -> Self {
        let index = match (&self.index, offset.to_string()) {
            (Some(index), offset) if !is_zero(index) => format!("{index} + {offset}"),
            (_, offset) => offset,
        };
        Self { index: Some(index), ..self.clone() }
    }

    pub fn in_scalars(self) -> Self {
        let index = self.index.as_ref().map(|index| format!("({index}) * {}", self.element.lanes));
        Self { index, element: self.element.scalar(), ..self }
    }

    pub fn barrier(&self) -> String {
        self.index.as_ref().map_or(self.name.clone(), |index| format!("{}[({index}) as u32]", self.name))
    }
}

pub fn is_slice_of(ctx: &Context, op: Instruction, array: Value) -> bool {
    op.opt_result(ctx).is_some_and(|it| it.get_type(ctx).deref(ctx).is::<SliceType>()) && op.operand(ctx, 0) == array
}

impl Translator<'_> {
    pub fn pointer(&self, value: Value) -> Result<Pointer> {
        match self.meaning(value)? {
            Meaning::Pointer(pointer) => Ok(pointer),
            _ => Err("cuberef cannot follow a reference that is computed at run time".into()),
        }
    }

    /// What it points to, as `.cube` reads or assigns it. This notes how the kernel uses its buffers.
    pub fn place(&mut self, pointer: &Pointer, access: Access) -> String {
        let Pointer { name, storage, declared, element, index } = pointer;
        if let Storage::Buffer(position) = *storage {
            self.signature.buffers[position].note(access);
        }
        let index = index.as_deref().unwrap_or("0");
        match storage {
            Storage::Variable | Storage::Matrix => name.clone(),
            _ if element == declared => format!("{name}[{index}]"),
            _ => format!("view::<{element}>({name})[{index}]"),
        }
    }

    pub fn place_of(&mut self, pointer: Value, access: Access) -> Result<String> {
        Ok(self.place(&self.pointer(pointer)?, access))
    }

    /// The element and length, if it is an array or points to one.
    pub fn array_type(&self, typed: impl Typed) -> Result<Option<(Line, usize)>> {
        let array = typed.unwrap_ptr(self.ctx).deref(self.ctx).downcast_ref::<ArrayType>().copied();
        array.map(|it| Ok((self.type_of(it.inner)?, it.length))).transpose()
    }

    /// An array's lanes as one line. Any other value is itself.
    pub fn flattened(&self, value: Value) -> Result<String> {
        let (Meaning::Fields(elements), Some((element, length))) = (self.meaning(value)?, self.array_type(value)?)
        else {
            return self.expression(value);
        };
        let mut lanes = Vec::new();
        for line in elements {
            let line = line.expression()?;
            lanes.extend((0..element.lanes).map(|lane| element.lane(&line, lane)));
        }
        Ok(element.with_lanes(element.lanes * length).of(&lanes))
    }

    /// The opposite. It evaluates `line` here.
    pub fn split(&mut self, line: &str, element: Line, length: usize) -> Meaning {
        let (line, whole) = (self.evaluate(line), element.with_lanes(element.lanes * length));
        let lanes: Vec<_> = (0..whole.lanes).map(|lane| whole.lane(&line, lane)).collect();
        Meaning::Fields(lanes.chunks(element.lanes).map(|it| Meaning::Expression(element.of(it))).collect())
    }

    pub fn store(&mut self, to: &Pointer, value: Meaning) -> Result<()> {
        match value {
            _ if to.storage == Storage::Matrix => self.assign_matrix(to, value),
            Meaning::Fields(elements) => {
                elements.into_iter().enumerate().try_for_each(|(i, element)| self.store(&to.advanced(i), element))
            }
            _ => {
                let place = self.place(to, Access::Write);
                self.line(format!("{place} = {};", value.expression()?));
                Ok(())
            }
        }
    }

    /// A pointer to the same array with another element.
    pub fn view(&mut self, op: Instruction) -> Result<()> {
        let mut pointer = self.pointer(op.operand(self.ctx, 0))?;
        if pointer.index.is_some() || pointer.storage == Storage::Variable {
            return self.unsupported(op);
        }
        pointer.element = self.type_of(op.result(self.ctx).element_ty(self.ctx))?;
        self.alias(op, Meaning::Pointer(pointer));
        Ok(())
    }

    pub fn memory(&mut self, op: Instruction, name: &str) -> Result<()> {
        if name == "declare_variable" {
            return self.declare(op);
        }
        let (ctx, first) = (self.ctx, self.pointer(op.operand(self.ctx, 0))?);
        match name {
            "index" => {
                let index = self.expression(op.operand(ctx, 1))?;
                // Most slices start at zero.
                let zero = ["(0u32 + ", "(0u64 + "].iter().find_map(|it| index.strip_prefix(it)?.strip_suffix(')'));
                self.alias(op, Meaning::Pointer(first.advanced(zero.unwrap_or(&index))));
            }
            "load" if first.storage == Storage::Matrix => self.alias(op, Meaning::Pointer(first)),
            "load" => {
                if let Some((_, length)) = self.array_type(op.result(ctx))? {
                    let elements = (0..length).map(|i| {
                        let place = self.place(&first.advanced(i), Access::Read);
                        Meaning::Expression(self.evaluate(&place))
                    });
                    let elements = Meaning::Fields(elements.collect());
                    self.alias(op, elements);
                } else {
                    let place = self.place(&first, Access::Read);
                    self.define(op, place);
                }
            }
            "store" => self.store(&first, self.meaning(op.operand(ctx, 1))?)?,
            "copy" => {
                let (to, i) = (self.pointer(op.operand(ctx, 1))?, self.fresh("i"));
                let (count, index) = (self.typed::<CopyOp>(op).len(ctx).0, self.settings.address_type);
                self.nested(format!("for {i} in 0..{count}{index}"), |it| {
                    let from = it.place(&first.advanced(&i), Access::Read);
                    it.store(&to.advanced(&i), Meaning::Expression(from))
                })?;
            }
            _ => return self.unsupported(op),
        }
        Ok(())
    }

    pub fn atomic(&mut self, op: Instruction, name: &str) -> Result<()> {
        let (function, access) = match name {
            "load" => (name.into(), Access::Read),
            "store" => (name.into(), Access::Write),
            "exchange" => ("swap".into(), Access::Update),
            "compare_exchange_weak" => ("compare_and_swap".into(), Access::Update),
            _ => (without_class(name), Access::Update),
        };
        let operands = op.operands(self.ctx);
        let arguments = [vec![self.place_of(operands[0], access)?], self.expressions(&operands[1..])?].concat();
        self.effect(op, format!("atomic_{function}({})", arguments.join(", ")));
        Ok(())
    }

    /// A call that may have a result.
    pub fn effect(&mut self, op: Instruction, call: String) {
        match op.opt_result(self.ctx) {
            Some(result) if result.is_used(self.ctx) => self.define(op, call),
            _ => self.line(call + ";"),
        }
    }

    fn declare(&mut self, op: Instruction) -> Result<()> {
        let (ctx, declaration, result) = (self.ctx, self.typed::<DeclareVariableOp>(op), op.result(self.ctx));
        if !result.is_used(ctx) {
            return Ok(());
        }
        let held = result.unwrap_ptr(ctx);
        if let Some(&matrix) = held.deref(ctx).downcast_ref::<MatrixType>() {
            return self.declare_matrix(op, matrix);
        }
        if let Some(layout) = held.deref(ctx).downcast_ref::<TensorLayoutType>() {
            // `.cube` has no name for a layout's type, so the variable starts as an empty one.
            let (name, shape) = (self.name_for(result, "layout"), self.scalar(UIntKind::U32.into()));
            self.line(format!("let mut {name} = tensor_layout({});", shape.with_lanes(layout.rank).zero()));
            self.alias(op, Meaning::Pointer(Pointer::new(&name, Storage::Variable, shape)));
            return Ok(());
        }
        let is_shared = declaration.addr_space(ctx).0 == AddressSpace::Shared;
        let array = self.array_type(held)?;
        let (element, length) = array.map_or_else(|| self.type_of(held).map(|it| (it, 1)), Ok)?;
        let initial = declaration.initializer(ctx).map(|it| self.constant(&**it, element)).transpose()?;

        let inner = held.deref(ctx).downcast_ref::<ArrayType>().map_or(held, |it| it.inner);
        let is_barrier = inner.deref(ctx).is::<BarrierType>();
        let pointer = if is_shared || is_barrier || array.is_some() {
            let space = if is_shared { "shared" } else { "local" };
            let pointer = Pointer::new(&self.name_for(result, space), Storage::Array, element);
            let alignment = declaration.alignment(ctx).0;
            let align =
                if is_shared && alignment > element.size() { format!("#[align({alignment})] ") } else { "".into() };
            let held = if is_barrier { "barrier".into() } else { element.to_string() };
            self.line(format!("{align}{space} {}: [{held}; {}];", pointer.name, length.max(1)));
            if let Some(initial) = initial {
                const LONGEST_UNROLLED: usize = 256;
                let (i, unroll) = (self.fresh("i"), if length <= LONGEST_UNROLLED { "#[unroll] " } else { "" });
                self.nested(format!("{unroll}for {i} in 0..{length}"), |it| it.store(&pointer.advanced(&i), initial))?;
            }
            pointer
        } else {
            let pointer = Pointer::new(&self.name_for(result, "v"), Storage::Variable, element);
            let initial = initial.map_or(Ok(String::new()), |it| it.expression().map(|it| format!(" = {it}")))?;
            self.line(format!("let mut {}: {element}{initial};", pointer.name));
            pointer
        };
        self.alias(op, Meaning::Pointer(pointer));
        Ok(())
    }
}
