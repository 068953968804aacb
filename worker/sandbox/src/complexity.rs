//! Refuses what would be costly to compile, since the compiler cannot be interrupted.

use wasmparser::{FuncToValidate, FunctionBody, Payload, ValidatorResources};

use crate::error::ModuleError;

const MAX_FUNCTIONS: u64 = 200_000;
const MAX_FUNCTION_BYTES: u64 = 1 << 20;

pub struct Budget;

impl Budget {
    pub fn new(_: &[u8]) -> Self {
        Self
    }

    pub fn charge_section(&mut self, payload: &Payload<'_>) -> Result<(), ModuleError> {
        let Payload::FunctionSection(section) = payload else { return Ok(()) };
        ModuleError::at_most(MAX_FUNCTIONS, "functions", section.count().into())
    }

    pub fn validate_function(
        &mut self,
        function: FuncToValidate<ValidatorResources>,
        body: &FunctionBody<'_>,
    ) -> Result<(), ModuleError> {
        let bytes = body.as_bytes().len() as u64;
        ModuleError::at_most(MAX_FUNCTION_BYTES, "bytes in one function", bytes)?;
        Ok(function.into_validator(Default::default()).validate(body)?)
    }
}
