use serde_json::Value;

/// Counts identical calls in a row, within one task. Its reminders advise, and never stop a call: polling is fair.
#[derive(Default)]
pub(crate) struct Repeats {
    last: Option<(String, Value)>,
    count: u32,
}

impl Repeats {
    /// JSON objects are equal whatever the order of their keys, at every depth.
    pub fn note(&mut self, name: &str, args: &Value) -> Option<String> {
        if self.last.as_ref().is_none_or(|last| (last.0.as_str(), &last.1) != (name, args)) {
            *self = Self { last: Some((name.into(), args.clone())), count: 0 };
        }
        self.count += 1;
        let advice = match self.count {
            3 => "If its result has not changed, use the one that you have.",
            5 => {
                "Read its last result again. Unless you are waiting for it to change, try other arguments or another tool."
            }
            8 => {
                "This looks like a loop, and the task has a limit on steps. Try other arguments or another tool, or \
                 answer now with what you have, and say what you could not find out."
            }
            _ => return None,
        };
        Some(format!("You have called {name:.64} with the same arguments {} times in a row. {advice}", self.count))
    }
}
