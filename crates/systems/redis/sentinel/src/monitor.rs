//! The routine: pings, INFO and hellos, SDOWN, and putting stray nodes right.

use failsim_core::{Command, Epoch, Node, Reply, Set, Status, Target, Time, View, Watcher};

use crate::denials::Request;
use crate::instance::Instance;
use crate::link::Link;
use crate::message::{Context, Message};
use crate::state::{Failover, Peer, Sentinel};
use crate::timers::{HELLO_PERIOD, INFO_PERIOD, PING_PERIOD, URGENT_INFO_PERIOD};

impl Sentinel {
    pub(crate) fn ping_period(&self) -> Time {
        self.down_after.min(PING_PERIOD)
    }

    pub(crate) fn info_period(&self, id: Node) -> Time {
        let is_needed = self.is_odown || self.failover.is_some();
        let is_urgent =
            id != self.primary && (is_needed || self.nodes[id].unlinked_for() != Time::ZERO);
        if is_urgent { URGENT_INFO_PERIOD } else { INFO_PERIOD }
    }

    /// From when a primary that calls itself a replica counts as down.
    pub(crate) fn gives_up_on_role_at(&self) -> Time {
        match self.monitored() {
            node if node.claims_replica() => {
                node.role_changed_at + self.down_after + INFO_PERIOD * 2
            }
            _ => Time::NEVER,
        }
    }

    /// Makes its hello, which few ticks need.
    fn hello(&self, may_publish: bool) -> impl FnOnce(&Context) -> Option<Message> + use<> {
        let (epoch, shared_id) = (self.epoch, self.options.shared_id);
        move |cx| may_publish.then(|| Message::Hello { epoch, view: cx.view(), shared_id })
    }

    /// Starts to monitor a node as if for the first time. Its silence counts from now.
    pub(crate) fn add_node(&mut self, node: Node, cx: &mut Context) {
        self.known_nodes.insert(node);
        self.nodes[node].link.close(cx);
        self.nodes[node] = Instance::new(node, cx.now());
        cx.forget(Target::Process(node.into()));
        cx.probed(Target::Process(node.into()));
    }

    #[inline(always)]
    pub(crate) fn handle_node(&mut self, id: Node, cx: &mut Context) {
        // A hello would block the link on which a primary that hands over is told to go on.
        let is_handing_over =
            id == self.primary && self.failover.is_some_and(Failover::awaits_handover);
        let hello =
            self.hello(!is_handing_over && !self.denied.nodes(Request::Publish).contains(id));
        let ping_period = self.ping_period();
        self.nodes[id].link.reconnect(cx);
        if self.nodes[id].link.has_room() {
            let age = cx.now() - self.nodes[id].status_at;
            if age > URGENT_INFO_PERIOD && age > self.info_period(id) {
                self.nodes[id].link.ask(Command::Status, cx);
            }
            self.nodes[id].link.send_ping_and_hello(ping_period, hello, cx);
        }
        if self.tilt_since.is_none() {
            self.nodes[id].link.drop_if_stuck(self.down_after, cx);
            self.check_sdown(id, cx);
        }
    }

    pub(crate) fn handle_peer(&mut self, peer: Watcher, cx: &mut Context) {
        let hello = self.hello(!self.denied.peers(Request::Publish).contains(peer));
        let (ping_period, link) = (self.ping_period(), &mut self.peers[peer].link);
        link.reconnect(cx);
        if link.has_room() {
            link.send_ping_and_hello(ping_period, hello, cx);
        }
        if self.tilt_since.is_none() {
            link.drop_if_stuck(self.down_after, cx);
        }
    }

    /// The second half of `sentinelCheckSubjectivelyDown`.
    #[inline(always)]
    fn check_sdown(&mut self, id: Node, cx: &mut Context) {
        let (now, is_primary) = (cx.now(), id == self.primary);
        let has_stepped_down = is_primary && now > self.gives_up_on_role_at();
        let node = &mut self.nodes[id];
        let boots_slowly =
            node.rebooted_at.is_some_and(|at| now - at > self.options.reboot_down_after);
        let is_down = cx.suspects(Target::Process(id.into())) || has_stepped_down || boots_slowly;
        if is_down != node.is_down {
            (node.is_down, node.down_at) = (is_down, if is_down { now } else { node.down_at });
            if is_primary {
                self.verdict_changed_at = now;
                cx.log(if is_down { "+sdown" } else { "-sdown" });
            }
        }
    }

    pub(crate) fn hear_node(&mut self, id: Node, reply: Reply, cx: &mut Context) {
        self.nodes[id].link.on_reply(reply, cx.now());
        match reply {
            Reply::Pong | Reply::Loading if self.denied.nodes(Request::Ping).contains(id) => {}
            // Sentinel would ask again on every tick, to no avail.
            Reply::Status(_) if self.denied.nodes(Request::Info).contains(id) => {
                self.nodes[id].status_at = cx.now()
            }
            Reply::Pong => {
                self.nodes[id].rebooted_at = None;
                cx.answered(Target::Process(id.into()));
            }
            // A good answer, which only leaves the timer of a reboot running.
            Reply::Loading => cx.answered(Target::Process(id.into())),
            Reply::Status(status) => self.hear_status(id, status, cx),
            Reply::Done => {}
        }
    }

    /// `sentinelRefreshInstanceInfo`.
    fn hear_status(&mut self, id: Node, status: Status, cx: &mut Context) {
        let has_restarted = self.nodes[id].refresh(status, cx.now());
        if id == self.primary {
            if has_restarted && self.options.reboot_down_after > Time::ZERO {
                self.nodes[id].rebooted_at = Some(cx.now());
            }
            for replica in
                status.replicas - self.known_nodes - self.denied.nodes(Request::Discovery)
            {
                self.add_node(replica, cx);
            }
        } else if self.tilt_since.is_none() && !self.observe_failover(id, status, cx) {
            self.correct(id, cx);
        }
    }

    /// Makes a listed replica follow the primary, once it has been astray long enough for any
    /// newer configuration to have arrived. Nothing else ever demotes an old primary.
    fn correct(&mut self, id: Node, cx: &mut Context) {
        let (now, node, primary) = (cx.now(), &self.nodes[id], self.monitored());
        let (since, wait, step) = match node.source() {
            Some(source) if source == id => {
                (node.role_changed_at, HELLO_PERIOD * 4, "+convert-to-slave")
            }
            Some(source) if source != self.primary => {
                (node.source_changed_at, self.options.failover_timeout, "+fix-slave-config")
            }
            _ => return,
        };
        let primary_looks_sane = !primary.claims_replica()
            && !primary.is_down
            && now - primary.status_at < INFO_PERIOD * 2;
        if primary_looks_sane && now - since.max(node.down_at) > wait {
            cx.log(step);
            self.order(id, View { primary: self.primary, ..cx.view() }, cx);
        }
    }

    /// `sentinelSendSlaveOf`. It is one transaction, and Sentinel ignores the reply.
    pub(crate) fn order(&mut self, node: Node, view: View, cx: &mut Context) {
        if !self.denied.nodes(Request::Reconfigure).contains(node) {
            self.nodes[node].link.ask(Command::Impose(view), cx);
        }
    }

    /// `sentinelProcessHelloMessage`. A newer configuration is adopted without any vote.
    pub(crate) fn hear_hello(&mut self, from: Watcher, epoch: Epoch, view: View, cx: &mut Context) {
        if !self.known_peers.contains(from) {
            self.known_peers.insert(from);
            self.peers[from] = Peer::new(Link::new(from.into(), cx.now()), cx.now());
        }
        self.raise_epoch(epoch, cx);
        if view.epoch > cx.view().epoch {
            cx.advertise(view);
            if view.primary != self.primary {
                self.switch_to(view.primary, cx);
            }
        }
    }

    /// `sentinelResetMasterAndChangeAddress`. All that is known about the nodes is dropped, and
    /// the old primary is listed as a replica. The peers' verdicts on it are kept.
    pub(crate) fn switch_to(&mut self, primary: Node, cx: &mut Context) {
        cx.log("+switch-master");
        self.known_nodes.insert(primary);
        self.start_afresh(primary, cx);
    }

    /// `SENTINEL RESET`. Only the primary's next INFO brings the replicas back, and hellos the peers.
    pub(crate) fn forget_members(&mut self, cx: &mut Context) {
        self.links().for_each(|link| link.close(cx));
        (self.known_nodes, self.known_peers) = (Set::only(self.primary), Set::EMPTY);
        self.was_reset = true;
        self.start_afresh(self.primary, cx);
    }

    /// `sentinelResetMaster`.
    fn start_afresh(&mut self, primary: Node, cx: &mut Context) {
        cx.announce();
        let old = self.monitored().clone();
        for node in self.known_nodes {
            self.add_node(node, cx);
        }
        self.nodes[primary].link.inherit_timers(&old.link);
        self.nodes[primary].status_at = old.status_at;
        (self.primary, self.is_odown, self.vote, self.failover) = (primary, false, None, None);
        (self.attempted_at, self.barred_by, self.has_lacked_replica) =
            (Time::LONG_AGO, None, false);
    }
}
