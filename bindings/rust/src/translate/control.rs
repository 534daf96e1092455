//! Branches and loops.

use super::{Instruction, Meaning, Result, Translator};
use cubecl_core::ir::dialect::branch::{IfOp, RangeLoopOp, SwitchOp, WhileOp, YieldOp};
use cubecl_core::ir::interfaces::ConstantAttr;
use cubecl_core::ir::pliron::linked_list::ContainsLinkedList;
use cubecl_core::ir::prelude::OperationPtrExt;

impl Translator<'_> {
    pub fn control(&mut self, op: Instruction, name: &str) -> Result<()> {
        let (ctx, operands) = (self.ctx, self.operands(op)?);
        match name {
            "yield" => {}
            // With a value it ends a closure, whose caller takes that value.
            "return" if !operands.is_empty() || self.depth == 1 => {}
            "return" | "unreachable" => self.line("return;"),
            "condition" => self.line(format!("if !{} {{ break; }}", operands[0])),
            "if" => {
                let branch = self.typed::<IfOp>(op);
                self.nested(format!("if {}", operands[0]), |it| it.block(branch.then_block(ctx)))?;
                let otherwise = branch.else_block(ctx);
                let first = otherwise.deref(ctx).get_head();
                if first.is_some_and(|it| !it.is_op::<YieldOp>(ctx)) {
                    self.nested("else", |it| it.block(otherwise))?;
                }
            }
            "switch" => {
                let switch = self.typed::<SwitchOp>(op);
                self.nested(format!("match {}", operands[0]), |it| {
                    for (value, body) in switch.cases(ctx) {
                        it.nested(format!("{} =>", value.as_const_val(ctx).as_i128()), |it| it.block(body))?;
                    }
                    it.nested("_ =>", |it| it.block(switch.default_block(ctx)))
                })?;
            }
            "range_loop" => {
                let range = self.typed::<RangeLoopOp>(op);
                let counter = self.name_for(range.iter_var(ctx), "i");
                self.values.insert(range.iter_var(ctx), Meaning::Expression(counter.clone()));
                let head = format!("for {counter} in {}..{} step {}", operands[0], operands[1], operands[2]);
                self.nested(head, |it| it.block(range.loop_body(ctx)))?;
            }
            "while" => {
                let repeat = self.typed::<WhileOp>(op);
                self.nested("loop", |it| {
                    it.block(repeat.before_block(ctx))?;
                    it.block(repeat.after_block(ctx))
                })?;
            }
            _ => return self.unsupported(op),
        }
        Ok(())
    }
}
