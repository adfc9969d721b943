//! What a drill asks of a Patroni.

use std::net::Ipv4Addr;
use std::ops::Range;
use std::rc::Rc;

use failsim_core::{Client, View, Watcher};
use failsim_drill::{ServerConnection, StoredData, Testbed, WriteReply, async_trait};
use serde_json::{Value, json};

use crate::http::{self, Answer};

pub(crate) struct RestApi {
    testbed: Rc<Testbed>,
    from: Ipv4Addr,
    watcher: Watcher,
}

impl RestApi {
    pub(crate) fn new(testbed: &Rc<Testbed>, from: Ipv4Addr, watcher: Watcher) -> RestApi {
        RestApi { testbed: testbed.clone(), from, watcher }
    }

    async fn call(&self, request: &str, body: Option<Value>) -> Option<Answer> {
        http::call(&self.testbed, (self.from, self.watcher.into()), request, body).await
    }
}

#[async_trait(?Send)]
impl ServerConnection for RestApi {
    async fn is_writable(&mut self) -> Option<bool> {
        Some(self.call("GET /primary", None).await?.is_ok)
    }

    /// A Patroni speaks only for its own node. Each promotion begins a timeline, and the first is 1.
    async fn primary(&mut self, _: View) -> Option<View> {
        let answer = self.call("GET /primary", None).await.filter(|answer| answer.is_ok)?;
        let epoch = answer.body["timeline"].as_u64()?.checked_sub(1)?;
        Some(View { epoch, primary: self.watcher.node() })
    }

    async fn write(&mut self, _: Client, _: Range<u64>) -> Option<Vec<WriteReply>> {
        None
    }

    async fn read_back(&mut self) -> Option<StoredData> {
        None
    }

    /// As `patronictl` does, it asks for a switchover if there is a leader, and else for a failover.
    async fn fail_over(&mut self) -> Option<()> {
        let cluster = self.call("GET /cluster", None).await?.body;
        let members = cluster["members"].as_array()?;
        let leader = members.iter().find(|member| member["role"] == "leader");
        let standbys = members.iter().filter(|&member| Some(member) != leader);
        let candidate = standbys.rev().max_by_key(|member| {
            let is_synchronous = member["role"] != "replica";
            let tags = &member["tags"];
            (tags["nofailover"] != true, is_synchronous, tags["failover_priority"].as_u64())
        })?;
        let request = if leader.is_some() { "POST /switchover" } else { "POST /failover" };
        let names =
            json!({ "leader": leader.map(|it| &it["name"]), "candidate": candidate["name"] });
        self.call(request, Some(names)).await?.is_ok.then_some(())
    }
}
