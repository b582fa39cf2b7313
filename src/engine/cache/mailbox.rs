//! How an object's worker is told that there may be something to do.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, sleep_until},
};

use super::snapshot::Snapshot;
use crate::{api::Key, plan::Actor};

/// However little a listing changes, the planner looks at it again after this many sweeps.
const SWEEPS_UNCHECKED: u8 = 20;

pub struct Mailbox {
    pub key: Arc<Key>,
    pub uid: String,
    mail: Mutex<Mail>,
    bell: Notify,
    /// When its resource was last read or, before that, when the object was first seen.
    observed_at: Mutex<Instant>,
    /// The digest of a snapshot that has been found in order, and how many more sweeps may go by that.
    in_order: Mutex<Option<(u64, u8)>>,
}

#[derive(Default)]
pub struct Mail {
    pub neighbour_changed: bool,
    pub snapshot: Option<Snapshot>,
    pub notification: Option<Box<Notification>>,
}

impl Mail {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self { neighbour_changed: false, snapshot: None, notification: None })
    }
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
            key: Arc::new(key),
            uid,
            mail: Mutex::default(),
            bell: Notify::new(),
            observed_at: Mutex::new(Instant::now()),
            in_order: Mutex::default(),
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

    /// `Some` says that the same snapshot again calls for nothing. It holds until the worker has other news.
    pub fn note_in_order(&self, digest: Option<u64>) {
        *self.in_order.lock() = digest.map(|digest| (digest, SWEEPS_UNCHECKED));
    }

    pub fn refresh(&self, snapshot: Snapshot) {
        if let Some((digest, left @ 1..)) = &mut *self.in_order.lock()
            && *digest == snapshot.digest()
        {
            *left -= 1;
            return self.note_observed();
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_that_was_in_order_is_passed_on_only_once_it_changes_or_is_overdue() {
        let mailbox = Mailbox::new(Key::default(), String::new());
        let is_passed_on = |saw_setup| {
            mailbox.refresh(Snapshot { saw_setup, ..Snapshot::default() });
            mailbox.take().snapshot.is_some()
        };
        assert!(is_passed_on(false));
        mailbox.note_in_order(Some(Snapshot::default().digest()));
        assert!(is_passed_on(true));
        assert_eq!((0..100).position(|_| is_passed_on(false)), Some(SWEEPS_UNCHECKED.into()));
    }
}
