//! The file that Spilo writes for Patroni, as in its `configure_spilo.py`.

use failsim_platform::{Error, Image, Platform};
use failsim_shell::{Place, Text};
use failsim_system::Note;

use super::process::Process;
use crate::reader::source_line;
use crate::version::Version;
use crate::yaml::{Data, Yaml};

/// Spilo's limit on a candidate's lag.
const LAG_LIMIT: i64 = 32 << 20;
/// In the order in which their variables are looked for.
const STORES: [&str; 5] = ["zookeeper", "exhibitor", "consul", "etcd3", "etcd"];

/// What its template sets otherwise than Patroni does, of all that bears on a failover.
pub(super) fn settings() -> Yaml {
    let place = Place { file: "Spilo's template".into(), line: 0 };
    let mut settings = Yaml::map(&place);
    settings.set("maximum_lag_on_failover", Yaml::new(Data::Int(LAG_LIMIT), &place));
    settings.set("postgresql.use_pg_rewind", Yaml::new(Data::Bool(true), &place));
    settings
}

/// A tag such as `3.0-p1` begins with Patroni's release.
pub(super) fn version(image: &Image) -> Option<Version> {
    let (release, _) = image.tag.as_ref()?.split_once("-p")?;
    release.parse().ok().filter(|_| image.name().starts_with("spilo") && release.contains('.'))
}

/// The user's configuration over the template.
pub(super) fn config(process: &Process, notes: &mut Vec<Note>) -> Result<Yaml, Error> {
    let place = &process.container.place;
    let text = |name, default: &str| match process.variable(name) {
        Some(word) => Yaml::new(Data::Text(word.text.clone()), &word.place),
        None => Yaml::new(Data::Text(default.into()), place),
    };
    let mut config = Yaml::map(place);
    config.set("bootstrap.dcs", settings());
    config.set("scope", text("SCOPE", "dummy"));
    let root = text("PGROOT", "/home/postgres/pgdata/pgroot").data.text().unwrap_or_default();
    config.set("postgresql.data_dir", text("PGDATA", &format!("{root}/data")));
    if let Some(source) = process.variable("STANDBY_HOST").or(process.variable("STANDBY_METHOD")) {
        config
            .set("bootstrap.dcs.standby_cluster.host", Yaml::new(Data::Bool(true), &source.place));
    }
    set_store(process, &mut config);
    let environment = &process.invocation.environment;
    let own = environment.get("SPILO_CONFIGURATION").or(environment.get("PATRONI_CONFIGURATION"));
    if let Some(own) =
        own.map(|it| Yaml::parse(&Text::new(&it.text, &it.place))).transpose()?.flatten()
    {
        if !own.is_map() {
            let message = "Spilo's configuration must be a mapping; if this is a variable, give it with --var";
            return Err(Error::at(&own.place, message));
        }
        config.patch(&without_nulls(own));
    }
    if STORES.iter().chain(&["kubernetes"]).all(|store| config.at(store).is_none()) {
        let message = "no store is named, so on a plain machine each Spilo starts an etcd of its own \
            and leads alone. Set ETCD3_HOSTS, or DCS_ENABLE_KUBERNETES_API";
        notes.push(Note::unjudged(&process.line(), message));
    }
    let is_unread = |name: &str| name.starts_with("PATRONI_") && name != "PATRONI_CONFIGURATION";
    if let Some((_, value)) = environment.iter().find(|(name, _)| is_unread(name)) {
        let message = "Spilo unsets these variables before it starts Patroni. Put their values in SPILO_CONFIGURATION";
        notes.push(Note::warning(&source_line(&value.place, "PATRONI_..."), message));
    }
    Ok(config)
}

/// In `deep_update`, a null leaves the template's value.
fn without_nulls(mut value: Yaml) -> Yaml {
    if let Data::Map(map) = &mut value.data {
        let kept = std::mem::take(map).into_iter().filter(|(_, it)| !matches!(it.data, Data::Null));
        *map = kept.map(|(key, inner)| (key, without_nulls(inner))).collect();
    }
    value
}

/// `get_dcs_config`: a variable such as `ETCD3_HOSTS` is a key of its store's section.
fn set_store(process: &Process, config: &mut Yaml) {
    let switch = process.variable("DCS_ENABLE_KUBERNETES_API");
    if let Some(switch) = switch.filter(|_| process.workload.platform == Platform::Kubernetes) {
        return config.set("kubernetes", Yaml::map(&switch.place));
    }
    for store in STORES {
        for (name, value) in &process.invocation.environment {
            if let Some(key) = name.to_lowercase().strip_prefix(&format!("{store}_")) {
                config.set(
                    &format!("{store}.{key}"),
                    Yaml::new(Data::Text(value.text.clone()), &value.place),
                );
            }
        }
        if config.at(store).is_some() {
            return;
        }
    }
}
