use std::collections::HashMap;
use std::time::Duration;

use errand_model::ToolSpec;
use errand_net::{Error, ErrorCode, Result};
use jsonschema::Validator;
use serde_json::Value;

use super::{Effect, Execute, Tool, ToolDefinition};
use crate::Limits;
use crate::limits::millis;

const MAX_REPORTED_FAULTS: usize = 5;

/// The tools that may be called. Their order is fixed, since it is part of the cached prompt.
pub(crate) struct Toolbox {
    specs: Vec<ToolSpec>,
    by_name: HashMap<String, Callable>,
}

pub(super) struct Callable {
    pub effect: Effect,
    pub timeout: Duration,
    /// Absent for the toolkit's tools, which its turn runs.
    pub execute: Option<Execute>,
    validator: Validator,
}

impl Toolbox {
    pub fn new(toolkit: Vec<ToolDefinition>, host: Vec<Tool>, limits: &Limits) -> Result<Self> {
        let mut toolbox = Self { specs: Vec::new(), by_name: HashMap::new() };
        let host = host.into_iter().map(|tool| (tool.definition, Some(tool.execute)));
        for (definition, execute) in toolkit.into_iter().map(|definition| (definition, None)).chain(host) {
            let ToolDefinition { name, description, parameters, effect, timeout_ms } = definition;
            let invalid = |fault: &str| Error::new(ErrorCode::InvalidOptions, format!("The tool {name:?} {fault}."));
            let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
            if !(1..=64).contains(&name.len()) || !name.bytes().all(is_name_byte) {
                return Err(invalid("needs a name of 1 to 64 letters, digits, _ or -"));
            }
            if !parameters.is_object() {
                return Err(invalid("needs a JSON Schema object as its parameters"));
            }
            let validator = jsonschema::validator_for(&parameters)
                .map_err(|error| invalid(&format!("has an invalid schema: {error}")))?;
            let callable =
                Callable { effect, timeout: millis(timeout_ms.unwrap_or(limits.tool_ms)), execute, validator };
            if toolbox.by_name.insert(name.clone(), callable).is_some() {
                return Err(invalid("is defined twice"));
            }
            toolbox.specs.push(ToolSpec { name, description, parameters });
        }
        Ok(toolbox)
    }

    pub fn specs(&self) -> &[ToolSpec] {
        &self.specs
    }

    pub(super) fn allow(&self, name: &str) -> Result<&Callable> {
        self.by_name.get(name).ok_or_else(|| {
            let names: Vec<_> = self.specs.iter().map(|spec| spec.name.as_str()).collect();
            Error::new(ErrorCode::UnknownTool, format!("There is no tool {name:?}. The tools are {names:?}."))
        })
    }
}

impl Callable {
    pub fn validate(&self, args: &Value) -> Result<()> {
        if self.validator.is_valid(args) {
            return Ok(());
        }
        let faults = self.validator.iter_errors(args).take(MAX_REPORTED_FAULTS);
        // Masked, since the model has its own arguments and they may be long.
        let faults: Vec<_> =
            faults.map(|fault| fault.masked_with(format!("arguments{}", fault.instance_path())).to_string()).collect();
        Err(Error::new(ErrorCode::InvalidArguments, faults.join("; ")))
    }
}
