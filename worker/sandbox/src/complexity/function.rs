//! The cost of compiling one function: a part that is linear in its instructions, and the ways in
//! which SSA construction and register allocation are known to grow faster than that.

use std::collections::{HashMap, HashSet};

use wasmparser::{
    FuncToValidate, FunctionBody, Operator, OperatorsReader, Result, ValidatorResources,
};

use crate::instruction;

/// WebAssembly allows 50,000, and the sandbox adds a few of its own.
const MAX_LOCALS: u32 = 49_000;

#[derive(Default)]
pub struct Estimate {
    pub cost: u64,
    /// The part of that which goes with the size of its machine code.
    pub linear: u64,
    /// What the function has too much of, if it has.
    pub main_cause: &'static str,
    /// The most that optimising it could add.
    pub optimiser_cost: u64,
}

/// Validates a function, but stops early if its cost is sure to be over `limit`.
pub fn estimate(
    function: FuncToValidate<ValidatorResources>,
    body: &FunctionBody<'_>,
    limit: u64,
) -> Result<Estimate> {
    let (mut validator, mut reader) =
        (function.into_validator(Default::default()), body.get_binary_reader());
    validator.read_locals(&mut reader)?;
    if validator.len_locals() > MAX_LOCALS {
        return Ok(Estimate {
            cost: u64::MAX,
            main_cause: "too many locals",
            ..Estimate::default()
        });
    }
    let mut reader = OperatorsReader::new(reader);
    let mut counts = Counts { linear: u64::from(validator.len_locals()) / 8, ..Counts::default() };
    counts.open(false);
    while !reader.eof() {
        let (operator, offset) = reader.read_with_offset()?;
        let (pops, pushes) = operator.operator_arity(&validator).unwrap_or_default();
        counts.add(&operator, pops.into(), pushes.into())?;
        if counts.linear > limit {
            return Ok(counts.estimate());
        }
        validator.op(offset, &operator)?;
        counts.stack_height = counts.stack_height.max(validator.operand_stack_height().into());
    }
    reader.finish()?;
    Ok(counts.estimate())
}

/// A block, a loop or an `if` that has yet to end.
struct Frame {
    /// The number of the instruction that opened it.
    opened: u64,
    is_loop: bool,
    /// The branches to it.
    edges: u64,
    /// How many more locals have been set in it than in the next frame inside it.
    assigned: i64,
}

#[derive(Default)]
struct Counts {
    instructions: u64,
    frames: Vec<Frame>,
    loop_depth: u64,
    /// For each local that is used, the number of the instruction that last set it.
    locals: HashMap<u32, u64>,
    globals: HashSet<u32>,
    stack_height: u64,
    linear: u64,
    /// Instructions that the optimiser is free to merge and to move.
    pure: u64,
    branches: u64,
    /// Instructions that may trap, each of which ends a basic block.
    checks: u64,
    /// The parameters and results of blocks. The compiler makes a variable of each.
    block_values: u64,
    /// Over all frames, the locals that are set in it and so may need a phi.
    phis: u64,
    /// Over all frames, the square of its edges.
    edge_pairs: u64,
    /// Over all instructions, their cost times the square of their depth in loops.
    nesting: u64,
}

impl Counts {
    fn add(&mut self, operator: &Operator<'_>, pops: u64, pushes: u64) -> Result<()> {
        use Operator::*;

        self.instructions += 1;
        let cost = match *operator {
            LocalGet { local_index } => {
                self.locals.entry(local_index).or_default();
                1
            }
            LocalSet { local_index } | LocalTee { local_index } => {
                self.assign(local_index);
                1
            }
            GlobalGet { global_index } | GlobalSet { global_index } => {
                self.globals.insert(global_index);
                10
            }
            Block { .. } | If { .. } | Loop { .. } => {
                self.open(matches!(operator, Loop { .. }));
                self.block_values += pushes;
                pushes
                    + match operator {
                        Block { .. } => 5,
                        If { .. } => self.branch(0, 25),
                        // It tests the fuel and the epoch.
                        _ => self.branch(0, 60) + self.branch(0, 60),
                    }
            }
            End => {
                self.close();
                self.block_values += pushes;
                1 + pushes
            }
            Br { relative_depth } | BrIf { relative_depth } => {
                self.branch(relative_depth, 20 + pops)
            }
            BrTable { ref targets } => {
                let depths: HashSet<_> =
                    targets.targets().chain([Ok(targets.default())]).collect::<Result<_>>()?;
                let edges: u64 = depths.into_iter().map(|depth| self.branch(depth, 20)).sum();
                edges + 6 * pops * u64::from(targets.len())
            }
            Call { .. } | ReturnCall { .. } | Return | Else => 15 + 6 * (pops + pushes),
            CallIndirect { .. } | ReturnCallIndirect { .. } => self.check(4) + 6 * (pops + pushes),
            _ => self.plain(instruction::name(operator)),
        };
        self.linear += cost;
        self.nesting = self.nesting.saturating_add(cost.saturating_mul(self.loop_depth.pow(2)));
        Ok(())
    }

    /// The cost of an instruction that has no bearing on the function's structure.
    fn plain(&mut self, name: &str) -> u64 {
        let (family, operation) = name.split_once('_').unwrap_or((name, ""));
        let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| operation.starts_with(prefix));
        match family {
            "nop" | "drop" => 1,
            "table" => self.check(30),
            "memory" => self.check(6),
            "unreachable" | "ref" | "data" | "elem" => self.check(1),
            _ if is(&["const"]) => 1,
            _ if is(&["load", "store"]) => self.check(1),
            "i32" | "i64" if is(&["div", "rem"]) => self.check(2),
            _ if is(&["trunc_f"]) => self.check(4),
            _ => {
                self.pure += 1;
                if matches!(family, "i32" | "i64" | "select") { 5 } else { 25 }
            }
        }
    }

    fn check(&mut self, count: u64) -> u64 {
        self.checks += count;
        40 * count
    }

    fn branch(&mut self, depth: u32, cost: u64) -> u64 {
        self.branches += 1;
        if let Some(frame) = self.frames.iter_mut().nth_back(depth as usize) {
            frame.edges += 1;
        }
        cost
    }

    fn open(&mut self, is_loop: bool) {
        self.frames.push(Frame { opened: self.instructions, is_loop, edges: 0, assigned: 0 });
        self.loop_depth += u64::from(is_loop);
    }

    /// The local is new to each frame that opened since it was last set. That is noted at the two
    /// ends of that run of frames, and summed up as they close.
    fn assign(&mut self, local: u32) {
        let last_set = self.locals.insert(local, self.instructions).unwrap_or(0);
        let older = self.frames.partition_point(|frame| frame.opened < last_set);
        if let Some(innermost) = self.frames.last_mut() {
            innermost.assigned += 1;
        }
        if let Some(outside) = self.frames[..older].last_mut() {
            outside.assigned -= 1;
        }
    }

    fn close(&mut self) {
        let Some(Frame { is_loop, edges, assigned, .. }) = self.frames.pop() else { return };
        self.loop_depth -= u64::from(is_loop);
        self.edge_pairs += edges.pow(2);
        if edges > 0 {
            self.phis += assigned.unsigned_abs();
        }
        if let Some(outer) = self.frames.last_mut() {
            outer.assigned += assigned;
        }
    }

    fn estimate(&self) -> Estimate {
        let Self { branches, checks, block_values, .. } = *self;
        let values = (self.locals.len() + self.globals.len()) as u64 + self.stack_height;
        let blocks = branches + checks + block_values;
        let terms = [
            (self.linear, "too many instructions"),
            (
                values * (branches + checks / 16 + values / 16),
                "too many locals for so many branches",
            ),
            (self.phis * 8, "too many locals that are set in nested blocks"),
            (block_values * blocks / 80, "too many blocks with results"),
            (self.edge_pairs / 14 + branches.pow(2) / 100, "too many branches"),
        ];
        // By merging or moving an instruction, the optimiser can keep a value alive throughout.
        let long_lives = (self.pure + checks / 2) * (branches / 3 + checks / 16 + self.pure / 100);
        Estimate {
            cost: terms.iter().map(|term| term.0).sum(),
            linear: self.linear,
            main_cause: terms.iter().max().map_or("", |term| term.1),
            optimiser_cost: long_lives + self.nesting / 10_000,
        }
    }
}
