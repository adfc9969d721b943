use failsim_core::{Document, Node, Process, Scenario, Watcher};
use failsim_reconcilers as _;
use failsim_redis_config::mapping::directives_of;
use failsim_redis_database as _;

fn lines(scenario: &str, process: impl Into<Process>) -> Vec<String> {
    let scenario = Scenario::new(&Document::parse("", scenario).unwrap()).unwrap();
    let directives = directives_of(&scenario, process.into()).into_iter();
    directives.map(|(mapping, argument)| format!("{} {argument}", mapping.directive)).collect()
}

#[test]
fn each_process_gets_its_own_values_in_the_units_of_its_directives() {
    let scenario = "elector = 'sentinel'\ndetector.down_after = ['1s', '2.5s', '3s']\n\
                    cluster.persistence = ['log', 'none', 'log']\nwrite_guard.max_lag = '1min'";
    let (sentinel, node) = (lines(scenario, Watcher(1)), lines(scenario, Node(1)));
    assert_eq!(sentinel[..2], ["sentinel monitor 2", "sentinel down-after-milliseconds 2500"]);
    assert!(node.contains(&"min-replicas-max-lag 60".into()), "{node:?}");
    assert!(node.contains(&"appendonly no".into()), "{node:?}");
}
