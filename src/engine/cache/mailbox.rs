//! How an object's worker is told that there may be something to do.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, sleep_until},
};

use super::snapshot::Snapshot;
use crate::{api::Key, plan::Actor};

pub struct Mailbox {
    pub key: Key,
    pub uid: String,
    mail: Mutex<Mail>,
    bell: Notify,
    /// When its resource was last read or, before that, when the object was first seen.
    observed_at: Mutex<Instant>,
}

#[derive(Default)]
pub struct Mail {
    pub neighbour_changed: bool,
    pub snapshot: Option<Snapshot>,
    pub notification: Option<Box<Notification>>,
}

/// A change event that named the object's resource.
pub struct Notification {
    /// The event's ID.
    pub event: String,
    pub actor: Option<Actor>,
}

impl Mailbox {
    pub fn new(key: Key, uid: String) -> Self {
        Self {
            key,
            uid,
            mail: Mutex::default(),
            bell: Notify::new(),
            observed_at: Mutex::new(Instant::now()),
        }
    }

    pub fn note_observed(&self) {
        *self.observed_at.lock() = Instant::now();
    }

    pub fn since_observed(&self) -> Duration {
        self.observed_at.lock().elapsed()
    }

    pub fn object_changed(&self) {
        self.bell.notify_one();
    }

    pub fn neighbour_changed(&self) {
        self.mail.lock().neighbour_changed = true;
        self.bell.notify_one();
    }

    pub fn forget_neighbours(&self) {
        self.mail.lock().neighbour_changed = false;
    }

    pub fn refresh(&self, snapshot: Snapshot) {
        self.mail.lock().snapshot = Some(snapshot);
        self.bell.notify_one();
    }

    /// Notices that come together make one, which names the latest caller.
    pub fn notification(&self, mut notification: Notification) {
        let mut mail = self.mail.lock();
        notification.actor = notification.actor.or_else(|| mail.notification.take()?.actor);
        mail.notification = Some(Box::new(notification));
        self.bell.notify_one();
    }

    pub fn peek<T>(&self, read: impl FnOnce(&Mail) -> T) -> T {
        read(&self.mail.lock())
    }

    pub fn take(&self) -> Mail {
        std::mem::take(&mut *self.mail.lock())
    }

    /// Returns when the bell has rung, or `due` has come.
    pub async fn wait(&self, due: Option<Instant>) {
        tokio::select! {
            biased;
            () = self.bell.notified() => {}
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {}
        }
    }
}
