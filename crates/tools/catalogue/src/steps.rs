//! The steps of a change, and the lines for the files. Only what is to be copied stands in a code
//! block.

use failsim_core::Process;
use failsim_report::{Page, listed};
use failsim_system::{Action, Edit, Expected, Instruction, Procedure, Step, TimeUnit, Words};
use serde_json::{Value, json};

/// The heading of the steps.
pub const STEPS_HEADING: &str = "The steps, in order";
/// The heading of the lines for the files.
pub const LINES_HEADING: &str = "The lines for the files";

/// Adds the steps, their further prices, and the lines for the files.
pub fn write_procedure(page: &mut Page, procedure: &Procedure, words: &Words) {
    page.heading(STEPS_HEADING);
    let advice = match has_placeholders(procedure) {
        true => format!(" {}", words.about_placeholders),
        false => String::new(),
    };
    page.paragraph(format!(
        "Type the commands {}. Finish a step on one process before the next. If a wait does not \
         end, stop there: the cluster is not as was assumed.{advice}",
        words.console
    ));
    for (number, Step { place, actions, .. }) in (1..).zip(&procedure.steps) {
        let instructions = merged(actions.iter().map(in_words));
        for (index, Instruction { text: instruction, lines: code }) in
            instructions.into_iter().enumerate()
        {
            let ending = ending(&code);
            match index {
                0 => page.item(format!("Step {number}, on {place}, {instruction}{ending}")),
                _ => page.detail(format!("Then {instruction}{ending}")),
            }
            if !code.is_empty() {
                page.code(code);
            }
        }
    }
    if !procedure.prices.is_empty() {
        page.paragraph(format!("Not in the figures: {}", procedure.prices.join(" ")));
    }
    write_files(page, procedure, words);
}

/// Whether anything that is to be copied has a `<placeholder>` in it.
fn has_placeholders(procedure: &Procedure) -> bool {
    let actions = procedure.steps.iter().flat_map(|step| &step.actions).map(in_words);
    let edits = procedure.edits.iter().map(|(_, edit)| edit_in_words(edit));
    actions.chain(edits).flat_map(|instruction| instruction.lines).any(|line| line.contains('<'))
}

/// What a scenario calls a server.
fn name(process: Process) -> String {
    match process {
        Process::Watcher(watcher) => watcher.to_string(),
        Process::Node(node) => node.to_string(),
        Process::Store(store) => store.to_string(),
        Process::Client(client) => client.to_string(),
    }
}

/// Joins neighbours that differ only in their lines.
fn merged(instructions: impl Iterator<Item = Instruction>) -> Vec<Instruction> {
    let mut merged: Vec<Instruction> = Vec::new();
    for next in instructions {
        match merged.last_mut() {
            Some(last) if last.text == next.text => last.lines.extend(next.lines),
            _ => merged.push(next),
        }
    }
    merged
}

fn in_words(action: &Action) -> Instruction {
    let (text, lines) = match action {
        Action::Other(instruction) => return instruction.clone(),
        Action::Run(command) => ("run".into(), vec![command.clone()]),
        Action::Await { command, shows } => {
            let condition = |(field, expected): &(&str, Expected)| match expected {
                Expected::Is(value) => format!("{field} is {value}"),
                Expected::AtLeast(least) => format!("{field} is at least {least}"),
            };
            let conditions = listed(&shows.iter().map(condition).collect::<Vec<_>>());
            let until = if shows.is_empty() { "it answers without an error" } else { &conditions };
            (format!("repeat this until {until}"), vec![command.clone()])
        }
        Action::Stop => ("stop it with its service manager".into(), Vec::new()),
        Action::Start => ("start it".into(), Vec::new()),
        Action::Edit(edit) => {
            let Instruction { text, lines } = edit_in_words(edit);
            let place = match edit {
                Edit::Remove(_) => "its file and those that it includes",
                Edit::Other(..) => "its settings",
                Edit::Set { .. } | Edit::Extend(..) => "its file",
            };
            (format!("in {place}, {text}"), lines)
        }
        Action::Copy { instruction, .. } => (instruction.clone(), Vec::new()),
        Action::DelayRestarts(delay) => (
            "delay restarts: with systemd, run `systemctl edit` on the server's unit and add"
                .into(),
            vec!["[Service]".into(), format!("RestartSec={}s", TimeUnit::Seconds.count(*delay))],
        ),
    };
    Instruction { text, lines }
}

fn edit_in_words(edit: &Edit) -> Instruction {
    let (text, line) = match edit {
        Edit::Other(instruction, _) => return instruction.clone(),
        Edit::Set { line, .. } => {
            ("put each line in place of any that sets the same, or else at the end".into(), line)
        }
        Edit::Extend(line, words) => {
            (format!("add this to the end of line {}", line.number), words)
        }
        Edit::Remove(start) => ("remove every line that begins like this".into(), start),
    };
    Instruction { text, lines: vec![line.clone()] }
}

/// The edits that count lines come first, since others may shift the lines.
fn ordered_edits(procedure: &Procedure) -> Vec<&(String, Edit)> {
    let mut edits: Vec<_> = procedure.edits.iter().collect();
    edits.sort_by_key(|(file, edit)| {
        (!matches!(edit, Edit::Extend(..)), matches!(edit, Edit::Set { .. }), file)
    });
    edits
}

/// Each instruction with all the files that need it.
fn file_edits(procedure: &Procedure) -> Vec<(Instruction, Vec<String>)> {
    let edits = ordered_edits(procedure);
    let mut groups: Vec<(Instruction, Vec<String>)> = Vec::new();
    for alike in edits.chunk_by(|a, b| a.0 == b.0) {
        for instruction in merged(alike.iter().map(|(_, edit)| edit_in_words(edit))) {
            match groups.iter_mut().find(|(known, _)| *known == instruction) {
                Some((_, files)) => files.push(alike[0].0.clone()),
                None => groups.push((instruction, vec![alike[0].0.clone()])),
            }
        }
    }
    groups
}

fn write_files(page: &mut Page, procedure: &Procedure, words: &Words) {
    if procedure.edits.is_empty() {
        return;
    }
    page.heading(LINES_HEADING);
    page.paragraph(procedure.about_edits.as_deref().unwrap_or(words.about_edits));
    for (Instruction { text, lines }, files) in file_edits(procedure) {
        page.item(format!("In {}, {text}{}", listed(&files), ending(&lines)));
        if !lines.is_empty() {
            page.code(lines);
        }
    }
}

/// What ends the sentence before these lines.
fn ending(lines: &[String]) -> &'static str {
    if lines.is_empty() { "." } else { ":" }
}

/// The lines that the files gain, each once.
pub fn procedure_lines(procedure: &Procedure) -> Vec<String> {
    let mut lines = Vec::new();
    for (_, edit) in procedure.edits.iter().filter(|(_, edit)| !matches!(edit, Edit::Remove(_))) {
        // The lines of one edit belong together.
        let text = edit_in_words(edit).lines.join("\n");
        if !text.is_empty() && !lines.contains(&text) {
            lines.push(text);
        }
    }
    lines
}

/// The steps, the edits and the further prices, for programs.
pub fn procedure_json(procedure: &Procedure) -> Value {
    let step = |Step { place, processes, actions }: &Step| {
        let processes =
            processes.iter().map(|(process, file)| json!({ "name": name(*process), "file": file }));
        json!({ "on": place, "processes": processes.collect::<Value>(), "actions": actions.iter().map(action).collect::<Value>() })
    };
    let edits = ordered_edits(procedure)
        .into_iter()
        .map(|(file, change)| json!({ "file": file, "edit": edit(change) }));
    json!({
        "steps": procedure.steps.iter().map(step).collect::<Value>(),
        "files": edits.collect::<Value>(),
        "unsimulated_prices": procedure.prices,
    })
}

fn action(action: &Action) -> Value {
    let condition = |(field, expected): &(&str, Expected)| match expected {
        Expected::Is(value) => json!({ "field": field, "is": value }),
        Expected::AtLeast(least) => json!({ "field": field, "at_least": least }),
    };
    match action {
        Action::Run(command) => json!({ "do": "run", "command": command }),
        Action::Await { command, shows } => {
            json!({ "do": "await", "command": command, "until": shows.iter().map(condition).collect::<Value>() })
        }
        Action::Other(Instruction { text, lines }) => {
            json!({ "do": "other", "instruction": text, "lines": lines })
        }
        Action::Stop => json!({ "do": "stop" }),
        Action::Start => json!({ "do": "start" }),
        Action::Edit(change) => json!({ "do": "edit", "edit": edit(change) }),
        Action::Copy { from, .. } => json!({ "do": "copy", "from": name(*from) }),
        Action::DelayRestarts(delay) => {
            json!({ "do": "delay_restarts", "seconds": TimeUnit::Seconds.count(*delay) })
        }
    }
}

fn edit(edit: &Edit) -> Value {
    match edit {
        Edit::Set { line, .. } => json!({ "set": line }),
        Edit::Extend(line, words) => json!({ "extend_line": line.number, "with": words }),
        Edit::Remove(start) => json!({ "remove": start }),
        Edit::Other(Instruction { text, lines }, _) => {
            json!({ "instruction": text, "lines": lines })
        }
    }
}
