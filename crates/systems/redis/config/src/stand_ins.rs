//! Says what is assumed in place of the files and lines that were not given.

use crate::deployment::RedisDeployment;
use crate::member::Member;
use crate::node::NodeConfig;
use crate::roster;
use crate::version::Version;

impl RedisDeployment {
    /// What stands in for the files that were not given.
    pub fn stand_ins(&self) -> Vec<String> {
        let describe = |member, kind: &str, model: Option<&String>, otherwise: &str| {
            let all = self.all_like(member);
            let missing = all.clone().filter(|&one| self.file(one).is_none()).count();
            match model {
                // Replies have stand-ins of their own.
                Some(_) if self.security(member).seen.is_some() => None,
                None => Some(otherwise.to_owned()),
                Some(_) if missing == 0 => None,
                Some(file) => Some(format!(
                    "{missing} of {} {kind} have no file here, and are assumed to be set like \
                     {file}",
                    all.count()
                )),
            }
        };
        let sentinel = self.sentinels.iter().filter_map(|sentinel| sentinel.file.as_ref()).min();
        let node = roster::model_file(&self.nodes).and_then(|node| node.file.as_ref());
        let stock = "no Sentinel file was given, so stock Sentinel settings are assumed, with \
                     any login that the nodes need";
        let server = self.version.unwrap_or(Version::STOCK);
        let given =
            if self.observed.is_some() { "reply or file was read" } else { "file was given" };
        let defaults = &format!("no data node's {given}, so {server} defaults are assumed");
        let is_open = |node: &NodeConfig| {
            let mode = &node.security.listener.protected_mode;
            node.file.is_some()
                && node.security.seen.is_none()
                && mode.line.is_none()
                && !mode.value
                && node.security.users.default_user().is_open
        };
        let uses_tls = |member| self.security(member).listener.calls_with_tls.value;
        let all = [
            describe(Member::Sentinel(0), "Sentinels", sentinel, stock),
            describe(Member::PRIMARY, "data nodes", node, defaults),
            self.nodes
                .iter()
                .any(is_open)
                .then(|| "protected mode is off where no line sets it".into()),
            self.members().any(uses_tls).then(|| "the TLS certificates are valid".into()),
        ];
        let of_replies = self.observed.iter().flat_map(|observed| observed.stand_ins.clone());
        all.into_iter().flatten().chain(of_replies).collect()
    }
}
