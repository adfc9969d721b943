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
    line.trim().trim_matches('|').split('|').map(str::trim)
}

impl Listing {
    /// Reads the table in a text and blanks its lines, since a paste may hold the settings too.
    pub(super) fn take_table(text: &mut Text) -> Result<Option<Listing>, Error> {
        let is_heading = |line: &&Line| {
            ["Member", "Role"].iter().all(|it| cells(&line.text).any(|cell| cell == *it))
        };
        let Some(heading) = text.lines.iter().find(is_heading).cloned() else { return Ok(None) };
        let (mut listing, mut rows) = (Listing::default(), Vec::<Yaml>::new());
        for Line { text, place, .. } in &mut text.lines {
            let content = text.trim();
            if content == PAUSED {
                listing.note_pause(place, PAUSED);
            } else if content.starts_with('+') {
                let title = content.split_once("luster: ").and_then(|(_, it)| it.split(' ').next());
                listing.scope = listing.scope.or(title.map(printable));
            } else if !content.starts_with('|') {
                continue;
            } else if place.line > heading.place.line {
                add_row(&mut rows, cells(&heading.text).zip(cells(content)), place)?;
            }
            text.clear();
        }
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
        for row in rows {
            let text = |key| field(row, key).and_then(|it| it.data.text()).unwrap_or_default();
            // `patronictl topology` draws a tree in this column.
            let name = (text("member") + &text("name")).trim_start_matches(['+', ' ']).to_owned();
            let is_leader = text("role").to_lowercase().contains("leader");
            if self.members.iter().any(|other| other.name == name || is_leader && other.is_leader) {
                return Err(Error::at(
                    &row.place,
                    "a second list or group begins here; give one list of one cluster",
                ));
            }
            if !["running", "streaming", ""].contains(&text("state").as_str()) {
                let message =
                    "this member is neither streaming nor running, but is played as healthy";
                self.notes.push(Note::unjudged(&source_line(&row.place, &name), message));
            }
            self.scope = self.scope.or(name_at(row, "Cluster"));
            let tags = field(row, "tags").cloned().unwrap_or_else(|| Yaml::map(&row.place));
            self.members.push(Member { name, address: text("host"), is_leader, tags });
        }
        if self.members.is_empty() {
            return Err(Error::at(place, "this list has no members; give it whole"));
        }
        Ok(self)
    }
}

fn field<'a>(row: &'a Yaml, name: &str) -> Option<&'a Yaml> {
    row.entries().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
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
