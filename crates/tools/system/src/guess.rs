//! What config files leave open.

/// An assumed fact that might well be otherwise. `D` is the type of a deployment.
#[derive(Clone, Debug)]
pub struct Guess<D> {
    /// What is assumed, as a sentence.
    pub assumed: String,
    /// The other case, as in "with 1 replica".
    pub otherwise: String,
    /// The flag or the files that settle it.
    pub settled_by: &'static str,
    /// The deployment in the other case.
    pub alternative: D,
}

impl<D> Guess<D> {
    /// Says that the guess matters, given what follows in the other case.
    pub fn warning(&self, consequence: &str) -> String {
        let Guess { assumed, otherwise, settled_by, .. } = self;
        format!("{assumed} But {otherwise}, {consequence}. Settle it with {settled_by}.")
    }

    /// The same guess with its alternative in another form.
    pub fn map<E>(self, convert: impl FnOnce(D) -> E) -> Guess<E> {
        let Guess { assumed, otherwise, settled_by, alternative } = self;
        Guess { assumed, otherwise, settled_by, alternative: convert(alternative) }
    }
}
