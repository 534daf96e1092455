//! CubeCL's IR, as expansion leaves it, to `.cube` text. No pass runs here, and no op gets its meaning here.
//!
//! `.cube` has neither pointers nor slices. Expansion never chooses between them at run time, so each is
//! followed back to its array, and is spelled where it is used.

mod asynchronous;
mod control;
mod formulas;
mod matrix;
mod memory;
mod signature;
mod types;

pub use signature::Argument;
pub use types::scalar_name;

use cubecl_core::ir::ElemType;
use cubecl_core::ir::metadata::Info;
use cubecl_core::ir::pliron::basic_block::BasicBlock;
use cubecl_core::ir::pliron::common_traits::Named;
use cubecl_core::ir::pliron::linked_list::ContainsLinkedList;
use cubecl_core::ir::prelude::{Context, Op, Operation, OperationPtrExt, Ptr, Value};
use cubecl_core::ir::settings::KernelSettings;
use cubecl_server::kernel::{BufferIOAttr, KernelDefinition};
use memory::Pointer;
use signature::Signature;
use std::collections::HashMap;

type Result<T> = std::result::Result<T, String>;
type Instruction = Ptr<Operation>;

/// What a translation depends on beside the kernel.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// The element of each, which only the launch knows.
    pub tensor_maps: Vec<ElemType>,
}

pub struct Translation {
    pub name: String,
    pub text: String,
    /// One for each parameter of the text.
    pub arguments: Vec<Argument>,
    /// One for each of CubeCL's buffers.
    pub io: Vec<BufferIOAttr>,
}

impl std::fmt::Display for Translation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}

pub fn translate(kernel: KernelDefinition, options: &Options) -> Result<Translation> {
    let entry = kernel.body.state().entry_func;
    let ctx = &kernel.body.into_context().ok_or("the kernel's scope is still in use")?;
    let mut translator = Translator {
        ctx,
        settings: &kernel.settings,
        info: &kernel.info,
        options,
        signature: Signature::default(),
        values: HashMap::new(),
        body: String::new(),
        depth: 1,
        names: 0,
    };
    translator.declare_buffers(entry)?;
    translator.block(entry.get_entry_block(ctx))?;
    Ok(translator.finish())
}

/// What stands for one of CubeCL's values.
#[derive(Clone)]
enum Meaning {
    /// It needs no brackets as an operand, and gives the same wherever it is evaluated.
    Expression(String),
    Pointer(Pointer),
    /// A slice's pointer, offset and length, or the elements of an array.
    Fields(Vec<Meaning>),
    /// The arguments that `cmma_load` takes after the matrix.
    MatrixSource(String),
}

struct Translator<'a> {
    ctx: &'a Context,
    settings: &'a KernelSettings,
    info: &'a Info,
    options: &'a Options,
    signature: Signature,
    values: HashMap<Value, Meaning>,
    body: String,
    depth: usize,
    names: usize,
}

/// The nearest word that `.cube` takes, short enough to name a file.
fn word(name: &str) -> String {
    name.chars().take(120).map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).collect()
}

impl Translator<'_> {
    fn block(&mut self, block: Ptr<BasicBlock>) -> Result<()> {
        let ctx = self.ctx;
        block.deref(ctx).iter(ctx).try_for_each(|op| self.instruction(op))
    }

    fn instruction(&mut self, op: Instruction) -> Result<()> {
        let id = Operation::get_opid(op, self.ctx).to_string();
        if id == "math.powi" && !self.type_of(op.result(self.ctx))?.element.is_float() {
            return self.integer_power(op);
        }
        if let Some(formula) = formulas::pure(&id) {
            let text = formulas::fill(formula, &self.operands(op)?);
            self.define_pure(op, text);
            return Ok(());
        }
        match id.split_once('.').unwrap_or_default() {
            ("branch", name) => self.control(op, name),
            ("memory", name) => self.memory(op, name),
            ("atomic", name) => self.atomic(op, name),
            ("plane" | "sync", name) => self.cooperative(op, name),
            ("matrix" | "matrix_spirv" | "spirv", name) => self.matrix(op, name),
            ("barrier", name) => self.barrier(op, name),
            ("tma", name) => self.tensor_copy(op, name),
            _ => self.general(op, &id),
        }
    }

    fn unsupported<T>(&self, op: Instruction) -> Result<T> {
        Err(format!("cuberef cannot run `{}`", Operation::get_opid(op, self.ctx)))
    }

    /// Only for an op whose name has been matched.
    fn typed<T: Op>(&self, op: Instruction) -> T {
        op.as_op(self.ctx).expect("an op's name decides its type")
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.body.extend([&"    ".repeat(self.depth), text.as_ref(), "\n"]);
    }

    fn nested(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.line(format!("{} {{", head.as_ref()));
        self.depth += 1;
        body(self)?;
        self.depth -= 1;
        self.line("}");
        Ok(())
    }

    /// The number keeps it apart from every other name, keyword and type.
    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}", self.names)
    }

    /// The Rust variable's name, if the kernel has debug symbols. An array's is on the slice over it.
    fn name_for(&mut self, value: Value, otherwise: &str) -> String {
        let ctx = self.ctx;
        let users = value.uses(ctx).into_iter().map(|it| it.user_op());
        let slices = users.filter(|&it| memory::is_slice_of(ctx, it, value)).map(|it| it.result(ctx));
        let given = std::iter::once(value).chain(slices).find_map(|it| it.given_name(ctx));
        self.fresh(&given.map_or(otherwise.into(), |name| word(name.as_ref())))
    }

    fn meaning(&self, value: Value) -> Result<Meaning> {
        self.values.get(&value).cloned().ok_or_else(|| "a value is used outside the block that defines it".into())
    }

    fn expression(&self, value: Value) -> Result<String> {
        self.meaning(value)?.expression()
    }

    fn expressions(&self, values: &[Value]) -> Result<Vec<String>> {
        values.iter().map(|&value| self.expression(value)).collect()
    }

    fn operands(&self, op: Instruction) -> Result<Vec<String>> {
        self.expressions(&op.operands(self.ctx))
    }

    fn alias(&mut self, op: Instruction, meaning: Meaning) {
        self.values.insert(op.result(self.ctx), meaning);
    }

    /// Evaluates `text` here.
    fn evaluate(&mut self, text: &str) -> String {
        let name = self.fresh("t");
        self.line(format!("let {name} = {text};"));
        name
    }

    /// The op's result is `text`, evaluated here.
    fn define(&mut self, op: Instruction, text: String) {
        let name = self.name_for(op.result(self.ctx), "t");
        self.line(format!("let {name} = {text};"));
        self.alias(op, Meaning::Expression(name));
    }

    /// Something short that is used once is spelled where it is used, so that findings show whole statements.
    fn define_pure(&mut self, op: Instruction, text: String) {
        const LONGEST_INLINED: usize = 48;
        let (ctx, result) = (self.ctx, op.result(self.ctx));
        let block = |op: Instruction| op.deref(ctx).get_parent_block();
        let stays_here = match result.num_uses(ctx) {
            0 => true,
            1 => block(result.uses(ctx)[0].user_op()) == block(op) && result.given_name(ctx).is_none(),
            _ => false,
        };
        if stays_here && text.len() <= LONGEST_INLINED {
            self.alias(op, Meaning::Expression(text));
        } else {
            self.define(op, text);
        }
    }
}

impl Meaning {
    fn expression(self) -> Result<String> {
        match self {
            Self::Expression(text) => Ok(text),
            _ => Err("cuberef cannot compute with a reference, a slice or an array".into()),
        }
    }
}
