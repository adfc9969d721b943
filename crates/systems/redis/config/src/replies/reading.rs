//! Puts the replies of one deployment together.

use failsim_system::{InputFile, Note, Severity, Sources};

use super::census::Dead;
use super::matching::Candidates;
use super::transcript::Transcript;
use super::view::{self, View};
use super::{grouping, logins, pasted, remarks};
use crate::config::Config;
use crate::deployment::RedisDeployment;
use crate::error::Error;
use crate::hosting::Platform;
use crate::limits::MAX_FILES;
use crate::member::Route;
use crate::observed::Observed;
use crate::printable::printable_path;
use crate::security::seen::Seen;
use crate::version::Version;
use crate::{files, masters, sentinel_file};

impl RedisDeployment {
    /// As [`Self::read`], for servers whose replies were `fetched` or are among the files. Config
    /// files may describe the Sentinels or the data nodes, if no reply does.
    pub fn of_replies(
        fetched: Vec<Transcript>,
        sources: &Sources,
        master: Option<&str>,
        version: Option<Version>,
    ) -> Result<Vec<Self>, Error> {
        let mut notes = sources.notes.clone();
        let (replies, others): (Vec<_>, Vec<_>) =
            sources.files.iter().partition(|file| pasted::is_reply(&file.text()));
        let all = if fetched.is_empty() { read_pasted(replies, &mut notes)? } else { fetched };
        let of_kind = |is_sentinel| {
            let is_meant = |one: &&Transcript| one.is_sentinel().unwrap_or(false) == is_sentinel;
            Vec::from_iter(all.iter().filter(is_meant).filter(|one| !one.records.is_empty()))
        };
        let (sentinels, nodes) = (of_kind(true), of_kind(false));

        let mut configs = files::load(others, sources, &mut notes)?;
        let version =
            version.or_else(|| nodes.iter().chain(&sentinels).find_map(|it| it.version()));
        configs.iter_mut().for_each(|config| config.version = version);
        refuse_mixtures(sources, &configs, &sentinels, &nodes)?;
        let finish = |mut deployment: Self, views: &[View], dead: &Dead| {
            deployment.observe(views, &nodes, &all, dead).map(|()| deployment)
        };
        if sentinels.is_empty() {
            notes.extend(configs.is_empty().then(|| remarks::on_missing_sentinels(&nodes)));
            let deployments = Self::assemble(configs, master, version, notes)?.into_iter();
            return deployments.map(|one| finish(one, &[], &Dead::of(&[], &all))).collect();
        }

        let names = view::or_stock(view::master_names(&sentinels), master);
        let has_others = |one: &&Transcript| one.info("sentinel_masters").is_some_and(|n| n != "1");
        let has_other_masters = names.len() > 1 || sentinels.iter().any(has_others);
        let read = |name: String| {
            let views = sentinels.iter().filter_map(|one| View::of(one, &name, names.len() == 1));
            let views: Vec<_> = views.collect();
            if views.is_empty() {
                return Err(Error::NoMasterInReplies);
            }
            let dead = Dead::of(&views, &all);
            let own = views.iter().map(|view| view.config(&name, &views, &dead.nodes));
            let own = own.chain(configs.iter().cloned().map(Ok)).collect::<Result<_, _>>()?;
            let deployment = Self::assemble(own, None, version, notes.clone())?.remove(0);
            finish(Self { has_other_masters, ..deployment }, &views, &dead)
        };
        masters::choose(&names, master)?.into_iter().map(read).collect()
    }

    /// Adds to a deployment what `views` and the replies of `nodes` show beyond directives.
    fn observe(
        &mut self,
        views: &[View],
        nodes: &[&Transcript],
        all: &[Transcript],
        dead: &Dead,
    ) -> Result<(), Error> {
        self.observed = Some(Observed::default());
        self.hosting.platform = Platform::Unknown;
        if !views.is_empty() {
            self.observe_sentinels(views, dead)?;
        }
        let candidates = Candidates::of(self, views, nodes);
        let address = self.nodes[0].address.take().filter(|own| own.port != 0);
        self.nodes[0].address = address.or_else(|| candidates.primary_address());
        let primary = candidates.primary(self.nodes[0].address.as_ref());
        let missing = self.count_replicas(views, primary)?;
        if missing > 0 {
            let message = format!(
                "Sentinel counts {missing} more replicas than are connected to the primary; they are \
                 taken to be down, and are left out of the simulation"
            );
            self.notes.push(Note::new(Severity::Warning, message));
        }
        let places = self.observe_nodes(views, &candidates)?;
        self.place_as_seen(views, dead);
        self.assume_reachable();

        let sentinels = Vec::from_iter(views.iter().map(|view| view.sentinel));
        if !views.is_empty() {
            self.find_sentinel_users(Route::Monitoring, candidates.all());
            self.find_sentinel_users(Route::Peering, &sentinels);
            self.assume_names_known();
            self.assume(remarks::for_sentinels(self, views));
        }
        self.find_replica_users(candidates.all());
        self.add_links(views, &places, dead);

        let is_member = |one: &&Transcript| {
            let running = self.members().take(self.members().count() - self.dead_sentinels);
            let mut addresses = running.filter_map(|member| self.address(member));
            let is_there =
                addresses.any(|own| one.address.as_ref() == Some(own) && !dead.nodes.contains(own));
            is_there || sentinels.iter().chain(candidates.all()).any(|own| own.name == one.name)
        };
        let servers = Vec::from_iter(all.iter().filter(is_member));
        self.notes.extend(remarks::on_health(self, views, &places, dead));
        self.notes
            .extend(remarks::on_gaps(&servers).into_iter().chain(remarks::on_versions(&servers)));
        self.notes.sort_by_key(|note| note.severity);
        Ok(())
    }

    fn observe_sentinels(&mut self, views: &[View], dead: &Dead) -> Result<(), Error> {
        // What would be said of a monitor line in a file does not hold for a Sentinel that runs.
        let is_on_monitor = |note: &Note| {
            note.line.as_ref().is_some_and(|it| it.text.starts_with("sentinel monitor"))
        };
        self.notes.retain(|note| note.severity == Severity::Unjudged || !is_on_monitor(note));
        self.primary.take_if(|primary| primary.value.port == 0);
        self.count_sentinels(views, dead)?;
        self.notes.extend(remarks::on_lacking_options(self, views));
        let has_quorum = !view::lacking(views).contains(&"quorum");
        for sentinel in &mut self.sentinels {
            let own = views.iter().find(|view| view.is_of(sentinel));
            let users = own.and_then(|view| logins::listed_users(view.sentinel));
            sentinel.security.users = users.unwrap_or_else(logins::unread_users);
            sentinel.security.seen = Some(Seen::default());
            sentinel.quorum.line.take_if(|_| !has_quorum);
        }
        Ok(())
    }
}

/// The files are read in the order of their names, so that the order of the arguments does not matter.
fn read_pasted(
    mut files: Vec<&InputFile>,
    notes: &mut Vec<Note>,
) -> Result<Vec<Transcript>, Error> {
    if files.len() > MAX_FILES {
        return Err(Error::TooManyFiles);
    }
    files.sort_by_key(|file| &file.path);
    files.dedup_by_key(|file| &file.path);
    let read = |file: &&InputFile| {
        pasted::read(&printable_path(file.name().as_ref()), &file.text(), notes)
    };
    grouping::group(files.iter().map(read).collect::<Result<_, _>>()?)
}

/// A file and a reply may differ, and nothing would show which process each belongs to.
fn refuse_mixtures(
    sources: &Sources,
    configs: &[Config],
    sentinels: &[&Transcript],
    nodes: &[&Transcript],
) -> Result<(), Error> {
    if !sources.workloads.is_empty() || !sources.resources.is_empty() {
        return Err(Error::Mixed(
            "replies, and a Compose file or a manifest, describe the cluster".into(),
        ));
    }
    for config in configs {
        let (replies, kind) = match sentinel_file::is_sentinel(config) {
            true => (sentinels, "Sentinels"),
            false => (nodes, "data nodes"),
        };
        if let Some(Transcript { name, .. }) = replies.first() {
            let file = &config.file;
            return Err(Error::Mixed(format!(
                "{file} and the replies of {name} both describe {kind}"
            )));
        }
    }
    Ok(())
}
