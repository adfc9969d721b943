//! Changes that fit a scenario to one machine and to real time. Each returns a sentence saying so.

use bytesize::ByteSize;
use failsim_cluster::Script;
use failsim_core::{Distribution, Document, Node, Outcome, Scenario, ScenarioError, Time};
use failsim_study::Seeds;

use crate::playable::{MAX_CHANGES, MAX_LENGTH};
use crate::predict;

const BLAME: &str = "failsim drill";
/// What the model gives a link within one host.
const LOOPBACK: Time = Time::micros(50);
const SMALL_DATA: ByteSize = ByteSize::mb(1);
/// Covers the demotion of an old primary, which takes about 10 s.
const SETTLING: Time = Time::secs(15);
const SAMPLE: Seeds = Seeds { first: 1, count: 100 };
/// Of the sample, this many may still be waiting for a second election.
const STRAGGLERS: usize = 5;

/// When faults begin or end in the first run, up to just past the limit of their number.
pub(crate) fn changes(scenario: &Scenario) -> impl Iterator<Item = Time> {
    let mut script = Script::of(scenario, scenario.seed);
    let next = move || {
        let script = script.as_mut()?;
        let due = script.due();
        (due <= scenario.duration).then(|| script.apply(due, Node::default())).map(|_| due)
    };
    std::iter::from_fn(next).take(MAX_CHANGES + 1)
}

pub(crate) fn move_to_loopback(document: &mut Document) -> Result<Option<String>, ScenarioError> {
    let is_there = document.get("network.latency") == Some(Distribution::fixed(LOOPBACK))
        && !document.states("network.links");
    document.set("network", &format!("{{ latency = '{LOOPBACK}' }}"), BLAME)?;
    Ok((!is_there).then(|| format!("network.latency is {LOOPBACK}, as on loopback")))
}

/// Replaces a data size that was only assumed by one that many trials can hold at once.
pub(crate) fn shrink_data(document: &mut Document) -> Result<String, ScenarioError> {
    document.set("cluster.data_size", &SMALL_DATA.0.to_string(), BLAME)?;
    Ok("cluster.data_size is 1MB".into())
}

/// Ends the scenario a while after nearly all predicted runs have come to their final result.
pub(crate) fn shorten(document: &mut Document) -> Result<Option<String>, ScenarioError> {
    let result = |run: Outcome| {
        (
            run.real_failovers,
            run.false_failovers,
            run.recovered,
            run.write_totals.map(|totals| totals.lost()),
        )
    };
    let results = |scenario: &Scenario| predict(scenario, SAMPLE).into_iter().map(result);
    let whole = Scenario::new(document)?;
    let last_change = changes(&whole).last().unwrap_or_default();
    let mut duration = (last_change + whole.detection_time()).ceil(Time::secs(1));
    let mut ending_at = |duration: Time| {
        document.set("duration", &duration.min(whole.duration).to_string(), BLAME)?;
        Scenario::new(document)
    };
    // Whatever lasts longer is refused anyway, and would take long to predict.
    let horizon = whole.duration.min(MAX_LENGTH);
    let finals: Vec<_> = results(&ending_at(horizon)?).collect();
    while duration < horizon
        && results(&ending_at(duration)?).zip(&finals).filter(|(now, then)| now != *then).count()
            > STRAGGLERS
    {
        duration += SETTLING / 3;
    }
    let duration = ending_at(duration + SETTLING)?.duration;
    Ok((duration < whole.duration)
        .then(|| format!("duration is {duration}, by when the predicted runs have settled")))
}
