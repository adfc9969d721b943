//! How the ways through a script part and meet again.
//!
//! One way is followed at a time. A way that jumps waits until the interpreter gets to its target,
//! and is merged there. So each command is visited once, however many conditions are unknown.

use std::mem;

use crate::merge::Merge;
use crate::shell::{Jump, Shell};
use crate::state::{State, Status};

impl Shell {
    pub(crate) fn snapshot(&mut self) -> State {
        self.spend(self.state.size());
        self.state.clone()
    }

    /// Follows `yes` or `no`, or both if `truth` is unknown.
    pub(crate) fn branch(
        &mut self,
        truth: Option<bool>,
        yes: impl FnOnce(&mut Shell),
        no: impl FnOnce(&mut Shell),
    ) {
        match truth {
            _ if !self.is_running() => {}
            Some(true) => yes(self),
            Some(false) => no(self),
            None => {
                let (place, start) = (self.place.clone(), self.snapshot());
                let (first, functions) = (self.trace.invocations.len(), self.redefinitions);
                let yes_goes_on = self.goes_on(yes);
                let after_yes = mem::replace(&mut self.state, start);
                let middle = self.trace.invocations.len();
                let no_goes_on = self.goes_on(no);
                for (index, invocation) in self.trace.invocations.iter_mut().enumerate().skip(first)
                {
                    invocation.is_certain &= !if index < middle { no_goes_on } else { yes_goes_on };
                }
                self.place = place;
                if self.redefinitions > functions {
                    self.gap("it is not known which definition of a function holds");
                }
                self.join(after_yes);
            }
        }
    }

    /// Follows a branch, and says whether any way through it does not end in an error.
    fn goes_on(&mut self, branch: impl FnOnce(&mut Shell)) -> bool {
        let waiting = self.waiting.len();
        self.nested(branch);
        self.state.is_live || self.waiting.len() > waiting
    }

    pub(crate) fn join(&mut self, mut other: State) {
        if !other.is_live {
            return;
        }
        if self.state.is_live && self.spend(other.size()) {
            let mut merge = Merge { unknowns: &mut self.unknowns, place: &self.place, cost: 0 };
            merge.states(&mut other, &self.state);
            other.seconds_waited = other.seconds_waited.min(self.state.seconds_waited);
            let cost = merge.cost;
            self.spend(cost);
        }
        self.state = other;
    }

    pub(crate) fn jump(&mut self, jump: Jump) {
        if self.is_running() {
            let state = self.snapshot();
            let is_error = jump == Jump::Exit && state.status.truth() == Some(false);
            match is_error && !self.process.may_fail {
                true => self.failure = Some((self.place.clone(), state)),
                false => self.waiting.push((jump, state)),
            }
            self.state.is_live = false;
        }
    }

    /// Takes up the ways that have made this jump since `mark` ways were waiting.
    pub(crate) fn land(&mut self, mark: usize, jump: Jump) {
        let landing: Vec<_> = self.waiting.extract_if(mark.., |way| way.0 == jump).collect();
        landing.into_iter().for_each(|(_, state)| self.join(state));
    }

    /// Follows work in a process of its own, of which only files, output and status remain.
    pub(crate) fn child(&mut self, work: impl FnOnce(&mut Shell)) {
        if !self.is_running() || !self.spend(32 * self.process.functions.len()) {
            return;
        }
        let (parent, process, place) = (self.snapshot(), self.process.clone(), self.place.clone());
        let (mark, failure) = (self.waiting.len(), self.failure.take());
        self.process.loops = 0;
        self.process.hidden.clear();
        self.nested(work);
        self.jump(Jump::Exit);
        for (_, state) in self.waiting.split_off(mark) {
            self.join(state);
        }
        match mem::replace(&mut self.failure, failure) {
            Some(_) if self.state.is_live => self.state.status = Status::Unknown,
            Some((place, state)) => (self.place, self.state) = (place, state),
            None => self.state.is_live = true,
        }
        // After a failure the place stays, so that it can be reported.
        if self.state.status.truth() != Some(false) {
            self.place = place;
        }
        self.process = process;
        (self.state.variables, self.state.directory) = (parent.variables, parent.directory);
    }

    pub(crate) fn subshell(&mut self, work: impl FnOnce(&mut Shell)) {
        self.child(|shell| {
            shell.process.may_fail = true;
            work(shell);
        });
    }
}
