//! `failsim merge`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use crate::error::Error;
use crate::exit::Exit;
use crate::file::{HtmlArgs, OutputArgs, keep_apart};
use crate::output::{self, Format};
use crate::shard::{Part, Shard};
use crate::totals::Totals;

/// How many missing shards an error lists.
const MAX_LISTED: usize = 20;

/// The arguments of `failsim merge`.
#[derive(clap::Args)]
#[command(after_help = "Example:
  failsim run flaky --runs 100000 --shard 1/2 --output 1.shard
  failsim run flaky --runs 100000 --shard 2/2 --output 2.shard
  failsim merge 1.shard 2.shard")]
pub struct Args {
    /// Every shard of one study, in any order
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// [default: the one that the shards were made with]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    html: HtmlArgs,
}

impl Args {
    pub(crate) fn execute(self, out: &mut dyn Write) -> Result<Exit, Error> {
        keep_apart(&self.files, [&self.output.path, &self.html.path])?;
        let (first, mut totals) = Shard::open(&self.files[0])?;
        let (study, parts, is_format_1) = (first.study.clone(), first.part.of, first.is_format_1);
        let mut shards = BTreeMap::from([(first.part.number, first)]);
        for path in &self.files[1..] {
            let (shard, more) = Shard::open(path)?;
            let (Part { number, of }, name) = (shard.part, path.display());
            let release = (shard.is_format_1 != is_format_1).then_some("release of failsim");
            let count = (of != parts).then_some("number of shards");
            if let Some(what) = release.or(study.difference(&shard.study)).or(count) {
                let other = self.files[0].display();
                return Err(Error::Input(format!(
                    "{name} is of another study than {other}: the {what} differs"
                )));
            }
            if let Some(twin) = shards.insert(number, shard) {
                return Err(Error::Input(format!(
                    "{} and {name} are both shard {number}/{of}; give each once",
                    twin.path.display()
                )));
            }
            totals.merge(more);
        }
        let missing = (1..=parts).filter(|number| !shards.contains_key(number)).take(MAX_LISTED);
        let missing: Vec<_> = missing.map(|number| format!("{number}/{parts}")).collect();
        if !missing.is_empty() {
            let count = parts - shards.len() as u64;
            return Err(Error::Input(format!(
                "{count} of {parts} shards are missing; run again with --shard {}",
                missing.join(", ")
            )));
        }
        let (format, has_rows) = (self.format.unwrap_or(study.format), study.format == Format::Csv);
        if !matches!(totals, Totals::Sweep(_))
            && ((format == Format::Csv) != has_rows || has_rows && self.html.is_wanted())
        {
            return Err(Error::Input(
                "shards of a run hold either rows or totals; make them again with another --format"
                    .into(),
            ));
        }
        if is_format_1 {
            output::note(
                "these shards are of format 1: `outage` runs from the first permanent crash of a primary, \
                 and any intervals allow neither for rare costs nor for large grids",
            );
        }
        self.html.open()?.write(|| Ok(totals.html_page(&study.title)))?;
        self.output.write(out, |out| {
            if let Totals::Rows(_) = totals {
                out.write_all(study.csv_header.as_bytes())?;
                shards.values().try_for_each(|shard| shard.copy_rows(out))?;
            }
            totals.write(&study.title, format, &self.output, out)?;
            Ok(Exit::Success)
        })
    }
}
