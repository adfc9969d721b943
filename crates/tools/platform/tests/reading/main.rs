//! Reads small projects and manifests, and looks at the containers that come of them.

mod ansible;
mod compose;
mod dockerfile;
mod forms;
mod jinja;
mod kubernetes;
mod kustomization;
mod limits;

use std::fs;
use std::path::{Path, PathBuf};

use failsim_platform::{Container, Error, Form, Reading, Storage, Workload, form_of, read};
use failsim_shell::Invocation;
use tempfile::TempDir;

/// A folder of files.
struct Folder(TempDir);

impl Folder {
    fn new(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("shop").join(name)
    }

    fn read(&self, names: &[&str], variables: &[(&str, &str)]) -> Result<Reading, Error> {
        let load = |name: &&str| (self.path(name), fs::read_to_string(self.path(name)).unwrap());
        let files: Vec<_> = names.iter().map(load).collect();
        let files: Vec<_> = files.iter().map(|(path, text)| with_form(path, text)).collect();
        read(
            &files,
            &variables.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
            |_| false,
        )
    }
}

fn with_form<'a>(path: &'a Path, text: &'a str) -> (&'a Path, &'a str, Form) {
    (path, text, form_of(path, text).expect("the file should have a form"))
}

/// Reads the first of some files, with the others beside it.
fn project(files: &[(&str, &str)]) -> Reading {
    Folder::new(files).read(&[files[0].0], &[]).unwrap()
}

fn piped(text: &str) -> Result<Reading, Error> {
    read(&[with_form(Path::new("-"), text)], &Default::default(), |_| false)
}

fn error(text: &str) -> String {
    piped(text).err().expect("the file should be refused").to_string()
}

fn workload<'a>(reading: &'a Reading, name: &str) -> &'a Workload {
    reading.workloads.iter().find(|workload| workload.name == name).unwrap()
}

fn container<'a>(reading: &'a Reading, name: &str) -> &'a Container {
    &workload(reading, name).instances[0].containers[0]
}

/// The last program that a workload's first container starts.
fn server<'a>(reading: &'a Reading, name: &str) -> &'a Invocation {
    container(reading, name).start.invocations.last().unwrap()
}

fn arguments(invocation: &Invocation) -> Vec<&str> {
    invocation.arguments.iter().map(|word| word.text.as_str()).collect()
}

fn variable<'a>(invocation: &'a Invocation, name: &str) -> &'a str {
    invocation.environment.get(name).map_or("unset", |word| &word.text)
}

/// Each line of a file in the container, with the number of the line that it was written on.
fn lines<'a>(invocation: &'a Invocation, path: &str) -> Vec<(usize, &'a str)> {
    let text = invocation.disk.read(path).unwrap_or_else(|| panic!("{path} is not there"));
    text.lines.iter().map(|line| (line.place.line, line.text.as_str())).collect()
}

fn contents(invocation: &Invocation, path: &str) -> String {
    lines(invocation, path).iter().map(|(_, text)| *text).collect::<Vec<_>>().join("\n")
}

fn mounts(container: &Container) -> Vec<(&str, Storage, bool)> {
    container.mounts.iter().map(|mount| (&*mount.path, mount.storage, mount.is_missing)).collect()
}

fn grave_remarks(reading: &Reading) -> Vec<&str> {
    let grave = reading.remarks.iter().filter(|remark| remark.is_grave);
    grave.map(|remark| remark.message.as_str()).collect()
}
