//! The loop under each elector, and how its cost scales.

use criterion::{Criterion, criterion_main};
use failsim_core::{Family, Scenario};

/// Times one run after another of a built-in scenario.
fn time(criterion: &mut Criterion, name: &str, builtin: &str, settings: &[(&str, &str)]) {
    let mut document = failsim_scenarios::find(builtin).expect("it is built in").document();
    settings.iter().for_each(|(key, value)| document.set(key, value, key).expect("the key exists"));
    let scenario = Scenario::new(&document).unwrap_or_else(|error| panic!("{name}: {error}"));
    let (mut simulator, mut seeds) = (scenario.simulator(), 0..);
    criterion.bench_function(name, |bencher| {
        bencher.iter(|| simulator.run(seeds.next().unwrap_or_default()).unavailable);
    });
}

fn benches() {
    let criterion = &mut Criterion::default().configure_from_args();
    for about in Family::Elector.strategies().iter().map(|elector| elector.about) {
        let elector = about.name;
        let textbook = (!about.needs_real_nodes).then_some("textbook");
        for builtin in textbook.into_iter().chain(["crash", "flaky"]) {
            time(criterion, &format!("{builtin}/{elector}"), builtin, &[("elector", elector)]);
        }
        let crowd = [("elector", elector), ("cluster.watchers", "51")];
        time(criterion, &format!("crash-51-watchers/{elector}"), "crash", &crowd);
    }
    for rate in ["10", "1000000"] {
        time(
            criterion,
            &format!("write-rate/{rate}"),
            "crash",
            &[("clients.0.writes_per_second", rate)],
        );
    }
    for (name, down_after, loss) in
        [("20s", "20s", "0"), ("200s", "200s", "0"), ("loss", "20s", "0.002")]
    {
        let settings = [
            ("elector", "sentinel"),
            ("duration", "20min"),
            ("detector.down_after", down_after),
            ("network.loss", loss),
        ];
        time(criterion, &format!("wait/{name}"), "crash", &settings);
    }
    time(criterion, "1000-faults/year", "year", &[]);
    let month = [
        ("duration", "1month"),
        ("faults.0.every", "55min"),
        ("faults.1.every", "7h"),
        ("faults.2.every", "7h"),
    ];
    time(criterion, "1000-faults/month", "year", &month);
    for (name, sentinels, down_after) in
        [("stock", 3, "30s"), ("5s", 3, "5s"), ("17-sentinels", 17, "30s")]
    {
        let line = format!(
            "audit --sentinels {sentinels} --set elector.quorum={} --set detector.down_after={down_after}",
            sentinels / 2 + 1
        );
        let mut group = criterion.benchmark_group("audit");
        group.sample_size(10).bench_function(name, |b| {
            b.iter(|| failsim::capture(line.split(' ')).expect("the audit runs"))
        });
    }
    criterion
        .bench_function("heartbeat-5", |b| b.iter(|| failsim_benches::on_failsim::play(100, 1)));
}

criterion_main!(benches);
