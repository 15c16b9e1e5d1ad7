//! Carries each request to a thread that keeps the histories, so that no write waits for their rules.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use write_guard_policy::settings::Settings;

pub use super::history::Item;
use super::history::ServerHistory;
use super::tally::Tally;
use crate::recurring::{Recurring, now};

/// The thread looks for requests this often. Waking it for each would cost the write more than its work does.
const PAUSE: Duration = Duration::from_millis(20);

enum Message {
    /// An API server has started. The flag tells whether envtest has started it.
    Opened(usize, bool),
    Item(usize, Item),
    Closed(usize),
    End,
}

/// The thread.
pub struct Historian {
    feeds: Feeds,
    thread: JoinHandle<()>,
}

impl Historian {
    pub fn start(settings: Settings<'static>, tally: Arc<Tally>) -> std::io::Result<Self> {
        let (sender, receiver) = channel();
        let work = move || {
            let (mut histories, mut announced) = (HashMap::new(), Recurring::default());
            loop {
                thread::park_timeout(PAUSE);
                for message in receiver.try_iter() {
                    match message {
                        Message::Opened(server, is_envtest) => {
                            histories.insert(server, ServerHistory::new(settings.clone(), is_envtest));
                        }
                        Message::Item(server, item) => {
                            if let Some(history) = histories.get_mut(&server) {
                                history.add(&item);
                            }
                        }
                        Message::Closed(server) => {
                            if let Some(history) = histories.remove(&server) {
                                history.end(&mut announced, &tally);
                            }
                        }
                        Message::End => {
                            return histories.into_values().for_each(|history| history.end(&mut announced, &tally));
                        }
                    }
                }
                histories.values_mut().for_each(|history| history.advance(now(), &mut announced));
            }
        };
        // The rules recurse as deep as objects nest.
        let thread = thread::Builder::new().stack_size(32 << 20).spawn(work)?;
        Ok(Self { feeds: Feeds { sender, servers: Arc::default() }, thread })
    }

    pub fn feeds(&self) -> Feeds {
        self.feeds.clone()
    }

    /// Ends the histories, and waits until their findings are in the tally. Returns `false` if the thread has failed.
    pub fn finish(self) -> bool {
        let _ = self.feeds.sender.send(Message::End);
        self.thread.thread().unpark();
        self.thread.join().is_ok()
    }
}

/// Opens a history for each API server.
#[derive(Clone)]
pub struct Feeds {
    sender: Sender<Message>,
    servers: Arc<AtomicUsize>,
}

impl Feeds {
    pub fn open(&self, is_envtest: bool) -> Feed {
        let server = self.servers.fetch_add(1, Ordering::Relaxed);
        let _ = self.sender.send(Message::Opened(server, is_envtest));
        Feed { sender: self.sender.clone(), server }
    }
}

/// The way into one API server's history.
#[derive(Clone)]
pub struct Feed {
    sender: Sender<Message>,
    server: usize,
}

impl Feed {
    pub fn send(&self, item: Item) {
        let _ = self.sender.send(Message::Item(self.server, item));
    }

    /// Ends the history, because its server has stopped or the suite is over.
    pub fn close(&self) {
        let _ = self.sender.send(Message::Closed(self.server));
    }
}
