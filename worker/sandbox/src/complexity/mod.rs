//! Refuses what would be costly to compile, since the compiler cannot be interrupted.
//!
//! Costs are estimates in microseconds of one core, fitted to the worst modules that we could
//! make. They depend on the module alone, so every machine gives the same verdict.
//!
//! The optimiser's worst case cannot be told from large functions of ordinary code. So where it
//! would break a bound, the module is compiled without it, and runs a little slower.

mod function;
mod startup;

use wasmparser::types::TypesRef;
use wasmparser::{
    FuncToValidate, FunctionBody, KnownCustom, Name, Parser, Payload, SubType, ValidatorResources,
};
use wasmtime::OptLevel;

use crate::error::ModuleError;
use crate::text;

const SECOND: u64 = 1_000_000;
/// This bounds what the compiler does in more than linear time.
const MAX_FUNCTION_COST: u64 = 3 * SECOND;
/// The optimiser takes far less memory for its time.
const MAX_OPTIMISER_COST: u64 = 10 * SECOND;
/// A module may cost this much, and more for each of its bytes, up to a ceiling.
const FREE_COST: u64 = 10 * SECOND;
const COST_PER_BYTE: u64 = 25;
const MAX_COST: u64 = 150 * SECOND;

/// The memory for each microsecond of a function: while it is compiled, and from then on.
const WORKING_BYTES_PER_COST: u64 = 300;
const KEPT_BYTES_PER_COST: u64 = 11;
/// Room for 16 MB of ordinary instructions.
const MAX_BYTES: u64 = 1_400_000_000;

const MAX_FUNCTIONS: u64 = 60_000;
const MAX_TYPES: u64 = 10_000;
const MAX_GLOBALS: u64 = 10_000;
/// A function or a type, with the code through which the host would call it.
const ENTRY_COST: u64 = 600;
/// Each parameter and result of the same.
const PARAMETER_COST: u64 = 10;

/// Estimates of the most memory that a module takes.
#[derive(Debug, Clone, Copy)]
pub struct Footprint {
    /// While it is compiled.
    pub compiling_bytes: u64,
    /// From then on.
    pub compiled_bytes: u64,
}

/// What a module has cost so far.
pub struct Budget<'a> {
    code: &'a [u8],
    total: u64,
    kept_bytes: u64,
    /// Of the function that the compiler writes to set up an instance.
    startup: u64,
    /// The cost and the index of the costliest function.
    costliest: Option<(u64, u32)>,
    optimiser_total: u64,
    optimiser_most: u64,
}

impl<'a> Budget<'a> {
    pub fn new(code: &'a [u8]) -> Self {
        Self {
            code,
            total: 0,
            kept_bytes: 0,
            startup: 0,
            costliest: None,
            optimiser_total: 0,
            optimiser_most: 0,
        }
    }

    /// How hard the compiler may try, and stay within the bounds.
    pub fn opt_level(&self) -> OptLevel {
        let is_affordable = self.optimiser_most <= MAX_OPTIMISER_COST
            && self.total + self.optimiser_total <= self.limit();
        if is_affordable { OptLevel::Speed } else { OptLevel::None }
    }

    /// Charges for a valid section. `types` has all up to its end.
    pub fn charge_section(
        &mut self,
        section: &Payload<'_>,
        types: TypesRef<'_>,
    ) -> Result<(), ModuleError> {
        ModuleError::at_most(MAX_FUNCTIONS, "functions", types.function_count().into())?;
        ModuleError::at_most(MAX_TYPES, "types", types.core_type_count_in_module().into())?;
        ModuleError::at_most(MAX_GLOBALS, "globals", types.global_count().into())?;
        match section {
            Payload::TypeSection(_) => (0..types.core_type_count_in_module())
                .try_for_each(|it| self.charge_entry(&types[types.core_type_at_in_module(it)])),
            Payload::FunctionSection(_) => (0..types.function_count())
                .try_for_each(|it| self.charge_entry(&types[types.core_function_at(it)])),
            _ => {
                let cost = startup::cost(section, types)?;
                self.startup += cost;
                if self.startup > MAX_FUNCTION_COST {
                    let cause = "its globals, data segments and element segments take too much code to set up";
                    return Err(ModuleError::TooCostly(cause.into()));
                }
                // Most of it is stores, each with a test of its bounds.
                self.optimiser_most = self.optimiser_most.max(self.startup.pow(2) / 50_000);
                self.charge(cost, cost)
            }
        }
    }

    /// Validates a function and charges for it. They go together, since even validating can take
    /// more than linear time.
    pub fn validate_function(
        &mut self,
        function: FuncToValidate<ValidatorResources>,
        body: &FunctionBody<'_>,
    ) -> Result<(), ModuleError> {
        let index = function.index;
        let estimate = function::estimate(function, body, MAX_FUNCTION_COST)?;
        if estimate.cost > MAX_FUNCTION_COST {
            let (name, cause) = (self.name(index), estimate.main_cause);
            let cause = format!("{name} has {cause}. Split it up, and build with optimisation");
            return Err(ModuleError::TooCostly(cause));
        }
        self.costliest = self.costliest.max(Some((estimate.cost, index)));
        self.optimiser_total += estimate.optimiser_cost;
        self.optimiser_most = self.optimiser_most.max(estimate.optimiser_cost);
        self.charge(estimate.cost, estimate.linear)
    }

    pub fn footprint(&self) -> Footprint {
        let largest = self.costliest.map_or(0, |(cost, _)| cost).max(self.startup);
        let compiling_bytes = self.kept_bytes + WORKING_BYTES_PER_COST * largest;
        Footprint { compiling_bytes, compiled_bytes: self.kept_bytes }
    }

    fn limit(&self) -> u64 {
        MAX_COST.min(FREE_COST + COST_PER_BYTE * self.code.len() as u64)
    }

    /// Adds `cost`, of which the part `linear` leaves machine code behind.
    fn charge(&mut self, cost: u64, linear: u64) -> Result<(), ModuleError> {
        self.total += cost;
        self.kept_bytes += KEPT_BYTES_PER_COST * linear;
        let mut cause = if self.total > self.limit() {
            format!("it could take over {} s, the most for its size", self.limit() / SECOND)
        } else if self.footprint().compiling_bytes > MAX_BYTES {
            format!("it could take over {} MB of memory", MAX_BYTES / 1_000_000)
        } else {
            return Ok(());
        };
        if let Some((_, index)) = self.costliest {
            cause += &format!(". Its costliest part is {}", self.name(index));
        }
        Err(ModuleError::TooCostly(cause))
    }

    fn charge_entry(&mut self, ty: &SubType) -> Result<(), ModuleError> {
        let ty = ty.unwrap_func();
        let cost = ENTRY_COST + PARAMETER_COST * (ty.params().len() + ty.results().len()) as u64;
        self.charge(cost, cost)
    }

    fn name(&self, index: u32) -> String {
        let symbol =
            Parser::new(0).parse_all(self.code).map_while(Result::ok).find_map(|payload| {
                let Payload::CustomSection(section) = payload else { return None };
                let KnownCustom::Name(names) = section.as_known() else { return None };
                names.map_while(Result::ok).find_map(|names| match names {
                    Name::Function(names) => {
                        names.into_iter().map_while(Result::ok).find(|it| it.index == index)
                    }
                    _ => None,
                })
            });
        match symbol {
            Some(symbol) => format!("the function `{}`", text::name(symbol.name)),
            None => format!("function {index}"),
        }
    }
}
