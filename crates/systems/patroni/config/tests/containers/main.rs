//! Compose files, manifests and operators' resources.

mod compose;
mod kubernetes;
mod operators;

use std::path::Path;

use failsim_patroni_config::{Cluster, Error, is_home_made, read};
use failsim_platform::{Reading, Variables, form_of};
use failsim_system::{Severity, Sources};

fn sources(text: &str) -> Sources {
    let path = Path::new("a.yml");
    let files = [(path, text, form_of(path, text).unwrap())];
    let Reading { workloads, chores, resources, remarks } =
        failsim_platform::read(&files, &Variables::new(), is_home_made).unwrap();
    Sources { workloads, chores, resources, remarks, ..Sources::default() }
}

fn all(text: &str) -> Result<Vec<Cluster>, Error> {
    read(&sources(text), None, None)
}

fn one(text: &str) -> Cluster {
    let mut all = all(text).unwrap();
    assert_eq!(all.len(), 1);
    assert!(!format!("{:?} {:?}", all[0], all[0].all_notes()).contains("hunter2"));
    all.remove(0)
}

/// How grave the note is that has these words.
fn note(cluster: &Cluster, words: &str) -> Option<Severity> {
    cluster.all_notes().iter().find(|note| note.to_string().contains(words)).map(|it| it.severity)
}

fn warns(cluster: &Cluster, all_words: &[&str]) {
    for words in all_words {
        assert_eq!(
            note(cluster, words),
            Some(Severity::Warning),
            "{words}: {:#?}",
            cluster.all_notes()
        );
    }
}

fn is_judged(cluster: &Cluster) -> bool {
    cluster.all_notes().iter().all(|note| note.severity != Severity::Unjudged)
}

/// `ttl`, `loop_wait` and `retry_timeout` as they are used.
fn timers(cluster: &Cluster) -> [f64; 3] {
    let used = cluster.timers();
    [used.ttl, used.loop_wait, used.retry_timeout]
        .map(|it| it.in_units_of(failsim_core::Time::secs(1)))
}
