//! The ops that compute a value from others.

use super::{Instruction, Meaning, Result, Translator};
use cubecl_core::ir::Builtin;
use cubecl_core::ir::dialect::general::{CommentOp, PrintfOp, ReadBuiltinOp};
use cubecl_core::ir::dialect::plane::BroadcastOp;
use cubecl_core::ir::dialect::synchronization::{SyncOp, SyncScope};
use cubecl_core::ir::dialect::vector::{CompositeExtractOp, CompositeInsertOp};
use cubecl_core::ir::interfaces::TypedExt;
use cubecl_core::ir::pliron::builtin::ops::ConstantOp;
use cubecl_core::ir::prelude::{OperationPtrExt, Typed};
use cubecl_core::ir::types::aggregate::SliceType;

/// An op's name without the letter for its class of operands, which `.cube` takes from their type.
pub fn without_class(name: &str) -> String {
    let is_class = |part: &str| matches!(part, "i" | "s" | "u" | "f" | "c" | "bool");
    name.split('_').filter(|part| !is_class(part)).collect::<Vec<_>>().join("_")
}

/// A function's name, or an expression in which `$0` is the first operand.
pub fn pure(id: &str) -> Option<String> {
    let (dialect, name) = id.split_once('.')?;
    let name = without_class(name);
    let formula = match (dialect, name.as_str()) {
        ("math", "add") => "($0 + $1)",
        ("math", "sub") => "($0 - $1)",
        ("math", "mul") => "($0 * $1)",
        ("math", "div") => "($0 / $1)",
        ("math", "rem") => "($0 % $1)",
        ("math", "neg") => "(-$0)",
        ("math", "rsqrt") => "inverse_sqrt",
        ("math", "degrees") => "to_degrees",
        ("math", "radians") => "to_radians",
        ("math", "arc_tan2") => "atan2",
        ("math", "dp4a") => "(dot(reinterpret::<i8x4>($0) as i32, reinterpret::<i8x4>($1) as i32) + $2)",
        ("math", _) if name.starts_with("arc") => &name.replace("arc", "a"),
        ("cmp", "equal") => "($0 == $1)",
        ("cmp", "not_equal") => "($0 != $1)",
        ("cmp", "less_than") => "($0 < $1)",
        ("cmp", "less_than_or_equal") => "($0 <= $1)",
        ("cmp", "greater_than") => "($0 > $1)",
        ("cmp", "greater_than_or_equal") => "($0 >= $1)",
        ("cmp", "min_nan") => "select(is_nan($0) | is_nan($1), $0 + $1, min($0, $1))",
        ("cmp", "max_nan") => "select(is_nan($0) | is_nan($1), $0 + $1, max($0, $1))",
        ("cmp", "clamp_nan") => "select(is_nan($0) | is_nan($1) | is_nan($2), $0 + $1 + $2, clamp($0, $1, $2))",
        ("bitwise" | "cube", "and") => "($0 & $1)",
        ("bitwise" | "cube", "or") => "($0 | $1)",
        ("bitwise" | "cube", "not") => "(!$0)",
        ("bitwise", "xor") => "($0 ^ $1)",
        ("bitwise", "shl") => "($0 << $1)",
        ("bitwise", "shr") => "($0 >> $1)",
        ("vector", "sum") => "vector_sum",
        ("vector", "extract_dynamic") => "$0[$1 as u32]",
        ("vector", "insert_dynamic") => "insert($0, $2 as u32, $1)",
        ("math" | "cmp" | "bitwise", _) | ("vector", "dot" | "magnitude" | "normalize") | ("cube", "select") => &name,
        _ => return None,
    };
    Some(formula.into())
}

pub fn fill(formula: String, operands: &[String]) -> String {
    if !formula.contains('$') {
        return format!("{formula}({})", operands.join(", "));
    }
    operands.iter().enumerate().fold(formula, |text, (i, operand)| text.replace(&format!("${i}"), operand))
}

/// `UnitPosX` is `UNIT_POS_X`.
fn screaming(name: &str) -> String {
    let separated = name.chars().flat_map(|it| [it.is_uppercase().then_some('_'), Some(it.to_ascii_uppercase())]);
    separated.flatten().skip(1).collect()
}

fn quoted(text: &str) -> String {
    let escapes = [('\\', "\\\\"), ('"', "\\\""), ('\n', "\\n"), ('\r', "\\r"), ('\t', "\\t")];
    format!("\"{}\"", escapes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(*from, to)))
}

impl Translator<'_> {
    pub fn general(&mut self, op: Instruction, id: &str) -> Result<()> {
        let ctx = self.ctx;
        match id {
            "cube.printf" => {
                let format = quoted(self.typed::<PrintfOp>(op).format_string(ctx).as_str());
                self.line(format!("print({});", [vec![format], self.operands(op)?].concat().join(", ")));
            }
            "cube.comment" => {
                let comment = self.typed::<CommentOp>(op).comment(ctx);
                self.line(format!("// {}", comment.as_str().replace(char::is_control, " ")));
            }
            "cube.free" => self.line(format!("free({});", self.pointer(op.operand(ctx, 0))?.name)),
            "cube.cast" if self.type_of(op.operand(ctx, 0))? == self.type_of(op.result(ctx))? => {
                self.define_pure(op, self.expression(op.operand(ctx, 0))?);
            }
            "cube.copy" => self.alias(op, self.meaning(op.operand(ctx, 0))?),
            "cube.read_scalar" | "cube.buffer_len" | "cube.shape" | "cube.stride" => self.read_argument(op, id)?,
            "cube.reinterpret_cast" => self.reinterpret(op)?,
            "cube.read_builtin" => {
                let index = self.settings.address_type;
                let text = match self.typed::<ReadBuiltinOp>(op).builtin(ctx).0 {
                    // CubeCL counts cube by cube, where `.cube` flattens the whole grid.
                    Builtin::AbsolutePos => format!("(CUBE_POS * CUBE_DIM as {index} + UNIT_POS as {index})"),
                    builtin => screaming(&format!("{builtin:?}")),
                };
                self.alias(op, Meaning::Expression(text));
            }
            "builtin.constant" => {
                let value = self.typed::<ConstantOp>(op).get_value(ctx);
                self.alias(op, self.constant(&*value, self.type_of(op.result(ctx))?)?);
            }
            "composite.construct" if op.result(ctx).get_type(ctx).deref(ctx).is::<SliceType>() => {
                let fields = op.operands(ctx).into_iter().map(|value| match self.meaning(value)? {
                    // The slice may be used in any number of places.
                    Meaning::Expression(text) if text.contains(' ') => Ok(Meaning::Expression(self.evaluate(&text))),
                    other => Ok(other),
                });
                let fields = fields.collect::<Result<_>>()?;
                self.alias(op, Meaning::Fields(fields));
            }
            "composite.extract" => {
                let (whole, index) = (op.operand(ctx, 0), self.typed::<CompositeExtractOp>(op).index(ctx).0);
                match self.meaning(whole)? {
                    Meaning::Fields(mut fields) => self.alias(op, fields.swap_remove(index)),
                    line => self.define_pure(op, self.type_of(whole)?.lane(&line.expression()?, index)),
                }
            }
            "cube.cast" | "cube.poison" | "composite.construct" | "composite.insert" | "vector.broadcast" => {
                let (result, operands) = (self.type_of(op.result(ctx))?, self.operands(op)?);
                let text = match id {
                    "cube.cast" => format!("({} as {})", operands[0], result.scalar()),
                    "cube.poison" => result.zero(),
                    "composite.insert" => {
                        let index = self.typed::<CompositeInsertOp>(op).index(ctx).0;
                        fill(format!("insert($0, {index}, $1)"), &operands)
                    }
                    _ => result.of(&operands),
                };
                self.define_pure(op, text);
            }
            _ => return self.unsupported(op),
        }
        Ok(())
    }

    /// `.cube` has `powi` only for floats. The exponent counts as unsigned, as in `wrapping_pow`.
    pub fn integer_power(&mut self, op: Instruction) -> Result<()> {
        let (line, operands) = (self.type_of(op.result(self.ctx))?, self.operands(op)?);
        let (power, bit) = (self.fresh("power"), self.fresh("bit"));
        self.line(format!("let mut {power} = {};", line.of(&[format!("1{}", line.scalar())])));
        let is_set = format!("({} << {bit}) < 0", operands[1]);
        self.line(format!(
            "for {bit} in 0..32 {{ {power} *= {power}; {power} *= select({is_set}, {}, 1); }}",
            operands[0]
        ));
        self.define(op, power);
        Ok(())
    }

    fn reinterpret(&mut self, op: Instruction) -> Result<()> {
        let (from, to) = (op.operand(self.ctx, 0), op.result(self.ctx));
        if to.is_ptr(self.ctx) {
            return self.view(op);
        }
        let bits = self.flattened(from)?;
        match self.array_type(to)? {
            Some((element, length)) => {
                let whole = format!("reinterpret::<{}>({bits})", element.with_lanes(element.lanes * length));
                let elements = self.split(&whole, element, length);
                self.alias(op, elements);
            }
            None => self.define_pure(op, format!("reinterpret::<{}>({bits})", self.type_of(to)?)),
        }
        Ok(())
    }

    pub fn cooperative(&mut self, op: Instruction, name: &str) -> Result<()> {
        let ctx = self.ctx;
        match name {
            "sync" => match self.typed::<SyncOp>(op).scope(ctx).0 {
                SyncScope::Unit => {}
                SyncScope::Plane => self.line("sync_plane();"),
                SyncScope::Cube => self.line("sync_cube();"),
                SyncScope::Device => self.line("sync_storage();"),
            },
            "sync_async_proxy" => self.line("sync_async_proxy_shared();"),
            "uniform_load" | "atomic_uniform_load" => {
                self.line("sync_cube();");
                if name == "uniform_load" { self.memory(op, "load") } else { self.atomic(op, "load") }?;
                self.line("sync_cube();");
            }
            _ => {
                let mut operands = self.operands(op)?;
                operands.extend(op.as_op::<BroadcastOp>(ctx).map(|it| it.lane(ctx).0.to_string()));
                self.define(op, fill(format!("plane_{}", without_class(name)), &operands));
            }
        }
        Ok(())
    }
}
