//! `failsim list`.

use std::io::Write;

use failsim_core::{Family, Problem, Registration, Scenario};
use failsim_report::{JSON_VERSION, Page, Table, listed};
use serde_json::{Value, json};

use crate::error::Error;
use crate::exit::Exit;
use crate::file::OutputArgs;
use crate::output::{self, Format};

/// The arguments of `failsim list`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  failsim list electors
  failsim list crash > mine.toml")]
pub struct Args {
    /// Only `detectors`, `electors`, `standbys`, `reconcilers`, `strategies`, `scenarios`, or one
    /// strategy. The name of a built-in scenario prints its file
    name: Option<String>,
    /// csv gives a row for each option and scenario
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
        let name = self.name.map(|name| name.to_lowercase());
        if let Some(builtin) = name.as_deref().and_then(failsim_scenarios::find) {
            if self.format != Format::Table {
                return Err(Error::Input(
                    "a scenario is printed as TOML; leave --format out".into(),
                ));
            }
            out.write_all(builtin.text.as_bytes())?;
            return Ok(Exit::Success);
        }
        let all: Vec<_> = Family::ALL.into_iter().flat_map(Family::strategies).collect();
        let names = |entry: &Registration| {
            [format!("{}s", entry.family()), entry.about.name.into(), "strategies".into()]
        };
        let is_wanted =
            |entry: &&Registration| name.as_ref().is_none_or(|name| names(entry).contains(name));
        let strategies: Vec<_> = all.iter().copied().filter(is_wanted).collect();
        let builtins = failsim_scenarios::all()
            .filter(|_| name.as_deref().is_none_or(|name| name == "scenarios"));
        let scenarios = builtins.map(|builtin| Scenario::new(&builtin.document()));
        let scenarios = scenarios.collect::<Result<Vec<_>, _>>()?;
        if let (Some(name), [], []) = (&name, &strategies[..], &scenarios[..]) {
            let groups =
                ["detectors", "electors", "standbys", "reconcilers", "strategies", "scenarios"];
            let choices = groups.into_iter().chain(all.iter().map(|entry| entry.about.name));
            let choices = choices.chain(failsim_scenarios::all().map(|builtin| builtin.name));
            return Err(Error::Input(Problem::unknown("name", name, choices).to_string()));
        }
        match self.format {
            Format::Json => output::write_json(out, &as_json(&strategies, &scenarios))?,
            Format::Csv => flat(&strategies, &scenarios).write_csv(out)?,
            format => write!(out, "{}", page(&strategies, &scenarios).render(format.markup()))?,
        }
        Ok(Exit::Success)
    }
}

fn texts<T: ToString>(items: &[T]) -> Vec<String> {
    items.iter().map(T::to_string).collect()
}

fn page(strategies: &[&Registration], scenarios: &[Scenario]) -> Page {
    let mut page = Page::default();
    for entry in strategies {
        let about = entry.about;
        let default = if entry.is_default { " (default)" } else { "" };
        page.heading(format!("{} {}{default}", entry.family(), about.name));
        let needs = Vec::from_iter(about.needs_real_nodes.then(|| "real nodes".into()));
        let claims = [
            ("Needs", needs),
            ("Assumes", texts(about.assumes)),
            ("Promises", texts(about.promises)),
        ];
        let claims = claims.iter().filter(|(_, items)| !items.is_empty());
        let claims = claims.map(|(verb, items)| format!(" {verb} {}.", listed(items)));
        page.paragraph(format!("{}.{}", about.summary, claims.collect::<String>()));
        let mut table = Table::new(["option", "default", "meaning"]);
        for option in entry.options() {
            table.row([
                option.name,
                option.default.unwrap_or("derived".into()),
                option.doc.replace('`', ""),
            ]);
        }
        if !table.rows.is_empty() {
            page.table(table);
        }
    }
    if !scenarios.is_empty() {
        let mut table = Table::new(["scenario", "what happens"]);
        scenarios.iter().for_each(|scenario| table.row([&scenario.name, &scenario.description]));
        page.heading("Built-in scenarios");
        page.table(table);
    }
    page
}

fn flat(strategies: &[&Registration], scenarios: &[Scenario]) -> Table {
    let mut table = Table::new(["kind", "name", "option", "default", "meaning"]);
    for entry in strategies {
        let (family, about) = (entry.family().key(), entry.about);
        table.row([family, about.name, "", "", about.summary]);
        for option in entry.options() {
            table.row([
                family,
                about.name,
                &option.name,
                &option.default.unwrap_or_default(),
                &option.doc,
            ]);
        }
    }
    for scenario in scenarios {
        table.row(["scenario", &scenario.name, "", "", &scenario.description]);
    }
    table
}

fn as_json(strategies: &[&Registration], scenarios: &[Scenario]) -> Value {
    let strategy = |entry: &&Registration| {
        let options = entry.options().into_iter();
        let options =
            options.map(|o| json!({ "name": o.name, "default": o.default, "doc": o.doc }));
        json!({
            "family": entry.family().key(),
            "name": entry.about.name,
            "summary": entry.about.summary,
            "is_default": entry.is_default,
            "needs_real_nodes": entry.about.needs_real_nodes,
            "assumes": texts(entry.about.assumes),
            "promises": texts(entry.about.promises),
            "options": options.collect::<Value>(),
        })
    };
    let scenario = |s: &Scenario| json!({ "name": s.name, "description": s.description });
    json!({
        "format_version": JSON_VERSION,
        "strategies": strategies.iter().map(strategy).collect::<Value>(),
        "scenarios": scenarios.iter().map(scenario).collect::<Value>(),
    })
}
