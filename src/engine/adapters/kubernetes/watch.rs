//! One stream of all that happens to the objects of every kind.

use std::collections::BTreeSet;

use futures::{Stream, StreamExt, stream};
use kube::{
    Api,
    api::DynamicObject,
    runtime::{WatchStreamExt, watcher},
};

use super::{Kubernetes, object};
use crate::{
    api::{KindName, Object},
    engine::ports::Watched,
};

impl Kubernetes {
    pub fn watch(&self) -> impl Stream<Item = Watched> + Unpin + use<> {
        let watches: Vec<_> = self
            .watched()
            .map(|(kind, namespace, api)| Self::watch_one(kind, namespace, api).boxed())
            .collect();
        let (expected, mut listed) = (watches.len(), BTreeSet::new());
        stream::select_all(watches).flat_map(move |event| {
            let completes = matches!(&event, Watched::Listed { kind, namespace, .. }
                if listed.insert((kind.clone(), namespace.clone())) && listed.len() == expected);
            stream::iter([Some(event), completes.then_some(Watched::Synced)].into_iter().flatten())
        })
    }

    fn watch_one(
        kind: KindName,
        namespace: Option<String>,
        api: Api<DynamicObject>,
    ) -> impl Stream<Item = Watched> + use<> {
        let (mut uids, mut was_listed) = (BTreeSet::new(), false);
        let events = watcher(api, watcher::Config::default()).default_backoff();
        events.filter_map(move |event| {
            let listed = |uids| Watched::Listed { kind: kind.clone(), namespace: namespace.clone(), uids };
            std::future::ready(match event {
                Ok(watcher::Event::Init) => {
                    uids.clear();
                    None
                }
                Ok(watcher::Event::InitApply(raw)) => {
                    uids.extend(raw.metadata.uid.clone());
                    Some(Watched::Applied(Box::new(object(&kind, raw))))
                }
                Ok(watcher::Event::InitDone) => {
                    was_listed = true;
                    Some(listed(std::mem::take(&mut uids)))
                }
                Ok(watcher::Event::Apply(raw)) => Some(Watched::Applied(Box::new(object(&kind, raw)))),
                Ok(watcher::Event::Delete(raw)) => {
                    let Object { key, uid, .. } = object(&kind, raw);
                    Some(Watched::Deleted { key, uid })
                }
                Err(error) => {
                    tracing::warn!(%kind, namespace, %error, "the watch failed, and will resume");
                    // A CRD or a namespace that has been deleted must not keep all else from starting.
                    let is_gone = matches!(&error, watcher::Error::InitialListFailed(kube::Error::Api(status))
                        if status.code == 404 || (status.is_forbidden() && namespace.is_some()));
                    (is_gone && !std::mem::replace(&mut was_listed, true)).then(|| listed(BTreeSet::new()))
                }
            })
        })
    }
}
