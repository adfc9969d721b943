use failsim_redis_config::RedisDeployment;

use crate::{read, running, short};

#[test]
fn stock_settings() {
    insta::assert_snapshot!(RedisDeployment::stock().scenario());
}

#[test]
fn files_that_differ() {
    let deployment = read(&[
        running(1, &[2, 9]) + "sentinel down-after-milliseconds shop 2500",
        running(2, &[1, 9]) + "sentinel down-after-milliseconds shop 5s",
        "save 20 1\nrepl-backlog-size 64mb\nshutdown-timeout 3".to_owned(),
        "replicaof 10.0.0.1 6379\nappendonly yes\nmin-replicas-to-write 1\nrename-command CONFIG x"
            .to_owned(),
    ]);
    insta::assert_snapshot!(short(&deployment.scenario()));
}
