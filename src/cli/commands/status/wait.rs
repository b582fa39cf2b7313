//! `stayput status --wait`

use std::{collections::BTreeMap, time::Duration};

use anyhow::{bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::time::{Instant, timeout_at};

use super::{
    draw::why,
    tree::{Standing, root_cause},
};
use crate::{
    api::{Key, State},
    cli::support::{cluster::Cluster, follow::Follower, output, selection::Selection},
};

/// All objects are looked at once for the news of this long, and not for each piece of it.
const GATHER_FOR: Duration = Duration::from_millis(200);

/// An object that is being deleted is waited for until it is gone.
pub async fn until_ready(
    cluster: &Cluster,
    selection: &mut Selection,
    patience: Duration,
) -> anyhow::Result<()> {
    ensure!(!selection.keys.is_empty(), "there is nothing to wait for {}", selection.place());
    let deadline = Instant::now() + patience;
    let mut follower = Follower::new(cluster, selection);
    let mut progress = Progress::new(selection);
    loop {
        let open: Vec<_> =
            selection.selected().filter(|object| object.deleting || !object.is_ready()).collect();
        progress.bar.set_position((selection.keys.len() - open.len()) as u64);
        if open.is_empty() {
            return Ok(());
        }
        if selection.objects.values().any(|object| object.state() == State::Stalled) {
            for object in &open {
                let cause = root_cause(object, selection).unwrap_or_else(|| Standing::of(object));
                if cause.state == State::Stalled {
                    bail!("{} has stalled. {}", selection.name(&cause.key), why(&cause));
                }
            }
        }
        let waiting = output::count(open.len(), "object");
        match timeout_at(deadline, follower.next(selection)).await {
            Ok(changed) => changed.iter().for_each(|key| progress.report(key, selection)),
            Err(_) => bail!("gave up on {waiting} after {}", humantime::format_duration(patience)),
        }
        let gather_until = Instant::now() + GATHER_FOR;
        while Instant::now() < gather_until
            && let Ok(changed) = timeout_at(gather_until, follower.next(selection)).await
        {
            changed.iter().for_each(|key| progress.report(key, selection));
        }
    }
}

/// On standard error: a line for each change and, on a terminal, a bar below them.
struct Progress {
    bar: ProgressBar,
    shown: BTreeMap<Key, String>,
}

impl Progress {
    fn new(selection: &Selection) -> Self {
        let style = ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} {elapsed}");
        let bar = ProgressBar::new(selection.keys.len() as u64);
        bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.enable_steady_tick(Duration::from_millis(120));
        let ready = selection.selected().filter(|object| object.is_ready() && !object.deleting);
        Self { bar, shown: ready.map(|object| (object.key.clone(), "Ready".to_owned())).collect() }
    }

    fn report(&mut self, key: &Key, selection: &Selection) {
        let state = match selection.objects.get(key).map(Standing::of) {
            None => "gone".to_owned(),
            Some(standing) if standing.state == State::Ready => "Ready".to_owned(),
            Some(standing) => why(&standing),
        };
        if selection.keys.contains(key)
            && self.shown.insert(key.clone(), state.clone()).as_ref() != Some(&state)
        {
            self.bar
                .suspend(|| output::note(&output::harmless(&format!("{}: {state}", selection.name(key)))));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
