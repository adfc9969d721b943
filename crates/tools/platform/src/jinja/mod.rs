//! Renders a Jinja template of which only some variables are known.
//!
//! MiniJinja parses it, and works out every operator, filter and test. Its own engine must take one
//! branch of each condition, so the tree is walked here, where a value can be unknown.

mod expression;
mod filters;
mod item;
mod lookup;
mod output;
mod renderer;
mod statement;
mod unknown;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use failsim_shell::{Line, Place};

use self::renderer::{Renderer, Source, Stop};
use crate::ansible::{Role, Values};
use crate::error::Error;
use crate::workload::Variables;

/// A line that a template writes.
pub struct Rendered {
    /// The line, placed where it begins in the template. An unknown value is `{{ NAME }}`, and one
    /// that is computed from it has a digest after the name. If a filter or a function is what is
    /// unknown, the name ends in `()`. A statement that is not followed is `{% … %}`.
    pub line: Line,
    /// Its text with `{{ NAME }}` for each variable that is empty, as one to be overridden often is.
    pub padded: String,
    /// Whether it falls back on a default, though the variable may be set elsewhere.
    pub has_default: bool,
    /// The tag that wrote each placeholder from its line of the template, without literals that could
    /// be secrets. Only the first line that comes from there has them.
    pub tags: BTreeMap<String, String>,
}

/// Whether a file is a Jinja template, by its name or else by its tags.
pub fn is_jinja(path: &Path, text: &str) -> bool {
    let lines = || text.lines().map(str::trim_start).filter(|line| !line.starts_with('#'));
    let is_statement = |line: &str| line.starts_with("{%") || line.contains("{% end");
    path.extension().is_some_and(|end| ["j2", "jinja", "jinja2"].iter().any(|it| end == *it))
        || lines().any(is_statement)
        // Go's templates have the same braces.
        || lines().any(|line| line.contains("{{")) && Source::new(text, false).parse().is_ok()
}

/// Renders the template at `path`. The `given` variables count first, then the `named` files from
/// the last to the first, then the role that it is part of. It includes and runs nothing.
pub fn render_jinja(
    path: &Path,
    text: &str,
    given: &Variables,
    named: &[Values],
) -> Result<Vec<Rendered>, Error> {
    render(Renderer::new(&Role::of(path), named, given), path, text)
}

/// The lines of a template that a file which cannot be read, such as a vault, could add or change.
/// Each variable that such a file could set is unknown in them.
pub fn lines_open_to_unread_files(
    role: &Role,
    path: &Path,
    text: &str,
    given: &Variables,
    named: &[Values],
) -> Result<Vec<Line>, Error> {
    if !role.project.agreed.has_unread {
        return Ok(Vec::new());
    }
    let lines = |fears_unread| {
        let mut renderer = Renderer::new(role, named, given);
        renderer.fears_unread = fears_unread;
        render(renderer, path, text).map(|all| all.into_iter().map(|it| it.line))
    };
    let key = |line: &Line| (line.place.line, line.text.clone(), line.is_certain);
    let usual: BTreeSet<_> = lines(false)?.map(|line| key(&line)).collect();
    Ok(lines(true)?.filter(|line| !usual.contains(&key(line))).collect())
}

fn render(mut renderer: Renderer, path: &Path, text: &str) -> Result<Vec<Rendered>, Error> {
    let place = |line| Place { file: path.display().to_string().into(), line };
    let source = Source::new(text, trims_blocks(text, renderer.role));
    let refuse = |stop: Stop, line| Error::at(&place(line), stop.to_string());
    let template = source.parse().map_err(|(stop, line)| refuse(stop, line))?;
    renderer.take_item(path).map_err(|stop| refuse(stop, 1))?;
    renderer.run(&template, &source).map_err(|stop| refuse(stop, renderer.line))?;
    let lines = renderer.output.finish().into_iter().map(|it| Rendered {
        line: Line { text: it.text, place: place(it.number), is_certain: it.is_certain },
        padded: it.padded,
        tags: renderer.tags.remove(&it.number).unwrap_or_default(),
        has_default: renderer.defaults.contains(&it.number),
    });
    Ok(lines.collect())
}

/// Ansible drops the line feed after a statement, unless the first line says otherwise. Salt and
/// plain Jinja keep it, so their templates drop the one before, with `{%-`.
fn trims_blocks(text: &str, role: &Role) -> bool {
    let header = text.lines().next().and_then(|line| line.strip_prefix("#jinja2:"));
    let header = header.unwrap_or_default().to_lowercase().replace([' ', '"', '\''], "");
    let is_ansible =
        !role.files.is_empty() || !role.template_tasks.is_empty() || text.contains("ansible_");
    is_ansible && !header.contains("trim_blocks:false")
}
