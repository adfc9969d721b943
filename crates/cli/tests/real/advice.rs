//! Is the advice safe to follow? Each kind is carried out to the letter on a real cluster under writes.
//!
//! The operator knows nothing but the plan. `FAILSIM_TEST_CASES=WORD,...` picks the cases whose names
//! contain one of the words.

mod case;
mod cases;
mod cluster;
mod compose;
mod edit;
mod operator;
mod placeholders;
mod plan;
mod promise;
mod trial;

use std::{env, thread};

use crate::lab::sandboxed;

#[test]
fn every_kind_of_advice_works_as_promised() {
    sandboxed(|| {
        let wanted = env::var("FAILSIM_TEST_CASES").unwrap_or_default();
        let mut cases = cases::all();
        cases.retain(|case| wanted.split(',').any(|word| case.name.contains(word)));
        assert!(!cases.is_empty(), "no case is called {wanted}");

        // The labs mostly sleep, so all run at once. A panic names its case, and spares the others.
        let begin = |case: case::Case| {
            let thread = thread::Builder::new().name(case.name.into());
            (case.name, thread.spawn(move || trial::play(&case)).unwrap())
        };
        let trials: Vec<_> = cases.into_iter().map(begin).collect();
        let failed =
            trials.into_iter().filter_map(|(name, trial)| trial.join().err().and(Some(name)));
        let failed: Vec<_> = failed.collect();
        assert!(failed.is_empty(), "the advice failed in {failed:?}");
    });
}
