//! What all the hosts that may run a role agree on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::values::Values;

/// The variables that one file gives at one level of precedence.
pub(super) type Layer<'a> = (&'a Path, &'a Values);

#[derive(Default)]
pub(crate) struct Agreement {
    /// One on which the hosts differ has no value.
    pub(crate) values: Values,
    /// Those that only some hosts have. No other host can write them, but it may test for them.
    pub(crate) partial: BTreeSet<String>,
    /// Whether a file that cannot be read applies to some host.
    pub(crate) has_unread: bool,
    /// Those that such a file would override, if it had them.
    pub(crate) exposed: BTreeSet<String>,
    /// The files that give each variable on which the hosts differ.
    pub(crate) disputes: BTreeMap<String, BTreeSet<PathBuf>>,
}

impl Agreement {
    /// Compares the layers of each host, of which a later one counts first.
    pub(super) fn of(hosts: &[Vec<Layer>], unread: &BTreeSet<PathBuf>) -> Self {
        let mut agreed = Self::default();
        let mut all: BTreeMap<&str, Vec<(&Path, &Option<Value>)>> = BTreeMap::new();
        for layers in hosts {
            let (mut seen, mut is_below_unread) = (BTreeSet::new(), false);
            for &(path, values) in layers.iter().rev() {
                is_below_unread |= unread.contains(path);
                agreed.has_unread |= is_below_unread;
                for (name, value) in values.0.iter().filter(|it| seen.insert(it.0)) {
                    all.entry(name).or_default().push((path, value));
                    agreed.exposed.extend(is_below_unread.then(|| name.clone()));
                }
            }
        }
        for (name, given) in all {
            let first = given[0].1;
            let is_same = given.iter().all(|it| std::ptr::eq(it.1, first) || it.1 == first);
            agreed.values.0.insert(name.into(), first.clone().filter(|_| is_same));
            if !is_same {
                agreed.disputes.insert(name.into(), given.iter().map(|it| it.0.into()).collect());
            } else if given.len() < hosts.len() {
                agreed.partial.insert(name.into());
            }
        }
        agreed
    }
}
