//! `failsim tables`: the failover lesson's tables, played and not copied.

use std::io::Write;

use failsim_core::{Document, Outcome, Scenario, Time, WriteTotals, majority};
use failsim_report::{JSON_VERSION, Page, Table, rounded};
use serde_json::{Value, json};

use crate::error::Error;
use crate::exit::Exit;
use crate::file::OutputArgs;
use crate::input::Changes;
use crate::output::{self, Format};

/// The size of one of the lesson's records.
const WRITE_BYTES: u64 = 96;
const LAGS: [u64; 4] = [1, 2, 4, 8];

/// The arguments of `failsim tables`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  failsim tables
  failsim tables --elector paxos")]
pub struct Args {
    #[command(flatten)]
    changes: Changes,
    /// The seed of every row [default: the lesson's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// csv gives a row for each cell
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        self.output.clone().write(out, |out| self.report(out))
    }

    fn report(self, out: &mut dyn Write) -> Result<Exit, Error> {
        let mut document = failsim_scenarios::TEXTBOOK.document();
        self.changes.apply(&mut document)?;
        let scenario = Scenario::new(&document)?;
        let lesson = Lesson { document, seed: self.seed.unwrap_or(scenario.seed) };
        let tables = [
            ("Watchers: a majority against one watcher's blindness", lesson.watchers()?),
            ("Threshold: slower detection against false failovers", lesson.thresholds()?),
            ("Standby: one crash, with no pauses or blind spells", lesson.standbys()?),
            ("Closed form: a majority is floor(watchers / 2) + 1", majorities()),
            ("Closed forms of the standbys", lesson.formulas()?),
        ];
        match self.format {
            Format::Json => {
                let table = |(title, table): &(&str, Table)| json!({ "title": title, "rows": table.to_json() });
                let tables = tables.iter().map(table).collect::<Value>();
                let all = json!({ "format_version": JSON_VERSION, "seed": lesson.seed, "tables": tables });
                output::write_json(out, &all)?;
            }
            Format::Csv => cells(&tables).write_csv(out)?,
            format => {
                let mut page = Page::default();
                page.paragraph(format!(
                    "{}. Seed {}; times are rounds.",
                    scenario.description, lesson.seed
                ));
                for (title, table) in tables {
                    page.heading(title);
                    page.table(table);
                }
                write!(out, "{}", page.render(format.markup()))?;
            }
        }
        Ok(Exit::Success)
    }
}

fn cells(tables: &[(&str, Table)]) -> Table {
    let mut cells = Table::new(["table", "row", "column", "value"]);
    for (title, table) in tables {
        for (index, row) in table.rows.iter().enumerate() {
            for (column, value) in table.header.iter().zip(row) {
                cells.row([title, &(index + 1).to_string()[..], column, value]);
            }
        }
    }
    cells
}

struct Lesson {
    document: Document,
    seed: u64,
}

/// One run, with its times in rounds.
struct Row {
    outcome: Outcome,
    totals: WriteTotals,
    outage: String,
    unavailable: String,
}

const CALM: [(&str, u64); 2] =
    [("textbook.pause_probability", 0), ("textbook.blind_probability", 0)];

impl Lesson {
    fn changed(&self, standby: Option<&str>, settings: &[(&str, u64)]) -> Result<Document, Error> {
        let mut document = self.document.clone();
        let standby = standby.map(|kind| ("standby.kind", kind.to_owned()));
        for (key, value) in
            standby.into_iter().chain(settings.iter().map(|&(key, value)| (key, value.to_string())))
        {
            document.set(key, &value, &format!("the table that varies {key}"))?;
        }
        Ok(document)
    }

    fn play(&self, standby: Option<&str>, settings: &[(&str, u64)]) -> Result<Row, Error> {
        let scenario = Scenario::new(&self.changed(standby, settings)?)?;
        let outcome = scenario.simulator().run(self.seed).clone();
        let rounds = |time: Time| rounded(time.in_units_of(scenario.time_unit().0));
        let (outage, unavailable) =
            (outcome.outage.map_or("never".into(), rounds), rounds(outcome.unavailable));
        Ok(Row { totals: outcome.write_totals.unwrap_or_default(), outcome, outage, unavailable })
    }

    fn watchers(&self) -> Result<Table, Error> {
        let mut table = Table::new([
            "watchers",
            "down",
            "majority",
            "voting",
            "outage",
            "false failovers",
            "unavailable",
        ]);
        for (watchers, down) in [(1, 0), (2, 0), (3, 0), (3, 1), (3, 2), (5, 0), (5, 2), (5, 3)] {
            let row = self
                .play(None, &[("cluster.watchers", watchers), ("cluster.watchers_down", down)])?;
            let counts = [watchers, down, majority(watchers as usize) as u64, watchers - down];
            let results = [row.outage, row.outcome.false_failovers.to_string(), row.unavailable];
            table.row(counts.map(|count| count.to_string()).into_iter().chain(results));
        }
        Ok(table)
    }

    fn thresholds(&self) -> Result<Table, Error> {
        let mut table = Table::new([
            "misses",
            "false failovers",
            "split writes",
            "outage",
            "unavailable",
            "unreplicated writes",
            "lost writes",
        ]);
        for misses in 1..=6 {
            let Row { outcome, totals, outage, unavailable } =
                self.play(None, &[("detector.misses", misses)])?;
            let [misses, false_failovers, split, unreplicated, lost] =
                [misses, outcome.false_failovers, totals.split, totals.unreplicated, totals.lost()]
                    .map(|n| n.to_string());
            table.row([misses, false_failovers, split, outage, unavailable, unreplicated, lost]);
        }
        Ok(table)
    }

    fn standbys(&self) -> Result<Table, Error> {
        let mut table =
            Table::new(["standby", "memory (KiB)", "outage", "lost writes", "lost bytes"]);
        let hot = LAGS.map(|lag| {
            (
                format!("hot, lag {lag}"),
                self.play(Some("hot"), &[CALM[0], CALM[1], ("standby.lag", lag)]),
            )
        });
        for (name, row) in hot.into_iter().chain([("cold".into(), self.play(Some("cold"), &CALM))])
        {
            let Row { outcome, totals: WriteTotals { crash_lost, .. }, outage, .. } = row?;
            let bytes = crash_lost.saturating_mul(WRITE_BYTES);
            table.row([
                name,
                kibibytes(outcome.memory_bytes),
                outage,
                crash_lost.to_string(),
                bytes.to_string(),
            ]);
        }
        Ok(table)
    }

    fn formulas(&self) -> Result<Table, Error> {
        let cold = self.changed(Some("cold"), &[])?;
        let round = cold.get::<Time>("round").unwrap_or_default();
        let in_rounds = |key| cold.get::<Time>(key).map(|time| time.in_units_of(round));
        let figure = |key| cold.get::<f64>(key).or_else(|| in_rounds(key));
        let mut table = Table::new(["quantity", "formula", "value"]);
        let rate = figure("workload.writes_per_round").unwrap_or_default();
        for lag in LAGS {
            let quantity = format!("writes lost per failover, hot, lag {lag}");
            table.row([
                quantity,
                format!("lag x writes per round = {lag} x {rate}"),
                rounded(lag as f64 * rate),
            ]);
        }
        if let Some(interval) = figure("standby.snapshot_interval") {
            let formula = format!("snapshot interval x writes per round = {interval} x {rate}");
            table.row([
                "most writes lost per failover, cold".into(),
                formula,
                rounded(interval * rate),
            ]);
        }
        if let [Some(misses), Some(election), Some(load)] =
            ["detector.misses", "elector.election_time", "standby.load_time"].map(figure)
        {
            let formula = format!("misses + election = {misses} + {election}");
            table.row(["outage, hot".into(), formula, rounded(misses + election)]);
            let formula = format!("misses + election + load = {misses} + {election} + {load}");
            table.row(["outage, cold".into(), formula, rounded(misses + election + load)]);
        }
        let memory = |kind| Ok::<_, Error>(self.play(Some(kind), &[])?.outcome.memory_bytes);
        let price = kibibytes(memory("hot")? - memory("cold")?);
        table.row(["memory that hot costs (KiB)", "a second copy of the data", &price]);
        Ok(table)
    }
}

fn majorities() -> Table {
    let mut table = Table::new(["watchers", "majority", "may be lost"]);
    (1..=7).for_each(|watchers| {
        table.row([watchers, majority(watchers), watchers - majority(watchers)])
    });
    table
}

fn kibibytes(bytes: u64) -> String {
    format!("{:.1}", bytes as f64 / 1024.0)
}
