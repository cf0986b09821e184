//! Narrows each step of a small model to what makes sense at that point.

use errand_model::{Choices, Model};
use serde_json::json;

use super::Run;
use crate::Guidance;

impl Run<'_> {
    /// Whether the toolkit has nothing left to ask a small model.
    pub(super) fn is_left_to_rules(&self) -> bool {
        let turn = self.turn.as_ref().filter(|_| self.model.as_deref().is_some_and(Model::is_small));
        turn.is_some_and(|turn| matches!(turn.guide(), Guidance::ByRules))
    }

    pub(super) fn choices_for(&self, model: &Model) -> Option<Choices> {
        if !model.is_small() {
            return None;
        }
        let mut choices = match self.turn.as_ref().map(|turn| turn.guide()) {
            Some(Guidance::Choose(choices)) => choices,
            _ => Choices::default(),
        };
        let hosts: Vec<_> = self.setting.outfit.toolbox.host_specs(self.recorder.context.has_spills()).collect();
        // Only words can tell what a host's tool has found.
        if choices.tools.is_empty() || hosts.iter().any(|spec| self.called.contains_key(&spec.name)) {
            choices.reply.get_or_insert(json!({ "type": "string", "minLength": 1 }));
        }
        choices.tools.extend(hosts.iter().map(|spec| (spec.name.clone(), spec.parameters.clone())));
        Some(choices)
    }
}
