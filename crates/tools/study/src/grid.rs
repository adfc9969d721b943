//! Every combination of the values that a study varies.

use failsim_core::{Document, ScenarioError};

use crate::axis::{Axis, MAX_SETTINGS};

/// Why there is no grid.
#[derive(Debug, thiserror::Error)]
pub enum GridError {
    /// It is too large.
    #[error(
        "the grid has {0:.0} settings, and the limit is {MAX_SETTINGS}; vary fewer keys or take larger steps"
    )]
    TooLarge(f64),
    /// Two axes set one key, under whatever spelling.
    #[error("`{0}` is varied twice; give all of its values in one list")]
    Repeated(String),
    /// One combination makes no valid scenario.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
}

/// One point of a grid.
#[derive(Clone, Debug)]
pub struct GridPoint {
    /// Its value on each axis.
    pub values: Vec<String>,
    /// The scenario with those values.
    pub document: Document,
}

/// Every combination of the axes' values, the last axis changing fastest.
///
/// # Errors
/// If the grid is too large, a key leads nowhere, or one axis undoes another.
pub fn grid(base: &Document, axes: &[Axis]) -> Result<Vec<GridPoint>, GridError> {
    let size: f64 = axes.iter().map(|axis| axis.values.len() as f64).product();
    if size > MAX_SETTINGS as f64 {
        return Err(GridError::TooLarge(size));
    }
    // Each setting comes with the keys that it has set so far, in their plain spelling.
    let mut settings = vec![(GridPoint { values: Vec::new(), document: base.clone() }, Vec::new())];
    for Axis { key, values } in axes {
        let combine = |(setting, varied): &(GridPoint, Vec<String>), value: &String| {
            let mut next = setting.clone();
            next.values.push(value.clone());
            next.document.set(key, value, &format!("--vary {key}={value}"))?;
            let plain = next.document.last_set().unwrap_or_default();
            let is_within =
                |inner: &str, outer: &str| format!("{inner}.").starts_with(&format!("{outer}."));
            let is_undone = |earlier: &&String| {
                is_within(earlier, &plain)
                    || is_within(&plain, earlier) && setting.document.states(&plain)
            };
            match varied.iter().find(is_undone) {
                Some(earlier) => Err(GridError::Repeated(earlier.clone())),
                None => Ok((next, [varied.as_slice(), &[plain]].concat())),
            }
        };
        let combined =
            settings.iter().flat_map(|setting| values.iter().map(|value| combine(setting, value)));
        settings = combined.collect::<Result<_, _>>()?;
    }
    Ok(settings.into_iter().map(|(setting, _)| setting).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_one_key_under_two_spellings() {
        let base = Document::parse("test", "clients = [{ kind = 'pinned' }]").unwrap();
        let is_repeated = |axes: [&str; 2]| {
            matches!(
                grid(&base, &axes.map(|axis| axis.parse().unwrap())),
                Err(GridError::Repeated(_))
            )
        };
        for axes in [
            ["detector.down_after=1s", "Detector.down-after=2s"],
            ["clients.pinned.timeout=1s", "clients[0].timeout=2s"],
            ["network.loss=0", "network={latency='1ms'}"],
            ["network={loss=0}", "network.loss=0.1"],
        ] {
            assert!(is_repeated(axes), "{axes:?}");
        }
        assert!(!is_repeated(["network={loss=0}", "network.latency=1ms"]));
    }
}
