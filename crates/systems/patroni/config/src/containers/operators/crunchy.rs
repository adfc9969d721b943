//! Crunchy's `PostgresCluster` and Percona's `PerconaPGCluster`, as in `internal/patroni/config.go`
//! of their operators.

use failsim_core::Time;
use failsim_platform::{Error, Resource, Spread};
use failsim_shell::Place;
use failsim_system::Note;

use super::fields;
use super::plan::Plan;
use crate::cluster::Platform;
use crate::reader::{quote, source_line};
use crate::yaml::{Data, Yaml};

/// Each key that the operator always writes, the field that it takes, and that field's default.
const TIMERS: [(&str, &str, i64); 2] =
    [("ttl", "leaderLeaseDurationSeconds", 30), ("loop_wait", "syncPeriodSeconds", 10)];
const OTHERS: [&str; 4] = ["dynamicConfiguration", "logging", "port", "switchover"];
const REMOVES_DATA: &str = "removeDataDirectoryOnDivergedTimelines";
const PERCONAS: [&str; 2] = ["createReplicaMethods", REMOVES_DATA];
/// That of any pod.
const GRACE_PERIOD: Time = Time::secs(30);

/// The place of what the operator writes by itself.
fn by_operator(data: Data) -> Yaml {
    Yaml::new(data, &Place { file: "the operator".into(), line: 0 })
}

pub(super) fn plan(resource: &Resource) -> Result<Plan, Error> {
    let is_perconas = resource.kind == "PerconaPGCluster";
    let known = [
        &TIMERS.map(|(_, field, _)| field)[..],
        &OTHERS,
        if is_perconas { &PERCONAS } else { &[] },
    ]
    .concat();
    let mut notes =
        fields::unknown(resource, &known, "Patroni's own keys go under `dynamicConfiguration`");
    let settings = settings(resource, &mut notes)?;
    let mut config = Yaml::map(&resource.place);
    config.set("kubernetes", Yaml::map(&resource.place));
    config.set("watchdog.mode", by_operator(Data::Bool(false)));
    if let Some(value) =
        fields::switch(resource, &format!("/spec/patroni/{REMOVES_DATA}"))?.filter(|_| is_perconas)
    {
        config.set("postgresql.remove_data_directory_on_diverged_timelines", value);
    }
    let sets =
        resource.at("/spec/instances").and_then(|sets| sets.as_array()).map_or(&[][..], |it| it);
    let mut count = 0_i64;
    for index in 0..sets.len() {
        let replicas = fields::number(resource, &format!("/spec/instances/{index}/replicas"))?;
        count = count.saturating_add(replicas.map_or(1, |(_, number)| number));
    }
    note_unplayed(resource, &mut notes);
    Ok(Plan {
        platform: Platform::Crunchy,
        settings,
        config,
        count,
        over_hosts: sets.iter().map(|set| Spread::of(set).0).min().unwrap_or(Spread::None),
        grace_period: GRACE_PERIOD,
        version: None,
        notes,
    })
}

fn settings(resource: &Resource, notes: &mut Vec<Note>) -> Result<Yaml, Error> {
    let written = fields::value(resource, "/spec/patroni/dynamicConfiguration");
    let mut settings = written.unwrap_or(Yaml::map(&resource.place));
    if !settings.is_map() {
        return Err(Error::at(
            &settings.place,
            "the API server refuses this resource; make `dynamicConfiguration` a mapping",
        ));
    }
    for (key, field, default) in TIMERS {
        let given = fields::number(resource, &format!("/spec/patroni/{field}"))?;
        let which = if given.is_some() { "which is" } else { "whose default is" };
        let (value, number) = given.unwrap_or((by_operator(Data::Int(default)), default));
        if let Some(lost) = settings.at(key).filter(|it| it.data.parse_int() != Some(number)) {
            let message =
                format!("the operator overwrites this with spec.patroni.{field}, {which} {number}");
            notes.push(Note::warning(&quote(key, lost), message));
        }
        settings.set(key, value);
    }
    let rewinds = fields::number(resource, "/spec/postgresVersion")?.is_none_or(|(_, it)| it > 10);
    if let Some(lost) =
        settings.at("postgresql.use_pg_rewind").filter(|it| it.data.is_truthy() != rewinds)
    {
        let message = "the operator overwrites this: it rewinds from PostgreSQL 11 on";
        notes.push(Note::warning(&quote("use_pg_rewind", lost), message));
    }
    settings.set("postgresql.use_pg_rewind", by_operator(Data::Bool(rewinds)));
    if let Some(parameters) = fields::value(resource, "/spec/config/parameters") {
        let mut later = Yaml::map(&parameters.place);
        later.set("postgresql.parameters", parameters);
        settings.patch(&later);
    }
    if let Some(switch) = fields::switch(resource, "/spec/standby/enabled")? {
        settings.set("standby_cluster.host", switch);
    }
    if settings.at("postgresql.use_slots").is_none()
        && resource.at("/spec/backups/pgbackrest").is_none()
    {
        let message = "the operator turns slots off, and there is no archive, so a standby that was away \
            may lack WAL. Simulated standbys always catch up";
        notes.push(Note::warning(&source_line(&resource.place, &resource.kind), message));
    }
    Ok(settings)
}

fn note_unplayed(resource: &Resource, notes: &mut Vec<Note>) {
    if resource.at("/spec/proxy/pgBouncer").is_some() {
        let message =
            "the pooler is not simulated. Clients are played as using the primary's Service";
        notes.push(Note::warning(&fields::line(resource, "/spec/proxy/pgBouncer"), message));
    }
    for pointer in ["/spec/shutdown", "/spec/pause"]
        .into_iter()
        .filter(|it| resource.at(it).is_some_and(|it| *it == true))
    {
        notes.push(Note::warning(
            &fields::line(resource, pointer),
            "the cluster is shut down, and is played as running",
        ));
    }
    notes.push(Note::general(
        "the liveness probe that stops a hung Patroni after about `ttl` is not simulated",
    ));
}
