//! Matrix fragments, manual mma and tensor addressing.

use super::memory::{Access, Pointer, Storage};
use super::types::Line;
use super::{Instruction, Meaning, Result, Translator};
use cubecl_core::ir::dialect::BlockPtrExt;
use cubecl_core::ir::dialect::matrix::{
    ColIndexOp, ElementwiseOp, LdMatrixOp, LoadOp, MmaManualScaledOp, RowIndexOp, StMatrixOp, StoreOp,
};
use cubecl_core::ir::dialect::spirv::{CreateLayoutOp, SliceOp};
use cubecl_core::ir::pliron::builtin::ops::FuncOp;
use cubecl_core::ir::pliron::linked_list::ContainsLinkedList;
use cubecl_core::ir::prelude::{OperationPtrExt, SingleBlockRegionInterface, SymbolOpInterface, Typed, Value};
use cubecl_core::ir::types::matrix::{MatrixLayout, MatrixShape, MatrixType};
use cubecl_core::ir::types::spirv::{ClampMode, TensorLayoutType, TensorViewType};
use cubecl_core::ir::{ElemType, IntKind, UIntKind};

fn layout_name(layout: MatrixLayout) -> Result<&'static str> {
    match layout {
        MatrixLayout::RowMajor => Ok("row_major"),
        MatrixLayout::ColMajor => Ok("col_major"),
        MatrixLayout::Undefined => Err("a matrix is loaded or stored with an undefined layout".into()),
    }
}

fn transposed(is_transposed: bool) -> &'static str {
    if is_transposed { "_transposed" } else { "" }
}

impl Translator<'_> {
    pub fn declare_matrix(&mut self, op: Instruction, matrix: MatrixType) -> Result<()> {
        let (name, element) = (self.name_for(op.result(self.ctx), "matrix"), self.type_of(matrix.elem_ty)?);
        let MatrixShape { m, n, k } = matrix.shape;
        self.line(format!("matrix {name}: {:?}<{element}, {m}, {n}, {k}, {:?}>;", matrix.ident, matrix.scope));
        let pointer = Pointer::new(&name, Storage::Matrix, element);
        // CubeCL's matrices start as zeros.
        self.matrix_call("cmma_fill", &pointer, element.zero())?;
        self.alias(op, Meaning::Pointer(pointer));
        Ok(())
    }

    fn matrix_call(&mut self, function: &str, first: &Pointer, rest: String) -> Result<()> {
        self.line(format!("{function}({}, {rest});", first.name));
        Ok(())
    }

    pub fn assign_matrix(&mut self, to: &Pointer, value: Meaning) -> Result<()> {
        match value {
            Meaning::MatrixSource(source) => self.matrix_call("cmma_load", to, source),
            Meaning::Pointer(from) => self.matrix_call("cmma_cast", to, from.name),
            _ => Err("only a matrix can be assigned to a matrix".into()),
        }
    }

    /// Where a matrix's data starts. CubeCL lets the array hold any type of the same size.
    fn matrix_place(&mut self, start: Value, element: Line, access: Access) -> Result<String> {
        let mut start = self.pointer(start)?;
        if start.element.element.size() == element.element.size() {
            start.element.element = element.element;
        }
        Ok(self.place(&start, access))
    }

    fn line_of(&self, element: ElemType, values: &[Value]) -> Result<String> {
        let line = Line { element, lanes: values.len() };
        let lanes: Vec<_> = self.expressions(values)?.iter().map(|it| format!("{it} as {}", line.scalar())).collect();
        Ok(line.of(&lanes))
    }

    pub fn matrix(&mut self, op: Instruction, name: &str) -> Result<()> {
        let (ctx, operands) = (self.ctx, op.operands(self.ctx));
        match name {
            "fill" => self.matrix_call("cmma_fill", &self.pointer(operands[0])?, self.expression(operands[1])?),
            "cast" => self.assign_matrix(&self.pointer(operands[1])?, self.meaning(operands[0])?),
            "multiply_accumulate" => {
                let rest = operands[1..].iter().map(|&it| Ok(self.pointer(it)?.name)).collect::<Result<Vec<_>>>()?;
                self.matrix_call("cmma_execute", &self.pointer(operands[0])?, rest.join(", "))
            }
            "load" | "store" => {
                let (access, layout) = match op.as_op::<LoadOp>(ctx) {
                    Some(load) => (Access::Read, load.layout(ctx).0),
                    None => (Access::Write, self.typed::<StoreOp>(op).layout(ctx).0),
                };
                let (matrix, stride) = (self.pointer(operands[0])?, self.expression(operands[2])?);
                let start = self.matrix_place(operands[1], matrix.element, access)?;
                self.matrix_call(
                    &format!("cmma_{name}"),
                    &matrix,
                    format!("{start}, {stride}, {}", layout_name(layout)?),
                )
            }
            "elementwise" => self.elementwise(self.typed(op), op),
            "load_tensor" | "store_tensor" | "create_layout" | "slice_layout" | "create_view" => {
                self.tensor_addressing(op, name)
            }
            _ => self.manual_mma(op, name),
        }
    }

    fn manual_mma(&mut self, op: Instruction, name: &str) -> Result<()> {
        let (ctx, operands) = (self.ctx, op.operands(self.ctx));
        let (call, registers, count) = match name {
            "row_index" | "col_index" => {
                let matrix = match op.as_op::<RowIndexOp>(ctx) {
                    Some(row) => *row.matrix_ty(ctx).deref(ctx),
                    None => *self.typed::<ColIndexOp>(op).matrix_ty(ctx).deref(ctx),
                };
                let (element, place) = (self.type_of(matrix.elem_ty)?, self.operands(op)?.join(", "));
                self.define_pure(op, format!("mma_{}({:?}, {element}, {place})", &name[..3], matrix.ident));
                return Ok(());
            }
            "stmatrix" => {
                let store = self.typed::<StMatrixOp>(op);
                let (element, _) = self.array_type(operands[0])?.ok_or("registers must be an array")?;
                let (all, lanes) = (self.flattened(operands[0])?, 4 * store.factor(ctx).0 / element.element.size());
                let all = self.evaluate(&all);
                let line =
                    element.with_lanes(lanes).of(&(0..lanes).map(|it| format!("{all}[{it}]")).collect::<Vec<_>>());
                let start = self.matrix_place(operands[1], element, Access::Write)?;
                self.line(format!("store_matrix{}({start}, {line});", transposed(store.transpose(ctx).0)));
                return Ok(());
            }
            "ldmatrix" => {
                let (load, registers) = (self.typed::<LdMatrixOp>(op), self.pointer(operands[1])?);
                let (tiles, element) = (load.factor(ctx).0, registers.element);
                let start = self.matrix_place(operands[0], element, Access::Read)?;
                let call = format!("load_matrix{}({start}, {tiles})", transposed(load.transpose(ctx).0));
                (call, registers, 4 * tiles / (element.lanes * element.element.size()))
            }
            "mma_manual" | "mma_manual_scaled" => {
                let mut arguments = operands[..3].iter().map(|&it| self.flattened(it)).collect::<Result<Vec<_>>>()?;
                let scaled = op.as_op::<MmaManualScaledOp>(ctx);
                // A register holds four scales, of which only the first few may count.
                for &scales in &operands[4..] {
                    let (all, text) = (self.type_of(scales)?, self.expression(scales)?);
                    let count = scaled.map_or(0, |it| it.scales_factor(ctx).0);
                    arguments
                        .push(all.with_lanes(count).of(&(0..count).map(|it| all.lane(&text, it)).collect::<Vec<_>>()));
                }
                let registers = self.pointer(operands[3])?;
                let count = 4 / registers.element.lanes;
                (format!("{}({})", name.replace("_manual", ""), arguments.join(", ")), registers, count)
            }
            _ => return self.unsupported(op),
        };
        let result = self.split(&call, registers.element, count);
        self.store(&registers, result)
    }

    fn tensor_addressing(&mut self, op: Instruction, name: &str) -> Result<()> {
        let (ctx, operands, unsigned) = (self.ctx, op.operands(self.ctx), UIntKind::U32.into());
        if name == "store_tensor" {
            let matrix = self.pointer(operands[1])?;
            let start = self.matrix_place(operands[0], matrix.element, Access::Write)?;
            let layout = self.expressions(&operands[2..])?.join(", ");
            return self.matrix_call("cmma_store", &matrix, format!("{start}, {layout}"));
        }
        let result = op.result(ctx).get_type(ctx).deref(ctx);
        if let Some(matrix) = result.downcast_ref::<MatrixType>() {
            let start = self.matrix_place(operands[0], self.type_of(matrix.elem_ty)?, Access::Read)?;
            let layout = self.expressions(&operands[1..])?.join(", ");
            self.alias(op, Meaning::MatrixSource(format!("{start}, {layout}")));
        } else if let Some(view) = result.downcast_ref::<TensorViewType>() {
            let axes: Vec<_> = view.permutation.iter().map(usize::to_string).collect();
            self.define(op, format!("tensor_view({})", axes.join(", ")));
        } else if let Some(slice) = op.as_op::<SliceOp>(ctx) {
            let offsets = self.line_of(IntKind::I32.into(), &slice.offsets(ctx))?;
            let shape = self.line_of(unsigned, &slice.shape(ctx))?;
            self.define(op, format!("tensor_slice({}, {offsets}, {shape})", self.expression(operands[0])?));
        } else if let Some(layout) = result.downcast_ref::<TensorLayoutType>() {
            let rank = self.typed::<CreateLayoutOp>(op).rank(ctx);
            let mut arguments =
                operands.chunks(rank).map(|it| self.line_of(unsigned, it)).collect::<Result<Vec<_>>>()?;
            arguments.push(match layout.clamp_mode {
                ClampMode::Undefined => "undefined".into(),
                ClampMode::Constant(bits) => format!("constant({bits})"),
                ClampMode::ClampToEdge => "clamp_to_edge".into(),
                ClampMode::Repeat => "repeat".into(),
                ClampMode::RepeatMirrored => "repeat_mirrored".into(),
            });
            self.define(op, format!("tensor_layout({})", arguments.join(", ")));
        }
        Ok(())
    }

    fn elementwise(&mut self, map: ElementwiseOp, op: Instruction) -> Result<()> {
        let ctx = self.ctx;
        let functions = op.parent_module(ctx).get_body(ctx, 0).deref(ctx);
        let mut functions = functions.iter(ctx).filter_map(|it| it.as_op::<FuncOp>(ctx));
        let closure = functions.find(|it| it.get_symbol_name(ctx) == map.closure(ctx));
        let body = closure.ok_or("a matrix's closure is missing")?.get_entry_block(ctx);
        let value = body.deref(ctx).get_tail().ok_or("a matrix's closure is empty")?.operand(ctx, 0);

        let (from, to) = (self.pointer(map.matrix_in(ctx))?, self.pointer(map.matrix_out(ctx))?);
        let parameters = ["row", "column", "element"].map(|stem| self.fresh(stem));
        let captures = map.closure_captures(ctx).into_iter().map(|capture| self.meaning(capture));
        let given = parameters.iter().map(|name| Ok(Meaning::Expression(name.clone()))).chain(captures);
        let given = given.collect::<Result<Vec<_>>>()?;
        self.values.extend(body.arguments(ctx).into_iter().zip(given));
        self.nested(format!("cmma_map({}, {}, |{}|", to.name, from.name, parameters.join(", ")), |it| {
            it.block(body)?;
            // The closure may end in a variable.
            let result = it.expression(value).or_else(|_| it.place_of(value, Access::Read))?;
            it.line(format!("yield {result}"));
            Ok(())
        })?;
        self.line(");");
        Ok(())
    }
}
