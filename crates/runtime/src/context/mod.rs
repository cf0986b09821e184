//! What the model is sent: the thread's records, as messages.

mod repair;

use std::collections::HashSet;

use errand_model::{Call, Message, Prompt, Reply};
pub(crate) use repair::repairs;

use crate::journal::Record;

pub(crate) struct Context {
    /// Absent when no model will read it.
    prompt: Option<Prompt>,
    call_ids: HashSet<String>,
    ends_with_reply: bool,
}

impl Context {
    pub fn new(prompt: Option<Prompt>) -> Self {
        Self { prompt, call_ids: HashSet::new(), ends_with_reply: false }
    }

    pub fn prompt(&self) -> Option<&Prompt> {
        self.prompt.as_ref()
    }

    /// Live and stored records both pass through here, so a thread reads the same after a restart.
    pub fn push(&mut self, record: &Record) {
        match record {
            Record::Asked { query } => self.send(Message::User(query)),
            Record::Replied { reply, .. } => {
                self.call_ids.extend(reply.calls.iter().map(|call| call.id.clone()));
                self.send(Message::Assistant(reply));
            }
            Record::Returned { call_id, text, .. } => self.send(Message::Tool { call_id, text }),
            // Code wrote this answer. The model must know what the user was told.
            Record::Answered(result) if !self.ends_with_reply => {
                self.send(Message::Assistant(&Reply { text: result.text.clone(), ..Reply::default() }));
            }
            Record::Called { .. } | Record::Answered(_) | Record::Failed(_) => {}
        }
    }

    /// Some servers leave ids out or repeat them, and others refuse a history in which two calls share one.
    pub fn make_ids_unique(&mut self, calls: &mut [Call]) {
        for call in calls {
            let mut number = self.call_ids.len();
            while call.id.is_empty() || !self.call_ids.insert(call.id.clone()) {
                number += 1;
                call.id = format!("call_{number}");
            }
        }
    }

    fn send(&mut self, message: Message) {
        self.ends_with_reply = matches!(message, Message::Assistant(_));
        if let Some(prompt) = &mut self.prompt {
            prompt.push(message);
        }
    }
}
