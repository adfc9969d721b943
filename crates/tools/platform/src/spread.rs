//! The rules that keep pods apart.

use std::collections::BTreeMap;

use serde_json::Value;

/// The labels of a node that name it.
pub(crate) const HOST_LABELS: &[&str] = &["kubernetes.io/hostname"];
/// Those that name its zone.
pub(crate) const ZONE_LABELS: &[&str] =
    &["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"];

pub(crate) type Labels = BTreeMap<String, String>;

/// How firmly the instances of a workload are kept apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// By no rule.
    None,
    /// By a rule that the scheduler may break.
    Preferred,
    /// By a rule that it must keep.
    Required,
}

impl Spread {
    /// The spread over hosts and over zones, from the `affinity` and `topologySpreadConstraints` of
    /// a pod's spec or of a resource that embeds them. Any selector is taken to mean these pods.
    pub fn of(pod_spec: &Value) -> (Spread, Spread) {
        Spread::by(pod_spec, Value::is_object)
    }

    /// The same for pods whose labels are known. A rule about other pods does not count.
    pub fn of_labelled(pod_spec: &Value, labels: &BTreeMap<String, String>) -> (Spread, Spread) {
        Spread::by(pod_spec, |selector| selects(selector, labels))
    }

    fn by(pod_spec: &Value, is_own: impl Fn(&Value) -> bool) -> (Spread, Spread) {
        let anti = &pod_spec["affinity"]["podAntiAffinity"];
        let required = items(&anti["requiredDuringSchedulingIgnoredDuringExecution"]);
        let preferred = items(&anti["preferredDuringSchedulingIgnoredDuringExecution"]);
        let terms = (required.map(|term| (term, Spread::Required)))
            .chain(preferred.map(|term| (&term["podAffinityTerm"], Spread::Preferred)));
        let constraints = items(&pod_spec["topologySpreadConstraints"]).map(|rule| {
            // A greater skew lets two pods share a place while another is empty.
            let is_firm = rule["whenUnsatisfiable"] != "ScheduleAnyway"
                && rule["maxSkew"].as_u64().is_none_or(|skew| skew <= 1);
            (rule, if is_firm { Spread::Required } else { Spread::Preferred })
        });
        let firmest = |rules: &[(&Value, Spread)], keys: &[&str]| {
            let applies = |rule: &Value| {
                keys.iter().any(|key| rule["topologyKey"] == *key) && is_own(&rule["labelSelector"])
            };
            let spreads = rules.iter().filter(|(rule, _)| applies(rule)).map(|(_, spread)| *spread);
            spreads.max().unwrap_or(Spread::None)
        };
        let terms: Vec<_> = terms.collect();
        let all: Vec<_> = terms.iter().copied().chain(constraints).collect();
        // Pods that shun one another's zones shun one another's hosts too.
        let over_hosts = firmest(&all, HOST_LABELS).max(firmest(&terms, ZONE_LABELS));
        (over_hosts, firmest(&all, ZONE_LABELS))
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Whether a label selector matches. An absent one matches nothing, and an empty one everything.
fn selects(selector: &Value, labels: &Labels) -> bool {
    let is = |key: &str, value: &Value| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        labels.get(key) == Some(&text)
    };
    let holds = |expression: &Value| {
        let key = expression["key"].as_str().unwrap_or_default();
        let is_listed = items(&expression["values"]).any(|value| is(key, value));
        match expression["operator"].as_str() {
            Some("In") => is_listed,
            Some("NotIn") => !is_listed,
            Some("Exists") => labels.contains_key(key),
            Some("DoesNotExist") => !labels.contains_key(key),
            _ => false,
        }
    };
    let mut wanted = selector["matchLabels"].as_object().into_iter().flatten();
    selector.is_object()
        && wanted.all(|(key, value)| is(key, value))
        && items(&selector["matchExpressions"]).all(holds)
}
