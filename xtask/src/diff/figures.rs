//! Plays one case on both sides, and pairs its figures seed by seed.

use std::collections::BTreeMap;

use failsim_study::Paired;

use super::cases::Case;
use super::program::{Program, complaint};
use crate::Error;

/// A case in which the first fifth of the runs are the same on both sides is played no further.
pub(super) const SCREENING: u64 = 5;
/// Values are held as whole thousandths of the unit that the CSV has.
pub(super) const SCALE: f64 = 1000.0;
/// The exit status with which failsim refuses its input.
const REFUSED: i32 = 2;

/// Columns that only restate others, or are parts of `lost_writes`.
const LEFT_OUT: [&str; 6] = [
    "seed",
    "acknowledged_writes",
    "unreplicated_writes",
    "wiped_writes",
    "crash_lost_writes",
    "first_write_on_new_primary",
];

/// What came of a case.
pub(super) enum Played {
    /// Both sides gave these figures.
    Figures(Vec<(String, Paired)>),
    /// Both sides refuse this pairing of strategies.
    Refused,
    /// One side or both could not play it, for these reasons.
    Failed([Option<String>; 2]),
}

/// Each figure's values, in the order of the seeds.
type Columns = BTreeMap<String, Vec<Option<u64>>>;

pub(super) fn compare(case: &Case, sides: [&Program; 2], runs: u64) -> Result<Played, Error> {
    match play(case, sides, runs / SCREENING)? {
        Played::Figures(all) if all.iter().any(|(_, paired)| !paired.is_same()) => {
            play(case, sides, runs)
        }
        settled => Ok(settled),
    }
}

fn play(case: &Case, sides: [&Program; 2], runs: u64) -> Result<Played, Error> {
    let (file, runs) = (case.document.to_toml(), runs.to_string());
    let command = ["run", "-", "--format", "csv", "--threads", "1", "--seed", "1", "--runs", &runs];
    let outputs = [sides[0].ask(&command, &file)?, sides[1].ask(&command, &file)?];
    if outputs.iter().all(|output| output.status.code() == Some(REFUSED)) {
        return Ok(Played::Refused);
    }
    if outputs.iter().any(|output| !output.status.success()) {
        let reasons = outputs.map(|output| (!output.status.success()).then(|| complaint(&output)));
        return Ok(Played::Failed(reasons));
    }
    let [before, after] = outputs.map(|output| columns(&String::from_utf8_lossy(&output.stdout)));
    match (before, after) {
        (Some(before), Some(after)) if before.get("seed") == after.get("seed") => {
            // Where quiet time is skipped, so are its messages. Any loss keeps that from happening.
            Ok(Played::Figures(pair(&before, &after, case.document.states("network.loss"))))
        }
        _ => Err(Error::Failed(format!(
            "with {} in `{}`, the output is not a row of CSV for each seed. Does a strategy print?",
            case.elector, case.name
        ))),
    }
}

/// No cell of failsim's rows is quoted, and one is empty where the thing never happened.
fn columns(csv: &str) -> Option<Columns> {
    let mut lines = csv.lines();
    let mut columns: Vec<_> = lines.next()?.split(',').map(|name| (name.into(), vec![])).collect();
    for line in lines {
        let mut cells = line.split(',');
        for (_, values) in &mut columns {
            values.push(match cells.next()? {
                "" => None,
                cell => Some((cell.parse::<f64>().ok()? * SCALE).round() as u64),
            });
        }
    }
    let mut columns = Columns::from_iter(columns);
    let never =
        columns.remove("recovered")?.into_iter().map(|yes| (SCALE as u64).checked_sub(yes?));
    columns.insert("never_recovered".into(), never.collect());
    Some(columns)
}

fn pair(before: &Columns, after: &Columns, counts_messages: bool) -> Vec<(String, Paired)> {
    let has_clients = before.keys().any(|name| name.contains('.'));
    let is_wanted = |name: &str| match name.rsplit_once('.').map_or(name, |(_, own)| own) {
        "messages" => counts_messages,
        "outage" => !has_clients,
        "lost_writes" => !name.contains('.'),
        other => !LEFT_OUT.contains(&other),
    };
    let wanted = before.iter().filter(|(name, _)| is_wanted(name));
    let figures = wanted.filter_map(|(name, old)| {
        let pairs = old.iter().copied().zip(after.get(name)?.iter().copied());
        Some((name.clone(), pairs.collect()))
    });
    figures.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_pair_by_name_and_a_run_that_never_recovers_has_no_outage() {
        let before = columns("seed,outage,messages,recovered\n1,2.5,9,1\n2,4,9,1\n").unwrap();
        let after = columns("seed,new,outage,messages,recovered\n1,7,3,1,1\n2,7,,1,0\n").unwrap();
        let means = pair(&before, &after, false).into_iter().map(|(name, paired)| {
            let change = paired.change(1).unwrap();
            format!("{name} {} {}", change.before / SCALE, change.after / SCALE)
        });
        assert_eq!(Vec::from_iter(means), ["never_recovered 0 0.5", "outage 2.5 3"]);
    }

    #[test]
    fn stray_output_is_not_read_as_figures() {
        for text in ["", "seed,recovered\nhello\n1,1\n", "seed,recovered\n1\n", "hello\n"] {
            assert!(columns(text).is_none(), "{text}");
        }
    }
}
