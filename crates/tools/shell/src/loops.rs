//! `for`, `while` and `until`.

use brush_parser::ast;

use crate::shell::{Jump, Shell};
use crate::state::{ARGUMENTS, Status};

impl Shell {
    pub(crate) fn for_each(&mut self, clause: &ast::ForClauseCommand) {
        self.go_to(Some(&clause.loc));
        let words = match &clause.values {
            Some(words) => words.iter().flat_map(|word| self.fields(&self.source(word))).collect(),
            None => self.state.words(ARGUMENTS).to_vec(),
        };
        self.state.status = Status::SUCCESS;
        self.in_loop(|shell| {
            for word in words {
                let is_there = (word.is_certain() && !word.may_split).then_some(true);
                let round = |shell: &mut Shell| {
                    shell.state.set(&clause.variable_name, word.after(0));
                    shell.round(&clause.body.list);
                };
                shell.branch(is_there, round, |_| {});
            }
        });
    }

    /// Follows `for ((start; condition; step))`.
    pub(crate) fn count(&mut self, clause: &ast::ArithmeticForClauseCommand) {
        let calculate = |shell: &mut Shell, part: &Option<ast::UnexpandedArithmeticExpr>| {
            shell.go_to(Some(&clause.loc));
            let part = part.as_ref().filter(|part| !part.value.trim().is_empty());
            part.map_or(Some(true), |part| shell.calculate(part).map(|number| number != 0))
        };
        calculate(self, &clause.initializer);
        let round = |shell: &mut Shell| {
            shell.round(&clause.body.list);
            calculate(shell, &clause.updater);
        };
        self.repeat(|shell| calculate(shell, &clause.condition), round, false);
    }

    pub(crate) fn repeat_while(&mut self, clause: &ast::WhileOrUntilClauseCommand, wanted: bool) {
        let ast::WhileOrUntilClauseCommand(condition, body, _) = clause;
        let is_constant = ["true", ":", "false", "[ 1 ]"].contains(&condition.to_string().trim());
        let goes_on = |shell: &mut Shell| shell.holds(condition).map(|truth| truth == wanted);
        self.repeat(goes_on, |shell| shell.round(&body.list), is_constant);
    }

    fn repeat(
        &mut self,
        goes_on: impl Fn(&mut Shell) -> Option<bool>,
        round: impl Fn(&mut Shell),
        is_constant: bool,
    ) {
        self.in_loop(|shell| {
            let (mark, mut is_widened) = (shell.waiting.len(), false);
            while shell.is_running() && shell.step() {
                let before = shell.snapshot();
                let (truth, place) = (goes_on(shell), shell.place.clone());
                shell.branch(truth, &round, |_| {});
                shell.state.seconds_waited = before.seconds_waited;
                shell.state.status = Status::SUCCESS;
                if truth != Some(true) || !shell.is_running() {
                    return;
                }
                shell.place = place;
                let may_have_left = shell.waiting.len() > mark;
                if is_widened || shell.state == before {
                    // More rounds would show nothing new. Unless the condition is constant, the
                    // loop waits for something outside the script, which is taken to happen.
                    if may_have_left {
                        shell.state.is_live = !is_constant;
                    } else if is_constant {
                        shell.gap("the loop never ends");
                        shell.jump(Jump::Exit);
                    }
                    return;
                }
                if may_have_left {
                    // A retry. One more round, with all that changes unknown, stands for the rest.
                    shell.join(before);
                    is_widened = true;
                }
            }
        });
    }

    fn in_loop(&mut self, rounds: impl FnOnce(&mut Shell)) {
        let mark = self.waiting.len();
        self.process.loops += 1;
        rounds(self);
        self.land(mark, Jump::Break(self.process.loops));
        self.process.loops -= 1;
    }

    fn round(&mut self, body: &ast::CompoundList) {
        let mark = self.waiting.len();
        self.list(body);
        self.land(mark, Jump::Continue(self.process.loops));
    }
}
