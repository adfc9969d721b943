//! A deployment with something wrong, and the advice that it is there to draw.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::compose;
use super::edit::Edit;

pub(super) const MASTER_NAME: &str = "shop";

const NODE: &str = "port 6379\nprotected-mode no\nappendonly yes\n";
/// The shortest timers that draw no advice.
const SENTINEL: &str = "\
sentinel monitor shop 192.0.2.1 6379 2
sentinel down-after-milliseconds shop 3000
sentinel failover-timeout shop 10000
";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Node,
    Sentinel,
}

/// Where a process runs, and from which file.
#[derive(Clone)]
pub(super) struct Placement {
    pub(super) kind: Kind,
    pub(super) host: u8,
    pub(super) file: String,
}

pub(super) struct Case {
    pub(super) name: &'static str,
    /// The primary comes first, and the Sentinels in the order of their hosts.
    pub(super) placements: Vec<Placement>,
    /// The text of each file, by its name.
    pub(super) files: BTreeMap<String, String>,
    /// The subcommand, with the flags that describe the cluster before the plan.
    pub(super) command: &'static str,
    /// The flags that hold after the plan too.
    pub(super) assumed: &'static str,
    /// What the JSON of the plan's steps must contain.
    pub(super) expected: &'static [&'static str],
}

impl Case {
    /// Three hosts, each with a node and a Sentinel.
    pub(super) fn new(name: &'static str) -> Case {
        Case::on_hosts(name, &[1, 2, 3], &[1, 2, 3])
    }

    /// The files are `node-1.conf`, `sentinel-1.conf` and so on.
    pub(super) fn on_hosts(name: &'static str, nodes: &[u8], sentinels: &[u8]) -> Case {
        let mut case = Case::empty(name);
        for (number, &host) in (1..).zip(nodes) {
            let role = if number == 1 { "" } else { "replicaof 192.0.2.1 6379\n" };
            case.place(Kind::Node, host, &format!("node-{number}.conf"), &format!("{NODE}{role}"));
        }
        for (number, &host) in (1..).zip(sentinels) {
            case.place(Kind::Sentinel, host, &format!("sentinel-{number}.conf"), SENTINEL);
        }
        case
    }

    /// Three hosts that all have the same two files.
    pub(super) fn sharing(name: &'static str, sentinel: &str) -> Case {
        let mut case = Case::empty(name);
        (1..=3).for_each(|host| case.place(Kind::Node, host, "redis.conf", NODE));
        (1..=3).for_each(|host| case.place(Kind::Sentinel, host, "sentinel.conf", sentinel));
        case
    }

    /// The same under Compose, where each node has the lines of its file as flags, and no file.
    pub(super) fn in_compose(mut self) -> Case {
        for node in self.placements.iter_mut().filter(|one| one.kind == Kind::Node) {
            let text = self.files.remove(&node.file).unwrap();
            node.file = node.file.replace(".conf", ".flags");
            self.files.insert(node.file.clone(), text);
        }
        self.assuming("--node-hosts 1,2,3 --sentinel-hosts 1,2,3")
    }

    pub(super) fn is_in_compose(&self) -> bool {
        self.placements[0].file.ends_with(".flags")
    }

    /// The files that failsim is given.
    pub(super) fn inputs(&self) -> Vec<String> {
        match self.is_in_compose() {
            true => vec![compose::FILE.into()],
            false => self.files.keys().filter(|name| name.ends_with(".conf")).cloned().collect(),
        }
    }

    fn empty(name: &'static str) -> Case {
        let (placements, files) = (Vec::new(), BTreeMap::new());
        Case { name, placements, files, command: "audit", assumed: "", expected: &[] }
    }

    fn place(&mut self, kind: Kind, host: u8, file: &str, text: &str) {
        self.placements.push(Placement { kind, host, file: file.into() });
        self.files.insert(file.into(), text.into());
    }

    /// Sets these lines in each file whose name begins with `prefix`.
    pub(super) fn with(mut self, prefix: &str, lines: &[&str]) -> Case {
        assert!(self.files.keys().any(|name| name.starts_with(prefix)), "no file is {prefix}");
        for (_, text) in self.files.iter_mut().filter(|(name, _)| name.starts_with(prefix)) {
            for &line in lines {
                *text = Edit::Set { set: line.into() }.applied_to(text);
            }
        }
        self
    }

    /// Gives the nodes a further file, which `directive` names.
    pub(super) fn with_file(mut self, directive: &str, name: &str, lines: &[&str]) -> Case {
        self.files.insert(name.into(), lines.join("\n") + "\n");
        self.with("node", &[&format!("{directive} {name}")])
    }

    /// Gives the Sentinels' files what they would have learnt of both replicas, and of a Sentinel on
    /// each host up to `last_host`, whether or not one still runs there.
    pub(super) fn with_sentinels_known(mut self, last_host: u8) -> Case {
        let id = |host: u8| host.to_string().repeat(40);
        for own in self.placements.iter().filter(|one| one.kind == Kind::Sentinel) {
            let text = self.files.get_mut(&own.file).unwrap();
            *text += &format!("sentinel myid {}\n", id(own.host));
            for host in [2, 3] {
                *text += &format!("sentinel known-replica shop 192.0.2.{host} 6379\n");
            }
            for host in (1..=last_host).filter(|&host| host != own.host) {
                *text +=
                    &format!("sentinel known-sentinel shop 192.0.2.{host} 26379 {}\n", id(host));
            }
        }
        self
    }

    pub(super) fn asking(self, command: &'static str) -> Case {
        Case { command, ..self }
    }

    pub(super) fn assuming(self, assumed: &'static str) -> Case {
        Case { assumed, ..self }
    }

    pub(super) fn expecting(self, expected: &'static [&'static str]) -> Case {
        Case { expected, ..self }
    }

    pub(super) fn has_replicas(&self) -> bool {
        self.placements[1].kind == Kind::Node
    }

    pub(super) fn write_files(&self, folder: &Path) {
        self.files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
        if self.is_in_compose() {
            compose::declare(folder, self.placements.iter());
        }
    }
}
