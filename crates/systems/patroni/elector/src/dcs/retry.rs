//! How a request goes from member to member until Patroni gives up: `api_execute` in `dcs/etcd.py`.
//!
//! `retry_timeout` is a budget that is looked at between passes. It is no deadline.

use failsim_core::{Store, Time};

use crate::agent::{Agent, State};
use crate::http::{Failure, Timeouts};
use crate::io::Effect;
use crate::message::{Message, Request, Response};
use crate::timings::{DELAYED_ACK, STORE_REQUEST};

const LEAST_TIMEOUT: Time = Time::secs(1);
const FIRST_DELAY: Time = Time::millis(100);
const LONGEST_DELAY: Time = Time::secs(1);
const JITTER: Time = Time::millis(800);

/// The store has not answered in time.
#[derive(Clone, Copy)]
pub(crate) struct StoreError;

/// How a time is shared out: so many members get so many tries each.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Slices {
    members: usize,
    tries: usize,
    timeout: Time,
}

impl Slices {
    /// `_calculate_timeouts`. There are no members if less than a second is left.
    fn of(time: Time, all: usize) -> Slices {
        let seconds = |time: Time| time.max(Time::ZERO).in_units_of(LEAST_TIMEOUT) as usize;
        let members = all.min(seconds(time));
        let share = time / members.max(1) as i64;
        let most_tries = if members == all { 4 - all.min(3) } else { 1 };
        let tries = most_tries.min(seconds(share)).max(1);
        Slices { members, tries, timeout: share / tries as i64 }
    }
}

/// Which thread makes a request. A change of member restarts the watch, unless the watch made it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Caller {
    Loop,
    Watch,
}

impl Agent {
    /// The time by which a call that begins now should have ended.
    pub(super) fn budget(&self) -> Time {
        self.now() + self.options.retry_timeout
    }

    /// Tries each member in turn, again and again, while some of the time `until` is left.
    pub(super) async fn request(
        &self,
        request: Request,
        until: Time,
        caller: Caller,
    ) -> Result<Response, StoreError> {
        self.ensure_members().await?;
        let members = self.with(|state| state.client.members.clone());
        let mut slices = Slices { members: members.len(), ..self.usual_slices() };
        let mut delay = FIRST_DELAY;
        loop {
            for (failures, &member) in members[..slices.members].iter().enumerate() {
                let Some(response) = self.ask(member, request, slices).await else { continue };
                if failures > 0 {
                    self.turn_to(member, caller);
                    self.list_members().await;
                }
                return Ok(response);
            }
            let is_listed = self.list_members().await;
            let sleep = delay + self.with(|state| state.io.rng.within(JITTER));
            slices = Slices::of(until - sleep - self.now(), members.len());
            self.with(|state| state.client.must_list_members = !is_listed || slices.members == 0);
            if slices.members == 0 {
                self.turn_to(self.with(|state| state.client.members[0]), caller);
                return Err(StoreError);
            }
            self.sleep(sleep).await;
            delay = LONGEST_DELAY.min(delay * 2);
        }
    }

    /// Asks only the present member. After a failure, the next request goes to another.
    pub(super) async fn request_once(&self, request: Request) -> Result<Response, StoreError> {
        self.ensure_members().await?;
        let (member, next) = self.with(|State { client, .. }| {
            (client.members[0], client.members[1 % client.members.len()])
        });
        let response = self.ask(member, request, self.usual_slices()).await;
        response.ok_or_else(|| {
            self.turn_to(next, Caller::Loop);
            StoreError
        })
    }

    fn usual_slices(&self) -> Slices {
        Slices::of(self.options.retry_timeout, self.with(|state| state.client.members.len()))
    }

    async fn ensure_members(&self) -> Result<(), StoreError> {
        if self.with(|state| state.client.must_list_members) {
            self.list_members().await.then_some(()).ok_or(StoreError)?;
            self.with(|state| state.client.must_list_members = false);
        }
        Ok(())
    }

    /// `_load_machines_cache`, which no budget limits. Returns whether any member answered.
    async fn list_members(&self) -> bool {
        for member in self.with(|state| state.client.list_order.clone()) {
            if self.ask(member, Request::ListMembers, self.usual_slices()).await.is_some() {
                return true;
            }
        }
        false
    }

    /// `set_base_uri`.
    fn turn_to(&self, member: Store, caller: Caller) {
        self.with(|State { client, io, .. }| {
            if client.members[0] != member {
                io.effects.extend(client.idle.take().map(Effect::Close));
            }
            client.members.sort_by_key(|&other| other != member);
        });
        if caller == Caller::Loop {
            self.restart_watch();
        }
    }

    /// One member's turn. A request that was sent is not repeated, and any failure closes all connections.
    async fn ask(&self, member: Store, request: Request, slices: Slices) -> Option<Response> {
        let timeouts =
            Timeouts { connect: LEAST_TIMEOUT.max(slices.timeout / 2), total: slices.timeout };
        for _ in 0..slices.tries {
            let is_present = |state: &State| state.client.members[0] == member;
            let is_reused = self.with(|state| is_present(state) && state.client.idle.is_some());
            self.sleep(STORE_REQUEST + if is_reused { DELAYED_ACK } else { Time::ZERO }).await;
            let open =
                self.with(|state| is_present(state).then(|| state.client.idle.take()).flatten());
            match self
                .answer(self.send(member.into(), open, Message::Request(request), timeouts))
                .await
            {
                Ok((Message::Response(response), connection)) if self.is_usable(response) => {
                    self.with(|state| {
                        let spare = if is_present(state) {
                            state.client.idle.replace(connection)
                        } else {
                            Some(connection)
                        };
                        state.io.effects.extend(spare.map(Effect::Close));
                    });
                    return Some(response);
                }
                Ok((_, connection)) => self.emit(Effect::Close(connection)),
                Err(Failure::NotConnected) => continue,
                Err(Failure::NoAnswer) => {}
            }
            break;
        }
        self.with(|State { client, io, .. }| {
            io.effects.extend(client.idle.take().map(Effect::Close))
        });
        None
    }

    /// `StaleEtcdNodeGuard`: a member that is in an earlier term has been cut off.
    fn is_usable(&self, response: Response) -> bool {
        match response {
            Response::Unavailable => false,
            Response::Keys(_, term) => self.with(|State { client, .. }| {
                client.term = client.term.max(term);
                client.term == term
            }),
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The right sides are from Patroni 4.1.6.
    #[test]
    fn shares_the_time_out_as_patroni_does() {
        for (millis, all, members, tries, each) in [
            (6000, 1, 1, 3, 2000),
            (2500, 1, 1, 2, 1250),
            (10_000, 2, 2, 2, 2500),
            (6000, 3, 3, 1, 2000),
            (2500, 3, 2, 1, 1250),
        ] {
            let timeout = Time::millis(each);
            assert_eq!(Slices::of(Time::millis(millis), all), Slices { members, tries, timeout });
        }
        assert_eq!(Slices::of(Time::millis(900), 3).members, 0);
    }
}
