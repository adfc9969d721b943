//! Zalando's `postgresql`, as in `generateSpiloJSONConfiguration` of its operator.

use failsim_core::Time;
use failsim_platform::{Error, Image, Resource, Spread};
use failsim_shell::Word;
use failsim_system::Note;

use super::fields;
use super::plan::Plan;
use crate::cluster::Platform;
use crate::containers::{lifecycle, spilo};
use crate::reader::quote;
use crate::yaml::{Data, Yaml};

const NUMBERS: [&str; 5] =
    ["ttl", "loop_wait", "retry_timeout", "maximum_lag_on_failover", "synchronous_node_count"];
const SWITCHES: [&str; 3] = ["synchronous_mode", "synchronous_mode_strict", "failsafe_mode"];
const OTHERS: [&str; 3] = ["initdb", "pg_hba", "slots"];
const GRACE_PERIOD: Time = Time::secs(300);

/// The operator's own settings, if they are among the resources.
struct Operator<'a>(Option<&'a Resource>);

impl<'a> Operator<'a> {
    fn find(all: &'a [Resource]) -> Self {
        Operator(all.iter().find(|it| {
            it.kind == "OperatorConfiguration" && it.api_version.starts_with("acid.zalan.do/")
                || it.kind == "ConfigMap" && it.name.ends_with("postgres-operator")
        }))
    }

    fn get(&self, key: &str) -> Option<Word> {
        let sections =
            ["data", "configuration", "configuration/kubernetes", "configuration/patroni"];
        let found = sections.iter().find_map(|section| self.0?.word(&format!("/{section}/{key}")));
        found.filter(|word| !word.text.is_empty())
    }

    fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|word| word.text == "true")
    }

    /// A negative limit is none.
    fn limit(&self, key: &str) -> Option<i64> {
        self.get(key)?.text.parse().ok().filter(|limit| *limit >= 0)
    }
}

pub(super) fn plan(resource: &Resource, all: &[Resource]) -> Result<Plan, Error> {
    let operator = Operator::find(all);
    let known = [&NUMBERS[..], &SWITCHES, &OTHERS].concat();
    let mut notes = fields::unknown(resource, &known, "Set it with `patronictl edit-config`");
    let settings = settings(resource, &operator, &mut notes)?;
    let mut config = Yaml::map(&resource.place);
    match operator.get("etcd_host") {
        Some(Word { text, place }) => config.set("etcd.host", Yaml::new(Data::Text(text), &place)),
        None => config.set("kubernetes", Yaml::map(&resource.place)),
    }
    let missing = || {
        Error::at(
            &resource.place,
            "the API server refuses this resource; add `spec.numberOfInstances`",
        )
    };
    let (_, asked) = fields::number(resource, "/spec/numberOfInstances")?.ok_or_else(missing)?;
    let count = asked
        .min(operator.limit("max_instances").unwrap_or(asked))
        .max(operator.limit("min_instances").unwrap_or(0));
    if count != asked {
        let message = format!("the operator's own limits make this {count}");
        notes.push(Note::warning(&fields::line(resource, "/spec/numberOfInstances"), message));
    }
    if fields::value(resource, "/spec/enableConnectionPooler").is_some_and(|it| it.data.is_truthy())
    {
        let message =
            "the pooler is not simulated. Clients are played as using the primary's Service";
        notes.push(Note::warning(&fields::line(resource, "/spec/enableConnectionPooler"), message));
    }
    let is_required = operator.is_on("enable_pod_antiaffinity")
        && !operator.is_on("pod_antiaffinity_preferred_during_scheduling");
    let image = resource.word("/spec/dockerImage").or_else(|| operator.get("docker_image"));
    let grace_period = operator
        .get("pod_terminate_grace_period")
        .and_then(|it| humantime::parse_duration(&it.text).ok());
    Ok(Plan {
        platform: Platform::Zalando,
        settings,
        config,
        count,
        over_hosts: if is_required {
            Spread::Required
        } else {
            Spread::of(&resource.value["spec"]).0
        },
        grace_period: grace_period.map_or(GRACE_PERIOD, lifecycle::time),
        version: image.and_then(|image| spilo::version(&Image::new(&image.text))),
        notes,
    })
}

fn settings(
    resource: &Resource,
    operator: &Operator,
    notes: &mut Vec<Note>,
) -> Result<Yaml, Error> {
    let mut settings = spilo::settings();
    for key in NUMBERS {
        match fields::number(resource, &format!("/spec/patroni/{key}"))? {
            Some((value, 0)) => {
                let used = settings.at(key).and_then(|it| it.data.text());
                let used = used.map_or("the default".into(), |it| format!("Spilo's {it}"));
                notes.push(Note::warning(
                    &quote(key, &value),
                    format!("0 means unset here, so {used} applies"),
                ));
            }
            Some((value, _)) => settings.set(key, value),
            None => {}
        }
    }
    if let Some(Word { text, place }) = operator.get("enable_patroni_failsafe_mode") {
        settings.set("failsafe_mode", Yaml::new(Data::of_plain(&text), &place));
    }
    for key in SWITCHES {
        if let Some(value) = fields::switch(resource, &format!("/spec/patroni/{key}"))? {
            settings.set(key, value);
        }
    }
    if operator.0.is_none() && settings.at("failsafe_mode").is_none() {
        let message = "failsafe_mode is off, unless the operator's own `enable_patroni_failsafe_mode` \
            turns it on. Give the operator's configuration too";
        notes.push(Note::warning(&fields::line(resource, "/spec/patroni"), message));
    }
    if let Some(parameters) = fields::value(resource, "/spec/postgresql/parameters") {
        settings.set("postgresql.parameters", parameters);
    }
    if let Some(source) = fields::value(resource, "/spec/standby") {
        settings.set("standby_cluster.host", source);
    }
    Ok(settings)
}
