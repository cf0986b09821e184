use tokio::sync::watch;

/// Counts those who read events, and so could answer a question.
#[derive(Default)]
pub(crate) struct Audience(watch::Sender<()>);

/// Says that someone is reading, until it is dropped.
pub struct Attendance(#[expect(dead_code, reason = "it is held to be counted")] watch::Receiver<()>);

impl Audience {
    pub fn join(&self) -> Attendance {
        Attendance(self.0.subscribe())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_closed()
    }

    pub async fn emptied(&self) {
        self.0.closed().await;
    }
}
