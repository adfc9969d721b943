//! Changes that fit a scenario to one machine and to real time. Each returns a sentence saying so.

use bytesize::ByteSize;
use failsim_core::{Distribution, Document, Outcome, Scenario, ScenarioError, Time, keys};
use failsim_study::Seeds;

use crate::limits::MAX_LENGTH;
use crate::scenario::{fault_changes, has_delay_or_loss, simulate};

/// What an error names as the source of a changed value.
pub(crate) const ORIGIN: &str = "failsim drill";
/// What the model gives a link within one host.
const LOOPBACK: Time = Time::micros(50);
const SMALL_DATA: ByteSize = ByteSize::mb(1);
/// How long a trial goes on after the result is final, so that an old primary is demoted in it.
const SETTLING: Time = Time::secs(15);
const SAMPLE: Seeds = Seeds { first: 1, count: 100 };
/// This many runs of the sample may be cut short, such as those that need a second election.
const MAX_UNSETTLED: usize = 5;

/// Gives links the latency of loopback: those for which none is stated, or all if none differs much.
pub(crate) fn move_to_loopback(
    document: &mut Document,
    scenario: &Scenario,
) -> Result<Option<String>, ScenarioError> {
    let (network, loopback) = (&scenario.network_settings, Distribution::fixed(LOOPBACK));
    let is_stated = document.states(keys::LATENCY.path());
    if !is_stated {
        document.put(keys::LATENCY, loopback, ORIGIN)?;
    }
    let is_changed = if has_delay_or_loss(&Scenario::new(document)?) {
        !is_stated
    } else {
        document.put(keys::LATENCY, loopback, ORIGIN)?;
        document.unset(keys::LINKS, ORIGIN)?;
        network.latency != loopback || !network.links.is_empty()
    };
    Ok(is_changed.then(|| format!("network.latency is {LOOPBACK}, as on loopback")))
}

/// Replaces a data size that was only assumed by one that many trials can hold at once.
pub(crate) fn shrink_data(document: &mut Document) -> Result<String, ScenarioError> {
    document.put(failsim_cluster::keys::DATA_SIZE, SMALL_DATA.0, ORIGIN)?;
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
    let results = |scenario: &Scenario| simulate(scenario, SAMPLE).into_iter().map(result);
    let whole = Scenario::new(document)?;
    let last_change = fault_changes(&whole).last().unwrap_or_default();
    let mut duration = (last_change + whole.detection_time()).ceil(Time::secs(1));
    let mut ending_at = |duration: Time| {
        document.put(keys::DURATION, duration.min(whole.duration), ORIGIN)?;
        Scenario::new(document)
    };
    // Whatever lasts longer is refused anyway, and would take long to predict.
    let horizon = whole.duration.min(MAX_LENGTH);
    let finals: Vec<_> = results(&ending_at(horizon)?).collect();
    while duration < horizon
        && results(&ending_at(duration)?).zip(&finals).filter(|(now, then)| now != *then).count()
            > MAX_UNSETTLED
    {
        duration += SETTLING / 3;
    }
    let duration = ending_at(duration + SETTLING)?.duration;
    Ok((duration < whole.duration)
        .then(|| format!("duration is {duration}, by when the predicted runs have settled")))
}
