//! The pods of one kind that a resource asks for.

use std::time::Duration;

use failsim_core::MAX_MEMBERS;
use failsim_platform::{
    Container, Image, Instance, Mount, Platform, Resource, Spread, Storage, Workload,
};
use failsim_shell::{Disk, Environment, Invocation, Line, Trace, Word};

use crate::containers::places::line_at;
use crate::containers::script::{Script, quoted, word};
use crate::error::{Error, FileError};

const CONFIG: &str = "/etc/server.conf";
const USUAL_GRACE_PERIOD: u64 = 30;

pub(super) struct Pods<'a> {
    pub(super) resource: &'a Resource,
    /// The JSON pointer of the part that describes them.
    pub(super) part: &'a str,
    /// What the operator calls them, before their numbers.
    pub(super) name: String,
    pub(super) is_sentinel: bool,
    pub(super) config: Script,
    pub(super) storage: Storage,
    /// The commands of the stop hook.
    pub(super) before_stop: &'a [&'a str],
    /// How long that hook sleeps.
    pub(super) seconds_slept: f64,
}

impl<'a> Pods<'a> {
    pub(super) fn new(
        resource: &'a Resource,
        part: &'a str,
        name: String,
        is_sentinel: bool,
    ) -> Self {
        Self {
            resource,
            part,
            name,
            is_sentinel,
            config: Script::default(),
            storage: Storage::Pod,
            before_stop: &[],
            seconds_slept: 0.0,
        }
    }

    /// A field of their part of the resource.
    pub(super) fn field(&self, path: &str) -> Option<Word> {
        self.resource.word(&format!("{}/{path}", self.part)).filter(|value| !value.text.is_empty())
    }

    pub(super) fn field_or(&self, path: &str, default: &str) -> Word {
        self.field(path).unwrap_or_else(|| word(default, self.resource.place_of(self.part)))
    }

    /// Adds a line that the operator always writes.
    pub(super) fn line(&mut self, text: impl Into<String>) {
        self.config.line(text.into(), self.resource.place_of(self.part));
    }

    /// Adds each entry of a list of `NAME VALUE`, which the operator hands to `CONFIG SET`.
    pub(super) fn config_set(&mut self, list: &str) {
        for Word { text, place } in self.resource.words(&format!("{}/{list}", self.part)) {
            if text.to_lowercase().starts_with("save ") {
                self.config.line("save \"\"".into(), &place);
            }
            self.config.line(text, &place);
        }
    }

    /// The number in a field. Zero stands for the default of three.
    pub(super) fn count(&self, field: &str) -> Result<usize, Error> {
        let count = self.field_or(field, "0");
        match count.text.parse() {
            Ok(0) => Ok(3),
            Ok(number @ 1..=MAX_MEMBERS) => Ok(number),
            _ => Err(FileError::Value(format!("a number up to {MAX_MEMBERS}"))
                .at(&line_at(&count.place, field))),
        }
    }

    /// The workload, given the names of the fields with its count, image and grace period.
    pub(super) fn workload(
        &self,
        count: &str,
        image: &Word,
        grace_period: &str,
    ) -> Result<Workload, Error> {
        let Pods { resource, part, name, .. } = self;
        let place = resource.place_of(part);
        let (over_hosts, over_zones) =
            resource.at(part).map_or((Spread::None, Spread::None), Spread::of);
        let grace_period = self.field(grace_period).and_then(|seconds| seconds.text.parse().ok());
        let instance = |number| Instance {
            name: format!("{name}-{number}"),
            addresses: Vec::new(),
            published_ports: Vec::new(),
            service_ports: Vec::new(),
            has_host_network: false,
            network_of: None,
            containers: vec![self.container(image)],
        };
        let mut instances: Vec<_> = (0..self.count(count)?).map(instance).collect();
        instances[0].addresses.push(self.name.to_lowercase());
        Ok(Workload {
            platform: Platform::Kubernetes,
            kind: resource.kind.clone(),
            name: resource.name.clone(),
            scope: resource.value["metadata"]["namespace"].as_str().map(str::to_owned),
            place: place.clone(),
            count_place: self.field(count).map(|count| count.place),
            count: instances.len(),
            instances,
            over_hosts,
            over_zones,
            host: None,
            zone: None,
            restarts: true,
            grace_period: Duration::from_secs(
                grace_period.filter(|&it| it > 0).unwrap_or(USUAL_GRACE_PERIOD),
            ),
        })
    }

    fn container(&self, image: &Word) -> Container {
        let place = self.resource.place_of(self.part);
        let mut disk = Disk::default();
        let mut config = self.config.0.clone();
        // The operator chooses the roles.
        let role = Line {
            text: "replicaof ${primary} 6379".into(),
            place: place.clone(),
            is_certain: false,
        };
        config.lines.extend((!self.is_sentinel).then_some(role));
        disk.write(CONFIG.into(), config);
        let trace = |commands: &[&str]| {
            let invocation = |command: &&str| Invocation {
                arguments: command.split(' ').map(|text| word(text, place)).collect(),
                environment: Environment::new(),
                disk: disk.clone(),
                directory: "/data".into(),
                is_certain: true,
                seconds_waited: 0.0,
            };
            Trace { invocations: commands.iter().map(invocation).collect(), ..Trace::default() }
        };
        let program = if self.is_sentinel { "redis-sentinel" } else { "redis-server" };
        let storage_place = self.resource.place_of(&format!("{}/storage", self.part)).clone();
        Container {
            name: self.name.clone(),
            place: place.clone(),
            image: Image::new(&image.text),
            has_own_entrypoint: true,
            start: trace(&[&format!("{program} {CONFIG}")]),
            before_stop: Trace { seconds_slept: self.seconds_slept, ..trace(self.before_stop) },
            mounts: vec![Mount {
                path: "/data".into(),
                storage: self.storage,
                is_missing: false,
                place: storage_place,
            }],
        }
    }
}

/// The start of a `monitor` line. The operator looks up the primary among the pods called `nodes`.
pub(super) fn monitor_line(master: &str, nodes: &str) -> String {
    format!("sentinel monitor {master} {} 6379", quoted(&format!("${{primary.{nodes}.1}}")))
}
