//! Barrier objects, asynchronous copies and the copies through tensor maps.

use super::memory::{Access, Storage};
use super::{Instruction, Result, Translator};
use cubecl_core::ir::dialect::barrier::{CopyAsyncOp, MemCopyAsyncOp};
use cubecl_core::ir::dialect::tma::{WaitGroupOp, WaitGroupReadOp};
use cubecl_core::ir::prelude::{OperationPtrExt, Value};

impl Translator<'_> {
    /// Both sides of a copy.
    fn sides(&mut self, from: Value, to: Value) -> Result<String> {
        Ok(format!("{}, {}", self.place_of(from, Access::Read)?, self.place_of(to, Access::Write)?))
    }

    pub fn barrier(&mut self, op: Instruction, name: &str) -> Result<()> {
        if name == "copy_async" {
            return self.copy_async(op);
        }
        let (ctx, operands) = (self.ctx, op.operands(self.ctx));
        let mut arguments = vec![self.pointer(operands[0])?.barrier()];
        let function = if name.starts_with("memcpy") {
            arguments.extend([self.sides(operands[1], operands[2])?, self.expression(operands[3])?]);
            let is_cooperative = op.as_op::<MemCopyAsyncOp>(ctx).is_some_and(|it| it.cooperative(ctx).0);
            format!("{name}{}", if is_cooperative { "_cooperative" } else { "" })
        } else {
            arguments.extend(self.expressions(&operands[1..])?);
            match name {
                "commit_copy_async" => name.into(),
                "arrive_and_expect_tx" => "barrier_arrive_tx".into(),
                _ => format!("barrier_{name}"),
            }
        };
        self.effect(op, format!("{function}({})", arguments.join(", ")));
        Ok(())
    }

    /// CubeCL counts it in bytes, and `.cube` in elements.
    fn copy_async(&mut self, op: Instruction) -> Result<()> {
        let (ctx, copy) = (self.ctx, self.typed::<CopyAsyncOp>(op));
        let (mut from, mut to) = (self.pointer(copy.source(ctx))?, self.pointer(copy.destination(ctx))?);
        let bytes = copy.copy_length(ctx).0;
        if !bytes.is_multiple_of(from.element.size()) {
            (from, to) = (from.in_scalars(), to.in_scalars());
        }
        let size = from.element.size();
        let mut arguments = vec![self.place(&from, Access::Read), self.place(&to, Access::Write)];
        arguments.push((bytes / size).to_string());
        if copy.checked(ctx).0 {
            arguments.push(format!("{} / {size}", self.expression(copy.source_length(ctx))?));
        }
        self.line(format!("copy_async({});", arguments.join(", ")));
        Ok(())
    }

    fn tensor_map(&mut self, map: Value, access: Access) -> Result<String> {
        let map = self.pointer(map)?;
        let Storage::Buffer(position) = map.storage else { return Err(format!("`{}` is no tensor map", map.name)) };
        self.signature.buffers[position].is_map = true;
        self.signature.buffers[position].note(access);
        Ok(map.name)
    }

    pub fn tensor_copy(&mut self, op: Instruction, name: &str) -> Result<()> {
        let (ctx, operands) = (self.ctx, op.operands(self.ctx));
        let mut arguments = match name {
            "load" | "load_im2col" => vec![
                self.pointer(operands[0])?.barrier(),
                self.tensor_map(operands[1], Access::Read)?,
                self.place_of(operands[2], Access::Write)?,
            ],
            "store" => vec![self.place_of(operands[0], Access::Read)?, self.tensor_map(operands[1], Access::Write)?],
            _ => Vec::new(),
        };
        arguments.extend(self.expressions(&operands[arguments.len()..])?);
        arguments.extend(op.as_op::<WaitGroupOp>(ctx).map(|it| it.max_pending(ctx).0.to_string()));
        arguments.extend(op.as_op::<WaitGroupReadOp>(ctx).map(|it| it.max_pending(ctx).0.to_string()));
        self.line(format!("tma_{name}({});", arguments.join(", ")));
        Ok(())
    }
}
