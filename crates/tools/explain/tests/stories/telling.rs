//! The words, and the figures in them.

use std::num::NonZeroUsize;

use failsim_core::Time;
use failsim_explain::{Detail, Focus, Story, worst_seed};
use failsim_report::Markup;
use failsim_study::{Metric, Seeds};

use crate::{scenario, story};

fn text(story: &Story) -> String {
    story.page(false).render(Markup::Text)
}

#[test]
fn a_split_brain_reads_as_a_story() {
    insta::assert_snapshot!(text(&story(
        "partition",
        &[("elector", "sentinel")],
        Detail::Milestones
    )));
}

#[test]
fn every_story_agrees_with_the_books_of_an_untraced_run() {
    for name in failsim_scenarios::all().map(|builtin| builtin.name).filter(|&name| name != "year")
    {
        let scenario = scenario(name, &[]);
        for seed in 1..=5 {
            let story = Story::new(&scenario, seed, Focus::default()).unwrap();
            let (outcome, json) =
                (scenario.simulator().run(seed).clone(), serde_json::json!(story.json()));
            assert_eq!(story.outcome(), &outcome, "{name}");
            let sum = |list: &str, of: &dyn Fn(&serde_json::Value) -> Option<f64>| {
                json[list].as_array().unwrap().iter().map(|item| of(item).unwrap()).sum::<f64>()
            };
            if let Some(totals) = outcome.write_totals.filter(|_| name != "textbook") {
                let lost = sum("losses", &|loss| loss["count"].as_f64());
                assert_eq!(lost as u64 + totals.reconciled.overwritten, totals.lost(), "{name}");
                let split =
                    sum("two_primaries", &|s| Some(s["until"].as_f64()? - s["from"].as_f64()?));
                assert!(
                    (split - outcome.two_primaries.in_units_of(Time::millis(1))).abs() < 1e-3,
                    "{name}"
                );
            }
            let total =
                |times: &mut dyn Iterator<Item = Time>| times.fold(Time::ZERO, |a, b| a + b);
            for outage in story.outages() {
                assert!(
                    outage.stages.is_none_or(|all| total(&mut all.into_iter()) == outage.length())
                );
            }
            if outcome.clients.len() <= 1 {
                let lengths = &mut story.outages().iter().map(|outage| outage.length());
                assert_eq!(total(lengths), outcome.unavailable, "{name}, seed {seed}");
            }
        }
    }
}

#[test]
fn each_stage_takes_what_its_setting_says() {
    let settings = [
        ("standby", "cold"),
        ("standby.load_time", "7s"),
        ("elector.election_time", "400ms"),
        ("network.latency", "10ms"),
        ("cluster.watcher_hosts", "['a', 'b', 'c']"),
    ];
    let story = story("crash", &settings, Detail::Milestones);
    let [detection, election, promotion, load, client] = story.outages()[0].stages.unwrap();
    assert!((Time::secs(1)..Time::secs(3)).contains(&detection));
    // A survey and an order, each there and back. The node loads while its answer travels.
    assert_eq!([election, promotion, load], [400, 40, 6990].map(Time::millis));
    assert_eq!(client, Time::ZERO, "it has been waiting at the new primary");
}

#[test]
fn a_stalled_failover_names_its_rule() {
    let never = story("two-hosts", &[], Detail::Milestones);
    let rule = never.outcome().obstacle.unwrap();
    assert!(rule.starts_with("majority") && never.conclusion()[1].contains(rule));
    let pause = "{ kind = 'pause', target = ['node-2', 'node-3'], at = '25s', lasts = '20s' }";
    let slow = story("crash", &[("faults.1", pause)], Detail::Milestones);
    assert_eq!(
        slow.outages()[0].rule,
        Some("too few replicas that may be promoted answer the winner")
    );
    assert_eq!(
        story("crash", &[("elector", "sentinel")], Detail::Milestones).outages()[0].rule,
        None
    );
}

fn rule_of_the_longest_outage(story: &Story) -> Option<&'static str> {
    story.outages().iter().max_by_key(|outage| outage.length()).unwrap().rule
}

#[test]
fn a_failover_that_waits_for_tilt_blames_it() {
    let rule = rule_of_the_longest_outage(&story("tilt", &[], Detail::Milestones));
    assert!(rule.unwrap().starts_with("TILT"), "{rule:?}");
}

#[test]
fn a_crashed_client_is_not_put_down_to_the_failover() {
    let crash = "{ kind = 'crash', target = 'following', at = '29s', lasts = '10s' }";
    let story = story("crash", &[("faults.1", crash)], Detail::Milestones);
    let [outage] = story.outages() else { panic!("{:?}", story.outages()) };
    assert!(outage.is_client_down && outage.stages.is_none() && outage.from == Time::secs(29));
}

#[test]
fn a_rule_that_a_promotion_got_past_is_not_blamed_later() {
    let faults = "[{ kind = 'pause', target = ['node-2', 'node-3'], at = '1s', lasts = '9s' },
        { kind = 'crash', target = 'primary', at = '2s' },
        { kind = 'cut', from = 'following', to = ['node-2', 'node-3'], at = '30s' }]";
    let story = story("crash", &[("faults", faults)], Detail::Milestones);
    assert!(story.outages()[0].rule.unwrap().starts_with("too few replicas"));
    assert!(story.outcome().obstacle.unwrap().starts_with("no client can reach"));
}

#[test]
fn many_rejoins_are_totalled_and_each_is_in_the_json() {
    let cuts = "[{ kind = 'partition', target = 'primary-host', every = '40s', lasts = '10s' }]";
    let settings = [("reconciler", "siblings"), ("faults", cuts), ("duration", "10min")];
    let story = story("two-carts", &settings, Detail::Milestones);
    let (json, all) =
        (serde_json::json!(story.json()), story.outcome().write_totals.unwrap().reconciled);
    let rejoins = json["rejoins"].as_array().unwrap();
    let conflicting = rejoins.iter().map(|rejoin| rejoin["conflicting_writes"].as_u64().unwrap());
    assert!(rejoins.len() > 4 && conflicting.sum::<u64>() == all.conflicting);
    let total = format!("left {} in conflict", failsim_report::separated(&all.conflicting));
    assert!(story.conclusion().iter().any(|line| line.contains("In all") && line.contains(&total)));
}

#[test]
fn a_primary_that_wakes_only_to_be_demoted_does_not_part_an_outage() {
    let faults = "[{ kind = 'pause', target = 'primary', at = '5s', lasts = '10s' }]";
    let settings = [("faults", faults), ("clients", "[{ kind = 'pinned' }]")];
    let story = story("crash", &settings, Detail::Milestones);
    let [outage] = story.outages() else { panic!("{:?}", story.outages()) };
    assert!(outage.length() > Time::secs(10) && outage.stages.is_some());
}

#[test]
fn a_run_that_ends_while_the_standby_loads_has_completed_no_failover() {
    let story = story("crash", &[("standby", "cold"), ("duration", "36s")], Detail::Milestones);
    assert!(story.conclusion()[0].starts_with("No failover was completed."));
}

#[test]
fn a_timeline_stays_short_with_many_watchers_or_faults() {
    let many = text(&story(
        "crash",
        &[("elector", "paxos"), ("cluster.watchers", "51")],
        Detail::Milestones,
    ));
    assert!(many.lines().count() < 60 && many.contains("more like it"), "{many}");
    let long = text(&story("year", &[("duration", "20days")], Detail::Milestones));
    assert!(long.lines().count() < 120 && long.contains("--from"), "{long}");
}

#[test]
fn the_worst_seed_is_the_first_with_the_greatest_value() {
    let (scenario, seeds) = (scenario("flaky", &[]), Seeds { first: 5, count: 60 });
    let metric = Metric::named(&scenario, "false_failovers").unwrap();
    let values: Vec<_> =
        seeds.iter().map(|seed| metric.of(scenario.simulator().run(seed))).collect();
    let expected = values.iter().position(|value| Some(value) == values.iter().max()).unwrap();
    let found = worst_seed(&scenario, &metric, seeds, NonZeroUsize::new(3).unwrap(), |_| {});
    assert_eq!(found, Some(5 + expected as u64));
}

#[test]
fn a_story_opens_with_the_applications_outage_as_run_gives_it() {
    let faults = "[{ kind = 'partition', target = 'host-1', at = '5s', lasts = '30s' }]";
    let clients =
        "[{ name = 'shop', writes_per_second = 2 }, { name = 'beside', host = 'host-1' }]";
    let settings = [("faults", faults), ("clients", clients), ("write_guard.min_replicas", "1")];
    let story = story("crash", &settings, Detail::Milestones);
    let outage = story.outcome().outage.unwrap().in_units_of(Time::millis(1));
    let opening = format!("shop client's writes stopped for {},", failsim_report::duration(outage));
    let conclusion = story.conclusion();
    assert!(conclusion[0].contains(&opening), "{conclusion:?}");
    assert!(conclusion[1].starts_with("The beside client's writes stopped"), "{conclusion:?}");
}

#[test]
fn a_long_run_is_told_the_same_from_few_of_its_events() {
    // The longest outage is in the middle, or else it is the last and never ends.
    for crash_at in ["250000", "500000"] {
        let long = scenario("textbook", &[("duration", "500000"), ("textbook.crash_at", crash_at)]);
        let [whole, brief] =
            [Story::new, Story::for_page].map(|play| play(&long, 1, Focus::default()).unwrap());
        assert!(brief.entries().count() * 20 < whole.entries().count());
        assert_eq!(brief.page(true).render(Markup::Text), whole.page(true).render(Markup::Text));
    }
}
