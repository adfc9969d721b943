//! Gives each data node the settings and users that the replies show, or those of another.

use failsim_system::{Note, Severity};

use super::census::listing;
use super::matching::Candidates;
use super::record::Kind;
use super::transcript::Transcript;
use super::view::View;
use super::{logins, node_settings, traffic};
use crate::command::Command;
use crate::deployment::RedisDeployment;
use crate::distinct::distinct;
use crate::error::Error;
use crate::member::Member;
use crate::node::NodeConfig;
use crate::secret::Secret;
use crate::sourced::Sourced;
use crate::version::Version;

impl RedisDeployment {
    /// Gives each node its settings. Returns the transcript of each that has one.
    pub(super) fn observe_nodes<'a>(
        &mut self,
        views: &[View],
        candidates: &Candidates<'a>,
    ) -> Result<Vec<Option<&'a Transcript>>, Error> {
        let replicas = candidates.all().iter().filter(|it| it.is_replica() == Some(true)).count();
        if self.unknown.replicas && replicas >= self.nodes.len() {
            self.resize_replicas(replicas);
        }
        let (places, left) = candidates.assign(self);
        for Transcript { name, .. } in left {
            let message =
                format!("{name} fits no node of {} that runs, and is skipped", self.master);
            self.notes.push(Note::new(Severity::Warning, message));
        }
        if places.iter().any(Option::is_some) {
            self.read_nodes(&places, views.is_empty())?;
        }
        // Sentinel goes by the priority that it has last seen, and cannot have the nodes mixed up.
        for (node, own) in self.nodes.iter_mut().zip(&places) {
            let is_sure = own.is_some_and(|own| own.is_fetched) && node.priority.line.is_some();
            let listed = node.address.as_ref().and_then(|address| listing(views, address));
            let Some(record) = listed.filter(|it| !is_sure && it.text("runid").is_some()) else {
                continue;
            };
            let key = ["slave-priority", node_settings::PRIORITY]
                .into_iter()
                .find(|key| record.text(key).is_some());
            if let Some((key, value)) = key.and_then(|key| Some((key, record.text(key)?))) {
                let directive = record.directive(key, node_settings::PRIORITY, &[value])?;
                node.priority = Sourced::at(directive.integer(0)?, &directive.line);
            }
        }
        let unknown = self.nodes.iter().filter(|node| node.priority.line.is_none()).count();
        if unknown > 0 && self.nodes[0].security.seen.is_some() {
            let all = self.nodes.len();
            self.assume([format!("no reply shows replica-priority for {unknown} of {all} nodes, so the default is assumed")]);
        }
        Ok(places)
    }

    fn read_nodes(
        &mut self,
        places: &[Option<&Transcript>],
        has_no_views: bool,
    ) -> Result<(), Error> {
        // A node without replies is more like a replica than like the primary.
        let asked: Vec<_> = places[1..].iter().chain(&places[..1]).flatten().copied().collect();
        let model = asked.iter().copied().find(|it| it.has(Kind::Config)).unwrap_or(asked[0]);
        let users = asked.iter().find_map(|node| logins::listed_users(node));
        let (mut lacking, mut stand_ins) = (Vec::new(), Vec::new());
        for (index, &own) in places.iter().enumerate() {
            let like = own.unwrap_or(model);
            let (mut node, lacks) =
                node_settings::read(own, Some(model), like.version().or(self.version))?;
            let listed = own.and_then(logins::listed_users).or(users.clone());
            node.security.users =
                listed.or_else(|| logins::default_user(like)).unwrap_or_else(logins::unread_users);
            // A Sentinel's file shows the names that the nodes must have.
            if has_no_views {
                node.security.renames = self.sentinels[0].renames.clone();
            }
            for command in like.unknown_commands.iter().filter_map(|name| Command::named(name)) {
                let line = like.line(&format!("{command} is renamed or disabled"));
                node.security.renames.set(command, Secret::unseen(), line);
            }
            let NodeConfig { address, is_listed, .. } = self.nodes[index].clone();
            self.nodes[index] = NodeConfig { address: address.or(node.address), is_listed, ..node };
            lacking.extend(lacks);
        }
        self.unknown.credentials = false;

        for (kind, reply, shown) in
            [(Kind::Config, "CONFIG GET", "settings"), (Kind::User, "ACL LIST", "users")]
        {
            let without = places.iter().filter(|own| own.is_none_or(|own| !own.has(kind))).count();
            if let Some(Transcript { name, .. }) =
                asked.iter().find(|it| it.has(kind) && without > 0)
            {
                let all = places.len();
                stand_ins.push(format!("{without} of {all} data nodes gave no {reply}, and are assumed to have the {shown} of {name}"));
            }
        }
        if users.is_none() {
            stand_ins.push("no ACL LIST was read, so Sentinels and replicas are assumed to have the rights that they need".into());
        }
        if !lacking.is_empty() {
            let (all, server) =
                (distinct(lacking).join(", "), self.version.unwrap_or(Version::STOCK));
            let mut message =
                format!("no reply shows these, so the defaults of {server} are assumed: {all}");
            if all.contains("min-replicas-to-write")
                && self.nodes.iter().any(|it| it.min_replicas.value > 0)
            {
                message += "; but the write guard is on, and is taken to need 1 replica";
            }
            self.notes.push(Note::new(Severity::Warning, message + "; CONFIG GET * has them"));
        }
        let source = places[Member::PRIMARY.index()].filter(|own| own.has(Kind::Info));
        let source = source.or(asked.iter().copied().find(|node| node.has(Kind::Info)));
        if let Some((measurements, remark)) = source.map(traffic::measure) {
            self.observed.get_or_insert_default().measurements = measurements;
            self.notes.extend(remark.map(Note::general));
        }
        self.assume(stand_ins);
        Ok(())
    }

    pub(super) fn assume(&mut self, stand_ins: impl IntoIterator<Item = String>) {
        self.observed.get_or_insert_default().stand_ins.extend(stand_ins);
    }
}
