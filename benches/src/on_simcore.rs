//! heartbeat-5 on simcore, in its fastest style: callback handlers, the ordered queue for ticks,
//! and one random draw per message for both loss and latency.

use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;
use simcore::{Event, EventHandler, Id, Simulation, SimulationContext, cast};

use crate::WATCHERS;

const PERIOD: f64 = 0.1;
const TIMEOUT: f64 = 1.0;
const LOSS: f64 = 0.01;

#[derive(Clone, Serialize)]
struct Tick {}

#[derive(Clone, Serialize)]
struct Ping {}

#[derive(Clone, Serialize)]
struct Pong {}

struct Heartbeat {
    cx: SimulationContext,
    heard: [f64; WATCHERS],
    delivered: u64,
    silences: u64,
}

impl Heartbeat {
    fn send(&self, to: Id, message: impl simcore::EventData) {
        let draw = (self.cx.rand() - LOSS) / (1.0 - LOSS);
        if draw >= 0.0 {
            self.cx.emit(message, to, 0.001 + 0.009 * draw);
        }
    }
}

impl EventHandler for Heartbeat {
    fn on(&mut self, event: Event) {
        let (from, now) = (event.src, event.time);
        cast!(match event.data {
            Ping {} => {
                self.delivered += 1;
                self.send(from, Pong {});
            }
            Pong {} => {
                self.delivered += 1;
                self.heard[from as usize] = now;
            }
            Tick {} => {
                for peer in (0..WATCHERS as Id).filter(|&peer| peer != from) {
                    self.send(peer, Ping {});
                    self.silences += u64::from(now - self.heard[peer as usize] > TIMEOUT);
                }
                self.cx.emit_ordered_self(Tick {}, PERIOD);
            }
        });
    }
}

/// Plays `runs` runs of so many simulated seconds, and returns how many messages arrived.
pub fn play(seconds: u64, runs: u64) -> u64 {
    (0..runs).map(|seed| play_once(seconds, seed)).sum()
}

fn play_once(seconds: u64, seed: u64) -> u64 {
    let mut simulation = Simulation::new(seed);
    let watchers = ["1", "2", "3", "4", "5"].map(|name| {
        let cx = simulation.create_context(name);
        cx.emit_self(Tick {}, cx.rand() * PERIOD);
        let watcher = Heartbeat { cx, heard: [0.0; WATCHERS], delivered: 0, silences: 0 };
        let watcher = Rc::new(RefCell::new(watcher));
        simulation.add_handler(name, watcher.clone());
        watcher
    });
    simulation.step_until_time(seconds as f64);
    watchers.iter().map(|watcher| watcher.borrow().delivered).sum()
}
