//! The connections to one node or peer, and the pings and hellos on them: `instanceLink`.

use failsim_core::{Command, Connection, Process, Reply, Target, Time};

use crate::message::{Context, Message};
use crate::timers::{
    self, Drift, HELLO_PERIOD, INFO_PERIOD, LONGEST_TICK, MIN_LINK_AGE, PING_PERIOD, earlier,
};

/// Periodic commands stop while this many are unanswered.
const MAX_PENDING: u32 = 100;

/// When a settled Sentinel last had each periodic answer. Its links were opened together, and so
/// keep in step.
#[derive(Clone, Copy)]
pub(crate) struct Phases {
    ping: Time,
    hello: Time,
    pub(crate) info: Time,
    /// That to the primary, whose pings matter most.
    round_trip: Time,
}

impl Phases {
    pub(crate) fn draw(ping_period: Time, cx: &mut Context) -> Phases {
        let round_trip = cx.mean_round_trip(cx.view().primary.into());
        let [ping, hello, info] = [ping_period, HELLO_PERIOD, INFO_PERIOD].map(|period| {
            // A period begins with an answer and ends on a tick, half a tick late on average.
            let cycle = round_trip + period + timers::tick(cx.rng()) / 2;
            cx.now() + round_trip - cx.rng().within(cycle)
        });
        Phases { ping, hello, info, round_trip }
    }
}

/// How far one Sentinel's links get in a wait that is skipped. Those that are in step stay so.
#[derive(Clone, Copy)]
pub(crate) struct Drifts {
    length: Time,
    ping: Drift,
    hello: Drift,
    reconnect: Drift,
}

impl Drifts {
    pub(crate) fn draw(ping_period: Time, length: Time, cx: &mut Context) -> Drifts {
        let [ping, hello, reconnect] = [ping_period, HELLO_PERIOD, PING_PERIOD]
            .map(|period| Drift::draw(period, length, cx.rng()));
        Drifts { length, ping, hello, reconnect }
    }
}

#[derive(Clone, Copy)]
struct Socket {
    connection: Connection,
    opened_at: Time,
}

#[derive(Clone)]
pub(crate) struct Link {
    peer: Process,
    commands: Option<Socket>,
    /// The subscription to hellos, which only nodes have.
    hellos: Option<Socket>,
    reconnected_at: Time,
    pending: u32,
    /// When the oldest unanswered ping was sent.
    unanswered_since: Option<Time>,
    pinged_at: Time,
    pub(crate) answered_at: Time,
    /// When its last hello was acknowledged.
    greeted_at: Time,
    heard_at: Time,
}

impl Link {
    /// A new link counts as unanswered from the start.
    pub(crate) fn new(peer: Process, now: Time) -> Link {
        Link {
            peer,
            commands: None,
            hellos: None,
            reconnected_at: Time::LONG_AGO,
            pending: 0,
            unanswered_since: Some(now),
            pinged_at: Time::LONG_AGO,
            answered_at: now,
            greeted_at: now,
            heard_at: Time::LONG_AGO,
        }
    }

    pub(crate) fn settled(peer: Process, phases: Phases, cx: &mut Context) -> Link {
        let mut link = Link::new(peer, phases.ping);
        let mut open = |subscribed| Socket {
            connection: cx.settled_connection(peer, subscribed),
            opened_at: Time::LONG_AGO,
        };
        (link.commands, link.hellos) = (Some(open(false)), link.is_to_node().then(|| open(true)));
        (link.unanswered_since, link.heard_at) = (None, phases.hello);
        link.set_answers(phases.ping, phases.hello, phases.round_trip);
        link
    }

    /// How long its last ping took, or zero if that is unanswered.
    pub(crate) fn round_trip(&self) -> Time {
        (self.answered_at - self.pinged_at).max(Time::ZERO)
    }

    pub(crate) fn drift_to(&mut self, phases: Phases) {
        if self.is_up() && self.pending == 0 {
            self.set_answers(phases.ping, phases.hello, phases.round_trip);
        }
    }

    /// Sets when its last ping and its last hello were answered.
    fn set_answers(&mut self, ping: Time, hello: Time, round_trip: Time) {
        // A subscription that works brings each hello back to its author.
        if self.heard_at > self.greeted_at - HELLO_PERIOD * 2 {
            self.heard_at = hello;
        }
        (self.pinged_at, self.answered_at, self.greeted_at) = (ping - round_trip, ping, hello);
    }

    /// Whether it is up, and all that it has asked is answered.
    pub(crate) fn is_answered(&self) -> bool {
        self.is_up() && self.pending == 0 && self.unanswered_since.is_none()
    }

    /// Whether it has sent a ping in vain.
    pub(crate) fn is_silent(&self) -> bool {
        self.unanswered_since.is_some() && self.pinged_at > Time::LONG_AGO
    }

    /// Takes the state in which a wait would have left it: further on in its routine, or silent for longer.
    pub(crate) fn grow_older(&mut self, drifts: Drifts, down_after: Time, now: Time) {
        let (length, round_trip) = (drifts.length, self.round_trip());
        self.reconnected_at = match self.is_up() {
            true => earlier(self.reconnected_at, length),
            false => drifts.reconnect.restart(self.reconnected_at, Time::ZERO, now),
        };
        if self.is_answered() {
            let ping = drifts.ping.restart(self.answered_at, round_trip, now);
            self.set_answers(
                ping,
                drifts.hello.restart(self.greeted_at, round_trip, now),
                round_trip,
            );
        } else {
            let since = self.unanswered_since.iter_mut();
            since
                .chain([&mut self.answered_at, &mut self.heard_at])
                .for_each(|at| *at = earlier(*at, length));
        }
        let stuck_at = self.stuck_at(down_after);
        for (socket, stuck_at) in [&mut self.commands, &mut self.hellos].into_iter().zip(stuck_at) {
            let Some(Socket { opened_at, .. }) = socket else { continue };
            *opened_at = earlier(*opened_at, length);
            // One that is stuck would have been replaced again and again, each time by another such.
            let overdue = now - stuck_at.max(*opened_at + MIN_LINK_AGE);
            if overdue > Time::ZERO {
                *opened_at = now - (overdue - overdue.floor(MIN_LINK_AGE + LONGEST_TICK));
                self.reconnected_at = self.reconnected_at.max(*opened_at);
            }
        }
    }

    /// `sentinelResetMaster` keeps the primary's link. So the limit of one reconnection a second,
    /// spent on the old primary, delays the first ping of the new one.
    pub(crate) fn inherit_timers(&mut self, old: &Link) {
        (self.reconnected_at, self.greeted_at) = (old.reconnected_at, old.greeted_at);
    }

    fn is_to_node(&self) -> bool {
        matches!(self.peer, Process::Node(_))
    }

    /// True from the moment it starts to connect, as in Sentinel.
    pub(crate) fn is_up(&self) -> bool {
        self.commands.is_some() && (self.hellos.is_some() || !self.is_to_node())
    }

    /// Whether more time would change nothing: it is old enough to be dropped, or gets no answers.
    pub(crate) fn has_aged(&self, now: Time) -> bool {
        now - self.reconnected_at > MIN_LINK_AGE || now - self.answered_at > PING_PERIOD * 5
    }

    /// Whether it has just tried to reconnect to a process whose name is gone.
    pub(crate) fn has_missed_name(&self, cx: &Context) -> bool {
        self.reconnected_at == cx.now() && !cx.has_name(self.peer)
    }

    pub(crate) fn has_room(&self) -> bool {
        self.is_up() && self.pending < MAX_PENDING
    }

    /// `sentinelReconnectInstance`.
    #[inline(always)]
    pub(crate) fn reconnect(&mut self, cx: &mut Context) {
        if !self.is_up() && cx.now() - self.reconnected_at >= PING_PERIOD {
            self.connect(cx);
        }
    }

    #[cold]
    fn connect(&mut self, cx: &mut Context) {
        let opened_at = cx.now();
        self.reconnected_at = opened_at;
        if self.commands.is_none() {
            self.commands = Some(Socket { connection: cx.connect(self.peer), opened_at });
            self.pending = 0;
            self.ping(cx);
        }
        if self.hellos.is_none() && self.is_to_node() {
            let connection = cx.connect(self.peer);
            self.hellos = Some(Socket { connection, opened_at });
            cx.subscribe(connection);
        }
    }

    /// `sentinelSendPeriodicCommands`, but for INFO.
    #[inline(always)]
    pub(crate) fn send_ping_and_hello(
        &mut self,
        ping_period: Time,
        hello: impl FnOnce(&Context) -> Option<Message>,
        cx: &mut Context,
    ) {
        let now = cx.now();
        if now - self.answered_at > ping_period && now - self.pinged_at > ping_period / 2 {
            self.ping(cx);
        }
        if now - self.greeted_at > HELLO_PERIOD
            && let Some(hello) = hello(cx)
        {
            self.send(hello, cx);
        }
    }

    #[inline(never)]
    fn ping(&mut self, cx: &mut Context) {
        self.ask(Command::Ping, cx);
        self.pinged_at = cx.now();
        self.unanswered_since.get_or_insert(cx.now());
        if self.is_to_node() {
            cx.probed(Target::Process(self.peer));
        }
    }

    #[inline(never)]
    pub(crate) fn ask(&mut self, command: Command, cx: &mut Context) {
        let Some(Socket { connection, .. }) = self.commands else { return };
        self.pending += u32::from(!matches!(command, Command::Impose(_) | Command::HandOver(..)));
        cx.ask_on(connection, command);
    }

    /// The connection for a question to a peer, which from now on counts as unanswered.
    pub(crate) fn begin_question(&mut self) -> Option<Connection> {
        self.pending += u32::from(self.commands.is_some());
        self.commands.map(|socket| socket.connection)
    }

    /// Sends to a peer, or publishes on a node.
    #[inline(never)]
    fn send(&mut self, message: Message, cx: &mut Context) {
        let Some(Socket { connection, .. }) = self.commands else { return };
        self.pending += 1;
        if self.is_to_node() {
            cx.publish(connection, message)
        } else {
            cx.send_on(connection, message)
        }
    }

    /// `sentinelForceHelloUpdateForMaster`.
    pub(crate) fn force_hello(&mut self) {
        self.greeted_at = Time::LONG_AGO;
    }

    pub(crate) fn on_answer(&mut self) {
        self.pending = self.pending.saturating_sub(1);
    }

    pub(crate) fn on_reply(&mut self, reply: Reply, now: Time) {
        self.on_answer();
        match reply {
            Reply::Pong | Reply::Loading => (self.answered_at, self.unanswered_since) = (now, None),
            Reply::Done => self.greeted_at = now,
            Reply::Status(_) => {}
        }
    }

    pub(crate) fn subscribes_on(&self, connection: Connection) -> bool {
        self.hellos.is_some_and(|socket| socket.connection == connection)
    }

    /// Its subscription counts as active.
    pub(crate) fn on_hello(&mut self, now: Time) {
        self.heard_at = now;
    }

    pub(crate) fn on_reset(&mut self, connection: Connection) {
        self.commands.take_if(|socket| socket.connection == connection);
        self.hellos.take_if(|socket| socket.connection == connection);
    }

    /// The first half of `sentinelCheckSubjectivelyDown`.
    #[inline(always)]
    pub(crate) fn drop_if_stuck(&mut self, down_after: Time, cx: &mut Context) {
        let now = cx.now();
        let is_old = |socket: &mut Socket| now - socket.opened_at > MIN_LINK_AGE;
        let [commands, hellos] = self.stuck_at(down_after);
        if now > commands {
            close(self.commands.take_if(is_old), cx);
        }
        if now > hellos {
            close(self.hellos.take_if(is_old), cx);
        }
    }

    /// From when its connection for commands counts as stuck, and its subscription.
    #[inline]
    fn stuck_at(&self, down_after: Time) -> [Time; 2] {
        let silent_since = self.unanswered_since.map_or(Time::NEVER, |at| at.max(self.answered_at));
        [silent_since + down_after / 2, self.heard_at + HELLO_PERIOD * 3]
    }

    pub(crate) fn close(&mut self, cx: &mut Context) {
        close(self.commands.take(), cx);
        close(self.hellos.take(), cx);
    }
}

fn close(socket: Option<Socket>, cx: &mut Context) {
    socket.into_iter().for_each(|socket| cx.close(socket.connection));
}
