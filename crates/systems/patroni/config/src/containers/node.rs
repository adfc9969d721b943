//! What the Patroni in one container is started with.

use failsim_platform::{Error, Platform};
use failsim_shell::{Place, Text};
use failsim_system::{Note, Severity};

use super::launch::{Launch, Way};
use super::process::ENDINGS;
use super::spilo;
use crate::documents::NodeDocuments;
use crate::reader::source_line;
use crate::yaml::Yaml;

pub(super) struct Node<'a> {
    pub(super) launch: Launch<'a>,
    pub(super) documents: NodeDocuments,
    pub(super) notes: Vec<Note>,
}

impl<'a> Node<'a> {
    /// `spares` are the files that were named beside the containers.
    pub(super) fn read(launch: Launch<'a>, spares: &[NodeDocuments]) -> Result<Self, Error> {
        let process = launch.process;
        let documents =
            NodeDocuments { name: Some(process.instance.name.clone()), ..NodeDocuments::default() };
        let mut node = Node { launch, documents, notes: Vec::new() };
        for gap in &process.container.start.gaps {
            node.doubt(&gap.place, gap.reason);
        }
        if launch.way == Way::Spilo {
            node.documents.config = Some(spilo::config(&process, &mut node.notes)?);
            return Ok(node);
        }
        node.documents.environment = process.invocation.environment.clone();
        node.read_files(spares)?;
        if launch.way == Way::Hidden {
            let message = "the files do not show how this image starts Patroni, and it may bring \
                settings of its own. Give its Dockerfile in `build`, or audit the running cluster";
            node.notes.push(Note::unjudged(&process.line(), message));
        }
        Ok(node)
    }

    fn read_files(&mut self, spares: &[NodeDocuments]) -> Result<(), Error> {
        let Launch { process, way, path } = self.launch;
        let texts = match (path, way) {
            (Some(path), _) => process.files(&path.text, &ENDINGS),
            (None, Way::Hidden) => Vec::from_iter(process.likely_file()),
            (None, _) => return Ok(()),
        };
        for text in texts {
            for place in &text.gaps {
                self.doubt(place, "what this does to Patroni's file is not known");
            }
            match (&mut self.documents.config, Yaml::parse(text)?) {
                (Some(earlier), Some(later)) => earlier.patch(&later),
                (None, first) => self.documents.config = first,
                (_, None) => {}
            }
        }
        let is_whole = way == Way::Hidden && process.variable("PATRONI_CONFIGURATION").is_some();
        if self.documents.config.is_some() || is_whole {
            return Ok(());
        }
        let line = path.map_or(process.line(), |it| source_line(&it.place, "Patroni's file"));
        if let Some(spare) = self.choose(spares) {
            let message = format!(
                "nothing here mounts or writes its settings, so {} is taken for them",
                spare.place.file.escape_debug()
            );
            self.notes.push(Note::warning(&line, message));
            self.documents.config = Some(spare.clone());
        } else if path.is_some() {
            let message = "nothing here mounts or writes it, so its settings were not read. Name a copy of it too";
            self.notes.push(Note::unjudged(&line, message));
        }
        Ok(())
    }

    /// The spare file with its file's name or with its own, or else the first.
    fn choose<'b>(&self, spares: &'b [NodeDocuments]) -> Option<&'b Yaml> {
        let wanted = self.launch.path.map(super::process::base_name);
        let name = self.value("name").or(self.documents.name.clone());
        let fit = |config: &&Yaml| {
            let own = config.at("name").and_then(|it| it.data.text());
            (own == name, config.place.file.rsplit('/').next() == wanted)
        };
        spares.iter().filter_map(|spare| spare.config.as_ref()).rev().max_by_key(fit)
    }

    fn doubt(&mut self, place: &Place, reason: &str) {
        let message = format!("{reason}, so the settings may differ from what was read");
        self.notes.push(Note::at(Some(place), Severity::Unjudged, &message));
    }

    /// The value of a key that a variable can also give.
    pub(super) fn value(&self, path: &str) -> Option<String> {
        let NodeDocuments { config, environment, .. } = &self.documents;
        let of = |config: &Yaml| config.at(path)?.data.text();
        if let Some(whole) = environment.get("PATRONI_CONFIGURATION").filter(|_| config.is_none()) {
            return of(&Yaml::parse(&Text::new(&whole.text, &whole.place)).ok()??);
        }
        let variable =
            environment.get(&format!("PATRONI_{}", path.replace('.', "_").to_uppercase()));
        variable
            .map(|it| it.text.clone())
            .filter(|it| !it.is_empty())
            .or_else(|| of(config.as_ref()?))
    }

    /// What the nodes of one cluster have alike.
    pub(super) fn cluster_key(&self) -> [Option<String>; 3] {
        let workload = self.launch.process.workload;
        // A cluster may have a Compose project on each machine.
        let namespace =
            workload.scope.clone().filter(|_| workload.platform == Platform::Kubernetes);
        let [scope, group] = ["scope", "citus.group"].map(|path| self.value(path));
        [scope, group, namespace]
    }
}
