//! From measured times to the scenario that is predicted.

use failsim_core::{Document, Scenario, Time};

use crate::scenario::plan;
use crate::timings::{Timings, adopt};

#[test]
fn the_prediction_takes_the_times_of_the_scenario_or_else_of_the_warm_up() {
    let text = "cluster = { data_size = '100MB', persistence = 'log', load_time = '9s' }";
    let mut document = Document::parse("a test", text).unwrap();
    let trial = |millis: i64| Timings {
        loads: vec![-9_000_000..-1, 0..millis * 1000],
        saves: (millis == 1).then_some(0..700_000).into_iter().collect(),
        copies: std::iter::once(-3_000_000..-1_000_000).collect(),
        syncs: Vec::new(),
    };
    let trials: Vec<_> = (1..=19).map(trial).collect();
    let asked = Scenario::new(&document).unwrap();
    let settings = adopt(&trials.iter().collect::<Vec<_>>(), plan(&asked), &mut document).unwrap();
    let loads = "['1ms', '3ms', '5ms', '7ms', '9ms', '11ms', '13ms', '15ms', '17ms', '19ms']";
    let others = "cluster.save_time=['700ms'] cluster.sync_speed=50000kB";
    assert_eq!(settings.join(" "), format!("cluster.load_time={loads} {others}"));
    let predicted = Scenario::new(&document).unwrap();
    let plan = plan(&predicted);
    assert_eq!((plan.load_time.high(), plan.copy_time), (Time::millis(19), Time::secs(2)));
    assert!(!plan.settings.cluster.saves_beside_log());
}
