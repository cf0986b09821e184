use std::collections::HashMap;
use std::time::Duration;

use errand_model::ToolSpec;
use errand_net::{Breaker, Error, ErrorCode, Result};
use jsonschema::Validator;
use serde_json::{Value, json};

use super::{Effect, Execute, Tool, ToolDefinition, lenient, spill};
use crate::Limits;
use crate::limits::millis;

/// Well inside what the journal can read back, once a record is wrapped around them.
const MAX_DEPTH: usize = 64;
const MAX_DEFINITION_BYTES: usize = 1 << 20;
const MAX_REPORTED_FAULTS: usize = 5;

/// The tools that may be called. Their order is fixed, since it is part of the cached prompt.
pub(crate) struct Toolbox {
    specs: Vec<ToolSpec>,
    by_name: HashMap<String, Callable>,
}

pub(super) struct Callable {
    pub effect: Effect,
    pub is_costly: bool,
    pub is_trusted: bool,
    pub is_unattended: bool,
    pub timeout: Duration,
    pub body: Body,
    pub breaker: Breaker,
    validator: Validator,
    /// The schema that arguments are mended to. A host's tool gets what the model wrote, or nothing.
    mends_to: Option<Value>,
}

pub(super) enum Body {
    Host(Execute),
    /// The toolkit's turn runs it.
    Toolkit,
    Pager,
}

impl ToolDefinition {
    /// Fails if no model could be given this tool.
    pub fn check(&self) -> Result<()> {
        self.validator().map(drop)
    }

    fn validator(&self) -> Result<Validator> {
        let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        if !(1..=64).contains(&self.name.len()) || !self.name.bytes().all(is_name_byte) {
            return Err(self.invalid("needs a name of 1 to 64 letters, digits, _ or -"));
        }
        if !self.parameters.is_object() {
            return Err(self.invalid("needs a JSON Schema object as its parameters"));
        }
        if self.description.len() + self.parameters.to_string().len() > MAX_DEFINITION_BYTES {
            return Err(self.invalid("has over 1 MB of description and schema"));
        }
        jsonschema::validator_for(&self.parameters)
            .map_err(|error| self.invalid(&format!("has an invalid schema: {error}")))
    }

    fn invalid(&self, fault: &str) -> Error {
        Error::new(ErrorCode::InvalidOptions, format!("The tool {:?} {fault}.", self.name))
    }
}

impl Toolbox {
    pub fn new(toolkit: Vec<ToolDefinition>, host: Vec<Tool>, limits: &Limits) -> Result<Self> {
        let mut toolbox = Self { specs: Vec::new(), by_name: HashMap::new() };
        // Any result may need paging, and adding a tool later would spoil the cached prompt.
        let pager = (!toolkit.is_empty() || !host.is_empty()).then(|| (spill::pager(), Body::Pager));
        let toolkit = toolkit.into_iter().map(|definition| (definition, Body::Toolkit));
        let host = host.into_iter().map(|tool| (tool.definition, Body::Host(tool.execute)));
        for (definition, body) in toolkit.chain(host).chain(pager) {
            if toolbox.by_name.contains_key(&definition.name) {
                return Err(definition.invalid("is defined twice"));
            }
            let validator = definition.validator()?;
            let ToolDefinition { name, description, parameters, effect, costly, trusted, unattended, timeout_ms } =
                definition;
            let (timeout, breaker) =
                (millis(timeout_ms.unwrap_or(limits.tool_ms)), Breaker::new(format!("The tool {name}")));
            let [is_costly, is_trusted, is_unattended] =
                [costly, trusted, unattended].map(|option| option == Some(true));
            let mends_to = matches!(body, Body::Toolkit).then(|| parameters.clone());
            let callable =
                Callable { effect, is_costly, is_trusted, is_unattended, timeout, body, breaker, validator, mends_to };
            toolbox.by_name.insert(name.clone(), callable);
            toolbox.specs.push(ToolSpec { name, description, parameters });
        }
        Ok(toolbox)
    }

    pub fn specs(&self) -> &[ToolSpec] {
        &self.specs
    }

    /// Those that are not the toolkit's.
    pub fn host_specs(&self, has_pager: bool) -> impl Iterator<Item = &ToolSpec> {
        self.specs.iter().filter(move |spec| match self.by_name[&spec.name].body {
            Body::Host(_) => true,
            Body::Pager => has_pager,
            Body::Toolkit => false,
        })
    }

    pub fn breakers(&self) -> impl Iterator<Item = Breaker> {
        self.specs.iter().map(|spec| self.by_name[&spec.name].breaker.clone())
    }

    pub fn costly_names(&self) -> Vec<&str> {
        self.specs.iter().map(|spec| spec.name.as_str()).filter(|name| self.by_name[*name].is_costly).collect()
    }

    pub(super) fn allow(&self, name: &str) -> Result<&Callable> {
        self.by_name.get(name).ok_or_else(|| {
            let names: Vec<_> = self.specs.iter().map(|spec| spec.name.as_str()).collect();
            Error::new(ErrorCode::UnknownTool, format!("There is no tool {name:?}. The tools are {names:?}."))
        })
    }
}

impl Callable {
    pub fn validate(&self, args: &mut Value) -> Result<()> {
        if self.validator.is_valid(args) {
            return Ok(());
        }
        if let Some(schema) = &self.mends_to {
            lenient::mend(args, schema);
        }
        // Models write null for an argument that they mean to leave out.
        let refused = self.validator.iter_errors(args).filter(|fault| fault.instance().is_null());
        let refused: Vec<_> = refused.map(|fault| fault.instance_path().to_string()).collect();
        if let Some(fields) = args.as_object_mut() {
            fields.retain(|name, _| !refused.contains(&format!("/{name}")));
        }
        faults_in(&self.validator, args, "arguments")
            .map_or(Ok(()), |it| Err(Error::new(ErrorCode::InvalidArguments, it)))
    }
}

/// Each value is masked, since the model has its own text and that may be long.
pub(crate) fn faults_in(validator: &Validator, value: &Value, name: &str) -> Option<String> {
    let faults = validator.iter_errors(value).take(MAX_REPORTED_FAULTS);
    let faults: Vec<_> = faults.map(|it| it.masked_with(format!("{name}{}", it.instance_path())).to_string()).collect();
    (!faults.is_empty()).then(|| faults.join("; "))
}

pub(super) fn parse_arguments(text: &str) -> Result<Value> {
    // A tool with no parameters is often called with no text at all.
    let parsed = if text.trim().is_empty() { Ok(json!({})) } else { parse_json(text) };
    parsed.map_err(|fault| Error::new(ErrorCode::InvalidArguments, format!("The arguments are {fault}.")))
}

/// For what a model wrote, and the journal is to keep.
pub(crate) fn parse_json(text: &str) -> Result<Value, String> {
    let value = serde_json::from_str(text).map_err(|error| format!("not valid JSON ({error})"))?;
    if depth(&value) > MAX_DEPTH { Err("nested over 64 deep".into()) } else { Ok(value) }
}

fn depth(value: &Value) -> usize {
    let inside = value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()));
    inside.map(|inner| depth(inner) + 1).max().unwrap_or(0)
}
