//! `failsim tables`: the failover lesson's tables, played and not copied.

use std::io::Write;

use failsim_cluster::keys as cluster;
use failsim_core::{Document, Family, Key, Outcome, Scenario, Time, WriteTotals, majority};
use failsim_detectors::keys::MISSES;
use failsim_report::{JSON_VERSION, Page, Table, plain};
use failsim_standbys::keys::LAG;
use failsim_system::common;
use failsim_textbook::keys as textbook;
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::Error;
use crate::exit::Exit;
use crate::file::OutputArgs;
use crate::input::Changes;
use crate::output::{self, Format};

/// The size of one of the lesson's records.
const WRITE_BYTES: u64 = 96;
const LAGS: [u32; 4] = [1, 2, 4, 8];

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
        document = self.changes.applied(document)?;
        let scenario = Scenario::new(&document)?;
        let Some(writes_per_round) = failsim_textbook::writes_per_round(&scenario) else {
            return Err(Error::Input(
                "the tables are those of the textbook; leave `world` as it is".into(),
            ));
        };
        let seed = self.seed.unwrap_or(scenario.seed);
        let lesson = Lesson {
            document,
            seed,
            watchers: scenario.setup().watchers,
            round: scenario.time_unit().0,
            writes_per_round,
        };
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
    watchers: usize,
    round: Time,
    writes_per_round: u64,
}

/// One run, with its times in rounds.
struct Row {
    outcome: Outcome,
    totals: WriteTotals,
    outage: String,
    unavailable: String,
}

/// A copy of the lesson's scenario, with the keys that one row varies.
struct Variant(Document);

impl Variant {
    fn with<T: Serialize>(mut self, key: Key<T>, value: T) -> Result<Variant, Error> {
        let origin = format!("the table that varies {}", key.path());
        self.0.put(key, value, &origin)?;
        Ok(self)
    }

    fn with_standby(mut self, kind: &str) -> Result<Variant, Error> {
        self.0.set(Family::Standby.key(), kind, "the table that varies the standby")?;
        Ok(self)
    }

    /// Without pauses and blind spells.
    fn calm(self) -> Result<Variant, Error> {
        self.with(textbook::PAUSE_PROBABILITY, 0.0)?.with(textbook::BLIND_PROBABILITY, 0.0)
    }
}

impl Lesson {
    fn variant(&self) -> Variant {
        Variant(self.document.clone())
    }

    fn play(&self, Variant(document): Variant) -> Result<Row, Error> {
        let scenario = Scenario::new(&document)?;
        let outcome = scenario.simulator().run(self.seed).clone();
        let rounds = |time: Time| plain(time.in_units_of(scenario.time_unit().0));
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
            let variant = self.variant().with(cluster::WATCHERS, watchers)?;
            let row = self.play(variant.with(cluster::WATCHERS_DOWN, down)?)?;
            let counts = [watchers, down, majority(watchers), watchers - down];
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
                self.play(self.variant().with(MISSES, vec![misses; self.watchers])?)?;
            let [misses, false_failovers, split, unreplicated, lost] = [
                misses.into(),
                outcome.false_failovers,
                totals.split,
                totals.unreplicated,
                totals.lost(),
            ]
            .map(|n| n.to_string());
            table.row([misses, false_failovers, split, outage, unavailable, unreplicated, lost]);
        }
        Ok(table)
    }

    fn standbys(&self) -> Result<Table, Error> {
        let mut table =
            Table::new(["standby", "memory (KiB)", "outage", "lost writes", "lost bytes"]);
        let mut variants = Vec::new();
        for lag in LAGS {
            let hot = self.variant().with_standby("hot")?.with(LAG, self.round * lag.into())?;
            variants.push((format!("hot, lag {lag}"), hot));
        }
        variants.push(("cold".into(), self.variant().with_standby("cold")?));
        for (name, variant) in variants {
            let Row { outcome, totals: WriteTotals { crash_lost, .. }, outage, .. } =
                self.play(variant.calm()?)?;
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
        let cold = Scenario::new(&self.variant().with_standby("cold")?.0)?;
        let in_rounds = |time: Time| time.in_units_of(self.round);
        let mut table = Table::new(["quantity", "formula", "value"]);
        let rate = self.writes_per_round as f64;
        for lag in LAGS {
            let quantity = format!("writes lost per failover, hot, lag {lag}");
            table.row([
                quantity,
                format!("lag x writes per round = {lag} x {rate}"),
                plain(f64::from(lag) * rate),
            ]);
        }
        if let Some(interval) = common::SNAPSHOT_INTERVAL.times(&cold).map(in_rounds).next() {
            let formula = format!("snapshot interval x writes per round = {interval} x {rate}");
            table.row([
                "most writes lost per failover, cold".into(),
                formula,
                plain(interval * rate),
            ]);
        }
        if let Some(misses) = common::MISSES.numbers(&cold).next()
            && let Some(ideal) = cold.options::<failsim_elector_majority::Options>().first()
        {
            let (misses, election) = (misses as f64, in_rounds(ideal.election_time));
            let load = in_rounds(cold.setup().load_time);
            let formula = format!("misses + election = {misses} + {election}");
            table.row(["outage, hot".into(), formula, plain(misses + election)]);
            let formula = format!("misses + election + load = {misses} + {election} + {load}");
            table.row(["outage, cold".into(), formula, plain(misses + election + load)]);
        }
        let memory = |kind| {
            self.play(self.variant().with_standby(kind)?).map(|row| row.outcome.memory_bytes)
        };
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
