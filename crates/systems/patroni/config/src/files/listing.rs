//! The members of a running cluster, from `patronictl list` or `GET /cluster`.

use failsim_platform::Error;
use failsim_shell::{Line, Place, Text};
use failsim_system::{Note, printable};

use crate::documents::Member;
use crate::node::name_at;
use crate::reader::source_line;
use crate::yaml::{Data, Yaml};

/// What `patronictl` prints below the table of a cluster that is paused.
const PAUSED: &str = "Maintenance mode: on";

#[derive(Default)]
pub(super) struct Listing {
    pub(super) scope: Option<String>,
    pub(super) members: Vec<Member>,
    pub(super) notes: Vec<Note>,
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.trim().trim_matches('|').split(['|', '\t']).map(str::trim)
}

impl Listing {
    /// Reads the table in a text and blanks its lines, since a paste may hold the settings too.
    pub(super) fn take_table(text: &mut Text) -> Result<Option<Listing>, Error> {
        let is_heading = |line: &&Line| {
            ["Member", "Role"].iter().all(|it| cells(&line.text).any(|cell| cell == *it))
        };
        let Some(heading) = text.lines.iter().find(is_heading).cloned() else { return Ok(None) };
        let (mut listing, mut rows) = (Listing::default(), Vec::<Yaml>::new());
        let (is_drawn, mut open_row) = (heading.text.contains('|'), None);
        // With tabs, each row begins with the name of the cluster. Other lines may have tabs too.
        let mut below = text.lines.iter().skip_while(|line| line.place.line <= heading.place.line);
        let cluster = below.next().and_then(|line| cells(&line.text).next()).map(String::from);
        let is_row = |line: &str| match is_drawn {
            true => line.starts_with('|'),
            false => {
                line == heading.text.trim()
                    || cells(line).count() > 3 && cells(line).next() == cluster.as_deref()
            }
        };
        for Line { text, place, .. } in &mut text.lines {
            let content = text.trim();
            if content == PAUSED {
                listing.note_pause(place, PAUSED);
            } else if content.starts_with('+') {
                let title = content.split_once("luster: ").and_then(|(_, it)| it.split(' ').next());
                listing.scope = listing.scope.or(title.map(printable));
                open_row = None;
            } else if !is_row(content) {
                continue;
            } else if place.line > heading.place.line {
                add_row(&mut rows, cells(&heading.text).zip(cells(content)), place)?;
                open_row = is_drawn.then(|| source_line(place, "| ..."));
            }
            text.clear();
        }
        let cut_off = "the table has no closing border, so members may be missing";
        listing.notes.extend(open_row.map(|line| Note::warning(&line, cut_off)));
        listing.with_rows(&rows, &heading.place).map(Some)
    }

    /// The members in JSON or YAML, if the document is a list of them.
    pub(super) fn of_document(document: &Yaml) -> Option<Result<Listing, Error>> {
        let Data::List(rows) = &document.at("members").unwrap_or(document).data else {
            return None;
        };
        rows.first().filter(|row| field(row, "role").is_some())?;
        let mut listing = Listing { scope: name_at(document, "scope"), ..Listing::default() };
        if let Some(pause) = document.at("pause").filter(|it| it.data.is_truthy()) {
            listing.note_pause(&pause.place, "pause: true");
        }
        Some(listing.with_rows(rows, &document.place))
    }

    fn note_pause(&mut self, place: &Place, text: &str) {
        let message = "the cluster is paused, so nothing fails over. That is played only if the live settings say so";
        self.notes.push(Note::unjudged(&source_line(place, text), message));
    }

    fn with_rows(mut self, rows: &[Yaml], place: &Place) -> Result<Listing, Error> {
        let newest = rows.iter().filter_map(timeline).max();
        for row in rows {
            let member = Member::of(row);
            let is_rival =
                |other: &Member| other.name == member.name || member.is_leader && other.is_leader;
            if self.members.iter().any(is_rival) {
                return Err(Error::at(
                    &row.place,
                    "a second list or group begins here; give one list of one cluster",
                ));
            }
            let doubt = if !["running", "streaming", ""].contains(&text(row, "state").as_str()) {
                Some("this member is neither streaming nor running, but is played as healthy")
            } else if member.is_leader && text(row, "role").to_lowercase().contains("standby") {
                Some(
                    "this is a standby cluster, which takes no writes, but it is played as one that does",
                )
            } else if timeline(row).is_some_and(|own| Some(own) < newest) {
                Some("this member is on an older timeline, but is played as following the leader")
            } else {
                None
            };
            self.notes.extend(doubt.map(|doubt| Note::unjudged(&member.line, doubt)));
            self.scope = self.scope.or(name_at(row, "Cluster"));
            self.members.push(member);
        }
        if self.members.is_empty() {
            return Err(Error::at(place, "this list has no members; give it whole"));
        }
        if self.members.iter().all(|member| !member.is_leader) {
            let message = "no member is the leader, but the first is played as if it were";
            self.notes.push(Note::unjudged(&self.members[0].line, message));
        }
        Ok(self)
    }
}

impl Member {
    /// Reads a row of `patronictl list`, or a member in `GET /cluster`.
    pub fn of(row: &Yaml) -> Member {
        // `patronictl topology` draws a tree in this column.
        let name = text(row, "member") + &text(row, "name");
        let (name, role) = (name.trim_start_matches(['+', ' ']), text(row, "role").to_lowercase());
        Member {
            name: name.into(),
            address: text(row, "host"),
            is_leader: role.contains("leader"),
            is_synchronous: role.contains("sync") || role.contains("quorum"),
            lag: lag(row).unwrap_or(0),
            tags: field(row, "tags").cloned().unwrap_or_else(|| Yaml::map(&row.place)),
            line: source_line(&row.place, name),
        }
    }
}

fn text(row: &Yaml, name: &str) -> String {
    field(row, name).and_then(|it| it.data.text()).unwrap_or_default()
}

fn field<'a>(row: &'a Yaml, name: &str) -> Option<&'a Yaml> {
    row.entries().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

fn number(row: &Yaml, names: &[&str]) -> Option<u64> {
    names.iter().find_map(|name| text(row, name).parse().ok())
}

fn timeline(row: &Yaml) -> Option<u64> {
    number(row, &["TL", "timeline"])
}

/// Patroni's race goes by the lesser of what is not received and what is not replayed. `patronictl`
/// gives mebibytes, and the REST API bytes.
fn lag(row: &Yaml) -> Option<u64> {
    if field(row, "Member").is_none() {
        return number(row, &["lag"]);
    }
    let columns = ["Lag in MB", "Lag", "Receive Lag", "Replay Lag"];
    let least = columns.into_iter().filter_map(|name| number(row, &[name])).min()?;
    Some(least.saturating_mul(1 << 20))
}

/// A line without a member goes on with the tags of the one above.
fn add_row<'a>(
    rows: &mut Vec<Yaml>,
    cells: impl Iterator<Item = (&'a str, &'a str)>,
    place: &Place,
) -> Result<(), Error> {
    let (mut row, mut tags) = (Yaml::map(place), None);
    for (column, cell) in cells.filter(|(_, cell)| !cell.is_empty()) {
        match column {
            "Tags" => tags = Yaml::parse(&Text::new(cell, place))?.filter(Yaml::is_map),
            "Lag" if row.at(column).is_some() => {
                row.set("Replay Lag", Yaml::new(Data::Text(cell.into()), place));
            }
            _ => row.set(column, Yaml::new(Data::Text(cell.into()), place)),
        }
    }
    if row.at("Member").is_some() {
        rows.push(row);
    }
    if let (Some(row), Some(tags)) = (rows.last_mut(), tags) {
        tags.entries().for_each(|(key, value)| row.set(&format!("Tags.{key}"), value.clone()));
    }
    Ok(())
}
