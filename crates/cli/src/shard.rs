//! The file that holds one share of a study.
//!
//! It is lines of text: a JSON header, any CSV rows, the totals as JSON, and a CRC-32 of all that.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use failsim_study::{Seeds, Title};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::output::Format;
use crate::totals::Totals;

/// In format 1, `outage` runs from the first permanent crash of a primary.
const FORMAT_VERSION: u32 = 2;
const OPENING: &str = "{\"failsim_shard\":";
const MAX_LINE_BYTES: u64 = 256 << 20;
const MAX_PARTS: u64 = 1_000_000;

/// Everything that decides a study's result. Shards belong together if this is the same in all.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Study {
    pub(crate) title: Title,
    pub(crate) format: Format,
    /// The first line, if the result is rows.
    pub(crate) csv_header: String,
    /// The scenario as it was played, and what was varied in it.
    definition: String,
    /// Another release may play a seed differently.
    release: String,
}

impl Study {
    pub(crate) fn new(
        title: Title,
        format: Format,
        csv_header: String,
        definition: String,
    ) -> Study {
        Study { title, format, csv_header, definition, release: env!("CARGO_PKG_VERSION").into() }
    }

    /// What sets another study apart from this one.
    pub(crate) fn difference(&self, other: &Study) -> Option<&'static str> {
        let aspects = [
            (self.release != other.release, "release of failsim"),
            (self.title.seeds != other.title.seeds, "--seed or --runs"),
            (self.format != other.format, "--format"),
            (self != other, "scenario or flags"),
        ];
        aspects.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }
}

/// One of several shares, counting from 1.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) number: u64,
    pub(crate) of: u64,
}

impl Part {
    pub(crate) fn of(self, seeds: Seeds) -> Seeds {
        seeds.share(self.number - 1, self.of)
    }
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> Result<Part, String> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers {
            Some((number, of)) if (1..=of).contains(&number) && of <= MAX_PARTS => {
                Ok(Part { number, of })
            }
            _ => Err("write I/N, such as 1/8, with I from 1 to N and N at most a million".into()),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    failsim_shard: u32,
    part: Part,
    study: Study,
}

/// Passes bytes on, and keeps their checksum.
struct Summing<'a>(&'a mut dyn Write, crc32fast::Hasher);

impl Write for Summing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(bytes)?;
        self.1.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn closing(checksum: crc32fast::Hasher) -> String {
    format!("crc32 {:08x}\n", checksum.finalize())
}

pub(crate) fn write(
    out: &mut dyn Write,
    study: Study,
    part: Part,
    play: impl FnOnce(&mut dyn Write) -> io::Result<Totals>,
) -> io::Result<()> {
    let mut summed = Summing(out, crc32fast::Hasher::new());
    writeln!(
        summed,
        "{}",
        serde_json::to_string(&Header { failsim_shard: FORMAT_VERSION, part, study })?
    )?;
    let totals = play(&mut summed)?;
    writeln!(summed, "{}", serde_json::to_string(&totals)?)?;
    summed.0.write_all(closing(summed.1).as_bytes())
}

/// A shard that has been read through and found whole.
pub(crate) struct Shard {
    pub(crate) path: PathBuf,
    pub(crate) part: Part,
    pub(crate) study: Study,
    pub(crate) is_format_1: bool,
}

impl Shard {
    pub(crate) fn open(path: &Path) -> Result<(Shard, Totals), Error> {
        let refusal =
            |why: &dyn std::fmt::Display| Error::Input(format!("{}: {why}", path.display()));
        let mut opening = Vec::new();
        let mut file = File::open(path).map_err(|error| refusal(&error))?;
        Read::by_ref(&mut file)
            .take(64)
            .read_to_end(&mut opening)
            .map_err(|error| refusal(&error))?;
        let version = String::from_utf8_lossy(&opening)
            .strip_prefix(OPENING)
            .map(|rest| rest.split_once(',').and_then(|(version, _)| version.parse::<u32>().ok()));
        let damaged = || refusal(&"this shard is truncated or damaged; make it again");
        match version {
            Some(Some(1..=FORMAT_VERSION)) => {}
            Some(Some(_)) => {
                return Err(refusal(
                    &"this shard is of another format version; install a newer failsim",
                ));
            }
            None if !OPENING.as_bytes().starts_with(&opening) => {
                return Err(refusal(
                    &"this is not a shard; make one with --shard I/N --output FILE",
                ));
            }
            _ => return Err(damaged()),
        }
        let (Header { failsim_shard, part, study }, totals) =
            read(opening.chain(file)).map_err(|_| damaged())?;
        let is_format_1 = failsim_shard == 1;
        Ok((Shard { path: path.into(), part, study, is_format_1 }, totals))
    }

    /// Copies its CSV rows, which alone start with a digit.
    pub(crate) fn copy_rows(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        for line in BufReader::new(File::open(&self.path)?).lines() {
            let line = line?;
            if line.starts_with(|c: char| c.is_ascii_digit()) {
                writeln!(out, "{line}")?;
            }
        }
        out.flush()
    }
}

fn read(file: impl Read) -> io::Result<(Header, Totals)> {
    let (mut file, mut checksum) = (BufReader::new(file), crc32fast::Hasher::new());
    let mut next_line = |line: &mut String| {
        line.clear();
        Read::by_ref(&mut file).take(MAX_LINE_BYTES).read_line(line)?;
        if !line.ends_with('\n') {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof));
        }
        // A copy by way of Windows has other line ends.
        checksum.update(line.trim_end_matches(['\r', '\n']).as_bytes());
        checksum.update(b"\n");
        Ok(())
    };
    let (mut header, mut totals, mut rest) = (String::new(), String::new(), String::new());
    next_line(&mut header)?;
    while !totals.starts_with('{') {
        next_line(&mut totals)?;
    }
    file.take(64).read_to_string(&mut rest)?;
    if rest.trim_end() != closing(checksum).trim_end() {
        return Err(io::ErrorKind::InvalidData.into());
    }
    Ok((serde_json::from_str(&header)?, serde_json::from_str(&totals)?))
}
