//! Reading what grants access ahead of the rest, once `--refresh-budget` no longer reaches every resource in time.
//! Like a change event, what is read here is only a reason to reconcile.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use serde_json::json;
use tokio::time::{Instant, sleep_until};

use super::members::{Member, SweepScope, sign_in};
use crate::{
    api::{Applied, Key, KindName, Object, Status},
    engine::{
        cache::mailbox::{Mailbox, Notification},
        context::Engine,
        ports::{CallContext, Priority},
    },
    plan::{
        Capabilities, Failure, Fields,
        diff::{
            fields::{hash, split_entry, top_level},
            ignore::is_ignored,
        },
    },
};

/// A round is spread over this many refresh intervals, so that the next begins after six.
const INTERVALS_PER_ROUND: f64 = 5.6;
/// The refresh is behind once a resource has gone unread for this much more than an interval.
const TOLERANCE: Duration = Duration::from_secs(15);

/// What is kept from one round in an account and region to the next.
#[derive(Default)]
pub struct AccessRounds {
    /// For each object that differed: a hash of that read and of its version. A difference that a reconcile
    /// leaves as it is, such as one that is only reported, is no reason for another.
    reported: BTreeMap<Arc<Key>, String>,
}

struct Subject<'a> {
    mailbox: &'a Mailbox,
    id: String,
    object: Arc<Object>,
    ignored: Vec<String>,
}

pub fn is_needed(engine: &Engine, kind: &KindName, members: &[Member]) -> bool {
    let grants_access =
        engine.store.lock().kinds().get(kind).is_some_and(|it| !it.capabilities().access_fields.is_empty());
    grants_access && members.iter().any(|member| is_behind(engine, &member.mailbox))
}

/// Goes by the objects at rest, since others may have their own reasons not to read.
fn is_behind(engine: &Engine, mailbox: &Mailbox) -> bool {
    let store = engine.store.lock();
    let at_rest = store.entry(&mailbox.key).filter(|entry| entry.cached.in_work().is_none());
    let limit = engine.config.refresh_interval.saturating_add(TOLERANCE);
    at_rest.and_then(|entry| entry.unread_for()).is_some_and(|unread| unread > limit)
}

impl AccessRounds {
    pub async fn run(
        &mut self,
        engine: &Engine,
        kind: &KindName,
        scope: SweepScope,
        mailboxes: &[Arc<Mailbox>],
    ) {
        // The sweep reports credentials that fail.
        let Ok(scope) = &sign_in(engine, scope).await else { return };
        let Some(capabilities) = engine.store.lock().kinds().get(kind).map(|it| it.capabilities()) else {
            return;
        };
        let at = CallContext { kind, scope, priority: Priority::Access, send_by: None };
        let batches =
            mailboxes.chunks(if capabilities.reads_access_at_once { mailboxes.len().max(1) } else { 1 });
        let pause = engine.config.refresh_interval.mul_f64(INTERVALS_PER_ROUND / batches.len().max(1) as f64);
        let (mut due, mut last_failure) = (Instant::now(), None);
        let members = BTreeSet::from_iter(mailboxes.iter().map(|mailbox| &mailbox.key));
        self.reported.retain(|key, _| members.contains(key));
        for batch in batches {
            match read(engine, at, &capabilities, batch).await {
                Ok(seen) => {
                    seen.into_iter().for_each(|(mailbox, difference)| self.report(mailbox, difference))
                }
                Err(failure) => last_failure = Some(failure),
            }
            due += pause;
            sleep_until(due).await;
        }
        if let Some(failure) = last_failure {
            tracing::warn!(%kind, %failure, "cannot read access ahead of the refresh");
        }
    }

    fn report(&mut self, mailbox: &Mailbox, difference: Option<String>) {
        let before = self.reported.remove(&mailbox.key);
        if difference.is_some() && difference != before {
            mailbox.notification(Notification { event: String::new(), actor: None });
        }
        self.reported.extend(difference.map(|digest| (Arc::clone(&mailbox.key), digest)));
    }
}

/// For each object: a hash of what was seen, if that differs from what was last applied.
async fn read<'a>(
    engine: &Engine,
    at: CallContext<'_>,
    kind: &Capabilities,
    mailboxes: &'a [Arc<Mailbox>],
) -> Result<Vec<(&'a Mailbox, Option<String>)>, Failure> {
    let bound = |mailbox: &'a Arc<Mailbox>| {
        let (object, _) = engine.with_access(mailbox)?;
        let common = engine.store.lock().entry(&object.key)?.common.clone().ok()?;
        let is_read = !common.suspend && object.status.account_id.as_ref() == Some(&at.scope.account);
        let id = object.status.id.clone().filter(|_| is_read)?;
        Some(Subject { mailbox, id, object, ignored: common.ignore_fields })
    };
    let subjects = Vec::from_iter(mailboxes.iter().filter_map(bound));
    let specs = subjects.iter().map(|it| (it.id.clone(), it.object.spec.unpack())).collect();
    let mut read = engine.ports.cloud.read_access(at, specs).await?;
    let compare = |Subject { mailbox, id, object, ignored }: Subject<'a>| {
        let counts =
            |path: &str| kind.access_fields.contains(&top_level(path)) && !is_ignored(&ignored, path);
        let mut fields = read.remove(&id).unwrap_or_default();
        fields.values.retain(|path, _| counts(path));
        let values = BTreeMap::from_iter(fields.values.iter().map(|(path, field)| (path, &field.value)));
        let digest = || hash(&json!([object.resource_version, values]));
        (mailbox, differs(&object.status, counts, &fields).then(digest))
    };
    Ok(subjects.into_iter().map(compare).collect())
}

/// Whether a managed value has changed or gone, or an entry has come where all entries are managed.
fn differs(status: &Status, counts: impl Fn(&str) -> bool, read: &Fields) -> bool {
    let has_changed = |(path, applied): (&String, &Applied)| {
        let Applied::Hash(applied) = applied else { return false };
        let spelling = status.spellings.get(path).map(|spelling| &spelling.read);
        let is_as_applied = |seen: String| seen == *applied || Some(&seen) == spelling;
        counts(path) && !read.value(path).map(hash).is_some_and(is_as_applied)
    };
    let is_unasked = |path: &String| {
        let is_managed_whole = |(collection, _): (&str, &str)| {
            status.applied.get(collection) == Some(&Applied::WholeList)
                || read.guarded.is_some_and(|guard| guard.map == collection)
        };
        !status.applied.contains_key(path) && split_entry(path).is_some_and(is_managed_whole)
    };
    status.applied.iter().any(has_changed) || read.values.keys().any(is_unasked)
}
