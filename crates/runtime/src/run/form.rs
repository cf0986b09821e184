//! An answer that must be JSON of a given form. It is asked for in words, which every provider and model allows.

use errand_guard::{Find, Secrets};
use errand_net::{Error, ErrorCode, Result};
use jsonschema::Validator;
use serde_json::Value;

use crate::tools::faults_in;

/// How often a model is told what was wrong, and asked again.
pub(super) const SECOND_CHANCES: u32 = 2;

pub(crate) struct Form {
    validator: Validator,
    pub instruction: String,
}

impl Form {
    pub fn new(schema: &Value) -> Result<Self> {
        let invalid = |error| Error::new(ErrorCode::InvalidInput, format!("output is not a valid schema: {error}"));
        let mut instruction = format!("Give your final answer as JSON alone. It must fit this JSON Schema:\n{schema}");
        Secrets.clean(&mut instruction);
        Ok(Self { validator: jsonschema::validator_for(schema).map_err(invalid)?, instruction })
    }

    pub fn read(&self, answer: &str) -> Result<Value> {
        let invalid = |fault: String| Error::new(ErrorCode::InvalidOutput, format!("The answer {fault}."));
        let fenced = answer.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
        let json = fenced.map_or(answer, |inside| inside.strip_prefix("json").unwrap_or(inside));
        let value = crate::tools::parse_json(json).map_err(|fault| invalid(format!("is {fault}")))?;
        match faults_in(&self.validator, &value, "answer") {
            Some(faults) => Err(invalid(format!("does not fit the schema: {faults}"))),
            None => Ok(value),
        }
    }
}
