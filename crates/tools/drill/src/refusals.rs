//! The list of all that real servers cannot play in a scenario.

use crate::error::Error;

/// Collects every setting that cannot be played, so that the user needs only one more try.
#[derive(Default)]
pub struct Refusals {
    lines: Vec<String>,
}

impl Refusals {
    /// Refuses the scenario's `key`. `why` ends with the remedy.
    pub fn add(&mut self, key: &str, why: &str) {
        self.lines.push(format!("\n- {key}: {why}"));
    }

    /// Refuses `key` unless it `is_playable`.
    pub fn unless(&mut self, is_playable: bool, key: &str, why: &str) {
        if !is_playable {
            self.add(key, why);
        }
    }

    /// Refuses `key` if it `is_set`, since it stands for something that one process denies another.
    pub fn access_rule(&mut self, is_set: bool, key: &str) {
        let why = "a drill passes on no passwords, renamed commands or ids; remove it, or mend the \
                   config lines that `failsim audit` names";
        self.unless(!is_set, key, why);
    }

    pub(crate) fn into_result(self) -> Result<(), Error> {
        if self.lines.is_empty() {
            return Ok(());
        }
        let lines = self.lines.concat();
        Err(Error::Refused(format!("real servers cannot play this scenario:{lines}")))
    }
}
