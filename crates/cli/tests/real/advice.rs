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

use std::env;

use crate::batch::Batch;
use crate::lab::sandboxed;
use plan::Plan;

#[test]
fn every_kind_of_advice_works_as_promised() {
    sandboxed(|| {
        let wanted = env::var("FAILSIM_TEST_CASES").unwrap_or_default();
        let mut cases = cases::all();
        cases.retain(|case| wanted.split(',').any(|word| case.name.contains(word)));
        assert!(!cases.is_empty(), "no case is called {wanted}");

        // The labs mostly sleep, so all run at once.
        let labs = cases.len();
        Batch::of(cases.into_iter().map(|case| (case.name.into(), case)))
            .compute(|case| (Plan::of(&case), case))
            .run(labs, |(plan, case)| (trial::play(&case, &plan), plan, case))
            .compute(|(files, plan, case)| files.check(&case, &plan))
            .finish();
    });
}
