//! The lines that a template writes, whichever way its open conditions go.

use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub(super) struct Written {
    pub(super) text: String,
    /// The same with a placeholder for each variable that is empty.
    pub(super) padded: String,
    /// The template's line where it begins.
    pub(super) number: usize,
    pub(super) is_certain: bool,
    /// The same in the versions of one line that differ only after its first word. 0 while blank.
    origin: usize,
}

pub(super) struct Output {
    done: Vec<Written>,
    /// Each version of the line that is being written.
    pub(super) open: Vec<Written>,
    /// How many open conditions enclose what is being written.
    pub(super) doubts: usize,
    /// What is to blame for the first unknown value or open condition.
    pub(super) cause: Option<String>,
    origins: usize,
}

impl Default for Output {
    fn default() -> Self {
        let open = vec![Written::default()];
        Self { done: Vec::new(), open, doubts: 0, cause: None, origins: 0 }
    }
}

impl Output {
    /// Writes text that has a line feed at its end or none, from the template's line `number`.
    pub(super) fn write(&mut self, text: &str, number: usize) {
        let is_certain = self.doubts == 0 && self.open.len() == 1;
        for line in &mut self.open {
            if line.origin == 0 && !text.trim().is_empty() {
                self.origins += 1;
                (line.origin, line.number, line.is_certain) = (self.origins, number, is_certain);
            }
            line.text += text.trim_end_matches('\n');
            line.padded += text.trim_end_matches('\n');
        }
        if text.ends_with('\n') {
            self.done.extend(std::mem::replace(&mut self.open, vec![Written::default()]));
        }
    }

    /// Adds the versions of the open line that another branch has left.
    pub(super) fn join(&mut self, others: Vec<Written>) {
        let own = std::mem::replace(&mut self.open, others);
        for line in own {
            let is_same =
                |it: &Written| it.origin == line.origin && it.text.trim() == line.text.trim();
            if !self.open.iter().any(is_same) {
                self.open.push(line);
            }
        }
    }

    /// All as one text, unless it depends on an open condition.
    pub(super) fn text(&self) -> Option<String> {
        let lines = || self.done.iter().chain(&self.open);
        let is_sure = self.open.len() == 1 && lines().all(|it| it.is_certain || it.origin == 0);
        is_sure.then(|| Vec::from_iter(lines().map(|line| line.text.as_str())).join("\n"))
    }

    /// The lines that are not blank. A line with several versions is uncertain in each.
    pub(super) fn finish(self) -> Vec<Written> {
        let (mut lines, mut versions) = (Vec::<Written>::new(), BTreeMap::<_, Vec<usize>>::new());
        for mut line in self.done.into_iter().chain(self.open).filter(|line| line.origin != 0) {
            let earlier = versions.entry(line.origin).or_default();
            if earlier.iter().all(|&index| lines[index].text.trim() != line.text.trim()) {
                if let Some(&first) = earlier.first() {
                    (lines[first].is_certain, line.is_certain) = (false, false);
                }
                earlier.push(lines.len());
                lines.push(line);
            }
        }
        lines
    }
}
