//! The interpreter against real shells, on unknown values, and at its limits.

mod limits;
mod real;
mod unknowns;

use failsim_shell::{Invocation, Machine, Place, Text, Trace, Word};

fn place(file: &str, line: usize) -> Place {
    Place { file: file.into(), line }
}

fn words(texts: &[&str]) -> Vec<Word> {
    texts.iter().map(|&text| Word { text: text.into(), place: place("script", 1) }).collect()
}

/// A machine whose files are named after their paths.
fn machine(files: &[(&str, &str)], variables: &[(&str, &str)]) -> Machine {
    let mut machine = Machine::default();
    for (path, text) in files {
        machine.disk.write(path.to_string(), Text::new(text, &place(path, 1)));
    }
    for &(name, text) in variables {
        machine.environment.insert(name.into(), Word { text: text.into(), place: place(name, 1) });
    }
    machine
}

fn bash(machine: &mut Machine, script: &str) -> Trace {
    machine.trace(&words(&["bash", "-c", script]))
}

fn arguments(invocation: &Invocation) -> Vec<&str> {
    invocation.arguments.iter().map(|word| word.text.as_str()).collect()
}
