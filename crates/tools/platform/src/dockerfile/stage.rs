//! One stage of a build, and the instructions that need nothing from outside it.

use failsim_shell::{Disk, Environment, Place};

use super::instructions::{Instruction, templates};
use crate::context::Context;
use crate::error::Error;
use crate::interpolate::{interpolate, placeholder};
use crate::launch::{Launch, Volume};
use crate::workload::Storage;

/// The search path of nearly every image.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub(super) struct Stage {
    pub(super) name: Option<String>,
    pub(super) launch: Launch,
    /// The variables that last only as long as the build.
    pub(super) arguments: Environment,
    shell: Vec<String>,
    has_own_command: bool,
}

impl Stage {
    pub(super) fn new(launch: Launch, name: Option<String>) -> Stage {
        let shell = vec!["/bin/sh".to_owned(), "-c".to_owned()];
        Stage { name, launch, arguments: Environment::new(), shell, has_own_command: false }
    }

    /// Fills in variables. One that is unset here may be the base image's, so it is a placeholder.
    pub(super) fn fill(
        &self,
        template: &str,
        place: &Place,
        context: &mut Context,
    ) -> Result<String, Error> {
        let lookup = |name: &str| {
            let word = self.launch.machine.environment.get(name).or(self.arguments.get(name));
            word.map(|word| word.text.clone()).or((name == "PATH").then(|| DEFAULT_PATH.into()))
        };
        // A Dockerfile has a few more forms, such as `${NAME%.*}`.
        let text = interpolate(template, &lookup, place).unwrap_or_else(|_| placeholder("ARG"));
        context.spend(text.len(), place)?;
        Ok(text)
    }

    /// An instruction's arguments, with variables filled in.
    pub(super) fn words(
        &self,
        instruction: &Instruction,
        context: &mut Context,
    ) -> Result<Vec<String>, Error> {
        let words = instruction.list().unwrap_or_else(|| templates(&instruction.arguments, true));
        words.iter().map(|word| self.fill(word, &instruction.place, context)).collect()
    }

    /// `given` has the build's arguments, and `global` those declared before any stage.
    pub(super) fn apply(
        &mut self,
        instruction: &Instruction,
        given: &Environment,
        global: &Environment,
        context: &mut Context,
    ) -> Result<(), Error> {
        let place = &instruction.place;
        match instruction.name.as_str() {
            "ARG" => {
                for word in self.words(instruction, context)? {
                    let (name, default) = match word.split_once('=') {
                        Some((name, default)) => (name, Some(instruction.word(default))),
                        None => (word.as_str(), global.get(&word).cloned()),
                    };
                    // An argument that is passed on from an unset variable is not passed at all.
                    let given = given.get(name).filter(|word| word.text != placeholder(name));
                    if let Some(value) = given.cloned().or(default) {
                        context.spend(value.text.len(), place)?;
                        self.arguments.insert(name.to_owned(), value);
                    }
                }
            }
            "ENV" => self.set_variables(instruction, context)?,
            "WORKDIR" => {
                let path = self.words(instruction, context)?.join(" ");
                let directory = &mut self.launch.machine.directory;
                *directory = Disk::resolve(directory, &path);
                context.spend(directory.len(), place)?;
            }
            "RUN" => self.run(instruction, context)?,
            "SHELL" => self.shell = instruction.list().unwrap_or_else(|| self.shell.clone()),
            "CMD" => {
                self.launch.command = instruction.command(&self.shell);
                self.has_own_command = true;
            }
            "ENTRYPOINT" => {
                self.launch.entrypoint = Some(instruction.command(&self.shell));
                if !self.has_own_command {
                    self.launch.command.clear();
                }
            }
            "VOLUME" => {
                for path in self.words(instruction, context)? {
                    context.spend(self.launch.volumes.len(), place)?;
                    self.launch.mount(Volume::new(&path, Storage::Lasting, place));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// `ENV A=1 B=2`, or the older `ENV A all the rest`.
    fn set_variables(
        &mut self,
        instruction: &Instruction,
        context: &mut Context,
    ) -> Result<(), Error> {
        let words = match instruction.arguments.split_once(char::is_whitespace) {
            Some((name, rest)) if !name.contains('=') => {
                let value = templates(rest.trim(), false).concat();
                vec![format!("{name}={}", self.fill(&value, &instruction.place, context)?)]
            }
            _ => self.words(instruction, context)?,
        };
        let pairs = words.iter().filter_map(|word| word.split_once('='));
        let pairs = pairs.map(|(name, value)| (name.to_owned(), instruction.word(value)));
        self.launch.machine.environment.extend(pairs);
        Ok(())
    }

    fn run(&mut self, instruction: &Instruction, context: &mut Context) -> Result<(), Error> {
        let mut during = self.arguments.clone();
        during.extend(self.launch.machine.environment.clone());
        let lasting = std::mem::replace(&mut self.launch.machine.environment, during);
        let command = instruction.command(&self.shell);
        let trace = self.launch.trace(&command, &instruction.place, context)?;
        self.launch.add_gaps(&trace.gaps);
        self.launch.machine.environment = lasting;
        Ok(())
    }
}
