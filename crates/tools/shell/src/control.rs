//! Scripts, lists, pipelines and conditions.

use std::mem;
use std::rc::Rc;

use brush_parser::SourceSpan;
use brush_parser::ast::{self, AndOr, CaseItemPostAction, Command, CompoundCommand};

use crate::condition::any;
use crate::parse;
use crate::shell::{Jump, PIPEFAIL, Process, Shell};
use crate::state::Status;
use crate::value::Value;

/// What a byte of a script costs in the budget, since parsing is slower than copying.
const PARSING_COST: usize = 16;

impl Shell {
    /// Follows a script in this process. If it `is_whole`, the process ends with it.
    pub(crate) fn script(&mut self, script: &Value, is_whole: bool) {
        if !self.spend(PARSING_COST * script.size()) {
            return;
        }
        let source = script.lines().map(|line| line.place().clone()).collect();
        let outer = mem::replace(&mut self.process.source, source);
        self.state.status = if is_whole { Status::SUCCESS } else { self.state.status };
        if !script.gaps.is_empty() || !script.is_certain() {
            self.gap("a part of the script is not known");
        }
        match parse::script(script.text()) {
            Ok(program) => {
                let mut items =
                    program.complete_commands.iter().flat_map(|list| &list.0).peekable();
                while let Some(item) = items.next() {
                    self.item(item, is_whole && items.peek().is_none());
                }
            }
            Err((line, reason)) => {
                self.go_to_line(line);
                self.gap(reason);
                self.state.status = Status::Unknown;
            }
        }
        self.process.source = outer;
    }

    fn go_to_line(&mut self, line: usize) {
        let source = &self.process.source;
        if let Some(place) = source.get(line.saturating_sub(1)).or(source.last()) {
            self.place = place.clone();
        }
    }

    pub(crate) fn go_to(&mut self, span: Option<&SourceSpan>) {
        span.into_iter().for_each(|span| self.go_to_line(span.start.line));
    }

    pub(crate) fn list(&mut self, list: &ast::CompoundList) {
        list.0.iter().for_each(|item| self.item(item, false));
    }

    fn item(&mut self, ast::CompoundListItem(chain, end): &ast::CompoundListItem, is_last: bool) {
        let (waited, absent_files) = (self.state.seconds_waited, self.absent_files);
        match end {
            _ if !self.is_running() => {}
            ast::SeparatorOperator::Sequence => self.chain(chain, is_last),
            ast::SeparatorOperator::Async => {
                self.subshell(|shell| shell.chain(chain, false));
                (self.state.status, self.state.seconds_waited) = (Status::SUCCESS, waited);
            }
        }
        // A later start may find the file, and not sleep.
        if self.absent_files > absent_files {
            self.state.seconds_waited = waited;
        }
    }

    /// Follows `a && b || c`. The ways that skip a command stay apart until the chain ends.
    fn chain(&mut self, chain: &ast::AndOrList, is_last: bool) {
        let mark = self.waiting.len();
        let last_or = chain.additional.iter().rposition(|link| matches!(link, AndOr::Or(_)));
        // Whether the process ends in failure if a command before this link fails.
        let is_fatal = |index| is_last && last_or.is_none_or(|last| last < index);
        self.pipeline(&chain.first, !chain.additional.is_empty(), is_fatal(0));
        for (index, link) in chain.additional.iter().enumerate() {
            let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = link;
            let needs = matches!(link, AndOr::And(_));
            let status = self.state.status;
            if self.is_running() && status.truth() != Some(needs) {
                self.state.status = status.given(!needs);
                self.jump(if is_fatal(index) { Jump::Exit } else { Jump::Skip(!needs) });
                self.state.is_live = status == Status::Unknown;
                self.state.status = status.given(needs);
            }
            self.land(mark, Jump::Skip(needs));
            self.pipeline(pipeline, index + 1 < chain.additional.len(), is_fatal(index + 1));
        }
        self.land(mark, Jump::Skip(true));
        self.land(mark, Jump::Skip(false));
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, is_tested: bool, is_fatal: bool) {
        if !self.is_running() {
            return;
        }
        let was_testing = self.process.is_testing;
        self.process.is_testing |= is_tested || pipeline.bang;
        let stops = |process: &Process| process.options.contains(&'e') && !process.is_testing;
        self.process.ignores_failure = pipeline.bang || !is_fatal && !stops(&self.process);
        match &pipeline.seq[..] {
            [] => {}
            [command] => self.command(command),
            [first @ .., last] => {
                let (mut input, mut earlier) = (None, Status::SUCCESS);
                for command in first {
                    input = Some(self.capture(|shell| shell.stage(command, input)));
                    earlier = self.state.status.or(earlier);
                }
                self.subshell(|shell| shell.stage(last, input));
                if self.process.options.contains(&PIPEFAIL) {
                    self.state.status = self.state.status.or(earlier);
                }
            }
        }
        if pipeline.bang {
            self.state.status = Status::of(self.state.status.truth().map(|truth| !truth));
        }
        let is_group = matches!(&pipeline.seq[..], [Command::Compound(command, _)]
            if !matches!(command, CompoundCommand::Subshell(_) | CompoundCommand::Arithmetic(_)));

        if stops(&self.process) && !is_group && self.state.status.truth() == Some(false) {
            self.jump(Jump::Exit);
        }
        self.process.is_testing = was_testing;
    }

    fn stage(&mut self, command: &Command, input: Option<Value>) {
        input.into_iter().for_each(|input| self.feed(0, input));
        self.command(command);
    }

    fn command(&mut self, command: &Command) {
        if !self.step() {
            return;
        }
        self.nested(|shell| match command {
            Command::Simple(command) => shell.simple(command),
            Command::Compound(command, redirects) => shell.compound(command, redirects.as_ref()),
            Command::ExtendedTest(test, _) => {
                shell.go_to(Some(&test.loc));
                shell.state.status = Status::of(shell.extended_test(&test.expr));
            }
            Command::Function(function) => shell.define(function),
        });
    }

    fn define(&mut self, ast::FunctionDefinition { fname, body }: &ast::FunctionDefinition) {
        let text = body.to_string();
        self.spend(PARSING_COST * text.len());
        let function = Rc::new((body.clone(), self.process.source.clone()));
        let old = self.process.functions.insert(fname.value.as_str().into(), function);
        self.redefinitions += usize::from(old.is_some_and(|old| old.0.to_string() != text));
        self.state.status = Status::SUCCESS;
    }

    pub(crate) fn compound(&mut self, command: &CompoundCommand, list: Option<&ast::RedirectList>) {
        let redirects: Vec<_> = list.iter().flat_map(|list| &list.0).collect();
        self.redirected(&redirects, |shell| match command {
            CompoundCommand::BraceGroup(group) => shell.list(&group.list),
            CompoundCommand::Subshell(group) => shell.subshell(|shell| shell.list(&group.list)),
            CompoundCommand::IfClause(clause) => {
                let others = clause.elses.as_deref().unwrap_or_default();
                shell.conditional(&clause.condition, &clause.then, others);
            }
            CompoundCommand::CaseClause(clause) => {
                shell.go_to(Some(&clause.loc));
                let value = shell.string(&shell.source(&clause.value));
                shell.case(&value, &clause.cases);
            }
            CompoundCommand::Arithmetic(command) => {
                shell.go_to(Some(&command.loc));
                shell.state.status = Status::of(shell.calculate(&command.expr).map(|n| n != 0));
            }
            CompoundCommand::ForClause(clause) => shell.for_each(clause),
            CompoundCommand::ArithmeticForClause(clause) => shell.count(clause),
            CompoundCommand::WhileClause(clause) => shell.repeat_while(clause, true),
            CompoundCommand::UntilClause(clause) => shell.repeat_while(clause, false),
            CompoundCommand::Coprocess(_) => shell.gap("a coprocess is not followed"),
        });
    }

    /// Follows a condition, and says whether it holds.
    pub(crate) fn holds(&mut self, condition: &ast::CompoundList) -> Option<bool> {
        let was_testing = mem::replace(&mut self.process.is_testing, true);
        self.list(condition);
        self.process.is_testing = was_testing;
        self.state.status.truth()
    }

    fn conditional(
        &mut self,
        condition: &ast::CompoundList,
        body: &ast::CompoundList,
        others: &[ast::ElseClause],
    ) {
        let truth = self.holds(condition);
        let otherwise = |shell: &mut Shell| {
            shell.state.status = shell.state.status.given(false);
            match others {
                [] => shell.state.status = Status::SUCCESS,
                [ast::ElseClause { condition: None, body }, ..] => shell.list(body),
                [ast::ElseClause { condition: Some(condition), body }, others @ ..] => {
                    shell.conditional(condition, body, others)
                }
            }
        };
        self.branch(truth, |shell| shell.list(body), otherwise);
    }

    fn case(&mut self, value: &Value, items: &[ast::CaseItem]) {
        self.state.status = Status::SUCCESS;
        for (index, item) in items.iter().enumerate() {
            let truth = any(item.patterns.iter().map(|pattern| self.matches(value, pattern)));
            if truth != Some(false) {
                let chosen = |shell: &mut Shell| shell.case_body(value, &items[index..]);
                return self.branch(truth, chosen, |shell| shell.case(value, &items[index + 1..]));
            }
        }
    }

    fn case_body(&mut self, value: &Value, items: &[ast::CaseItem]) {
        for (index, item) in items.iter().enumerate() {
            item.cmd.iter().for_each(|body| self.list(body));
            match item.post_action {
                CaseItemPostAction::UnconditionallyExecuteNextCaseItem => continue,
                CaseItemPostAction::ExitCase => {}
                CaseItemPostAction::ContinueEvaluatingCases => {
                    self.nested(|shell| shell.case(value, &items[index + 1..]));
                }
            }
            return;
        }
    }
}
