//! Simple commands: assignments, and calls of functions, builtins and programs.

use std::collections::BTreeMap;
use std::mem;

use brush_parser::ast::{self, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item};

use crate::shell::{Jump, Shell};
use crate::state::{ARGUMENTS, Status};
use crate::value::Value;

/// The builtins whose arguments are assignments.
pub(crate) const DECLARATIONS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];

/// An assignment whose value has been expanded.
pub(crate) struct Assignment<'a> {
    syntax: &'a ast::Assignment,
    words: Vec<Value>,
}

impl Assignment<'_> {
    fn name(&self) -> &str {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) =
            &self.syntax.name;
        name
    }
}

impl Shell {
    pub(crate) fn simple(&mut self, command: &ast::SimpleCommand) {
        let prefix = command.prefix.as_ref().map_or(&[][..], |prefix| &prefix.0);
        let suffix = command.suffix.as_ref().map_or(&[][..], |suffix| &suffix.0);
        let name = command.word_or_name.as_ref();
        self.go_to(name.and_then(|name| name.loc.as_ref()));
        let declares = name.is_some_and(|name| DECLARATIONS.contains(&name.value.as_str()));
        let substitutions = self.substitutions;
        let mut words = name.map_or_else(Vec::new, |name| self.fields(&self.source(name)));
        let (mut redirects, mut declared) = (Vec::new(), Vec::new());
        for item in suffix {
            match item {
                Item::AssignmentWord(syntax, word) if declares => {
                    let assignment = self.expand_assignment(syntax, word);
                    words.push(self.value(assignment.name()));
                    declared.push(assignment);
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    words.extend(self.fields(&self.source(word)));
                }
                Item::ProcessSubstitution(kind, group) => {
                    words.push(self.substitute_file(kind, group));
                }
                Item::IoRedirect(redirect) => redirects.push(redirect),
            }
        }
        let (mut hidden, mut leading) = (BTreeMap::new(), Vec::new());
        for item in prefix.iter() {
            match item {
                Item::AssignmentWord(syntax, word) => {
                    self.go_to(word.loc.as_ref().filter(|_| name.is_none()));
                    let assignment = self.expand_assignment(syntax, word);
                    let name = assignment.name();
                    if !words.is_empty() {
                        let old = self.state.variables.get(name).cloned();
                        hidden.entry(name.to_owned()).or_insert(old);
                        self.state.variable(name).is_exported = true;
                    }
                    self.assign(assignment);
                }
                Item::IoRedirect(redirect) => leading.push(redirect),
                Item::Word(_) | Item::ProcessSubstitution(..) => {}
            }
        }
        let redirects = [leading, redirects].concat();
        match &words[..] {
            _ if !self.is_running() => {}
            [] => {
                self.redirected(&redirects, |shell| {
                    if shell.substitutions == substitutions {
                        shell.state.status = Status::SUCCESS;
                    }
                });
            }
            [only] if only.text() == "exec" => {
                self.redirect_all(&redirects);
            }
            _ => self.redirected(&redirects, |shell| shell.call(&words)),
        }
        declared.into_iter().for_each(|assignment| self.assign(assignment));
        hidden.into_iter().for_each(|(name, old)| self.state.restore(&name, old));
    }

    fn expand_assignment<'a>(
        &mut self,
        syntax: &'a ast::Assignment,
        word: &ast::Word,
    ) -> Assignment<'a> {
        let words = match &syntax.value {
            AssignmentValue::Scalar(value) => {
                let source = self.source(word);
                vec![self.string(&source.after(word.value.len() - value.value.len()))]
            }
            AssignmentValue::Array(items) => {
                if items.iter().any(|(key, _)| key.is_some()) {
                    self.gap("an array with keys is not followed");
                }
                items.iter().flat_map(|(_, word)| self.fields(&self.source(word))).collect()
            }
        };
        Assignment { syntax, words }
    }

    fn assign(&mut self, assignment: Assignment) {
        let name = assignment.name().to_owned();
        let Assignment { syntax, mut words } = assignment;
        let old = self.state.words(&name);
        let (length, size) = (old.len(), old.iter().map(Value::size).sum());
        self.spend(size);
        if matches!(syntax.value, AssignmentValue::Array(_)) {
            let kept = if syntax.append { self.state.words(&name) } else { &[] };
            return self.state.set_array(&name, [kept, &words].concat());
        }
        let index = match &syntax.name {
            AssignmentName::VariableName(_) => Some(0),
            AssignmentName::ArrayElementName(_, index) => {
                self.state.variable(&name).is_array = true;
                self.index(index, length).filter(|&index| index <= length)
            }
        };
        let Some(index) = index else { return self.gap("an array with keys is not followed") };
        let (exports, value) = (self.process.options.contains(&'a'), words.remove(0));
        let variable = self.state.variable(&name);
        variable.is_exported |= exports;
        match variable.words.get_mut(index) {
            Some(old) if syntax.append => old.push(&value),
            Some(old) => *old = value,
            None => variable.words.push(value),
        }
    }

    /// Follows a function, a builtin or a program.
    fn call(&mut self, words: &[Value]) {
        let Some(function) = self.process.functions.get(words[0].text()).cloned() else {
            return self.builtin_or_program(words);
        };
        let (ast::FunctionBody(body, redirects), source) = &*function;
        let source = mem::replace(&mut self.process.source, source.clone());
        let loops = mem::take(&mut self.process.loops);
        self.process.hidden.push(BTreeMap::new());
        self.returning(Some(&words[1..]), |shell| shell.compound(body, redirects.as_ref()));
        for (name, old) in self.process.hidden.pop().unwrap_or_default() {
            self.state.restore(&name, old);
        }
        (self.process.source, self.process.loops) = (source, loops);
    }

    /// Follows work that `return` ends, with its own `$1` and so on if there are `arguments`.
    pub(crate) fn returning(&mut self, arguments: Option<&[Value]>, work: impl FnOnce(&mut Shell)) {
        let (mark, outer) = (self.waiting.len(), self.state.variables.get(ARGUMENTS).cloned());
        arguments.iter().for_each(|words| self.state.set_array(ARGUMENTS, words.to_vec()));
        work(self);
        self.land(mark, Jump::Return);
        if arguments.is_some() {
            self.state.restore(ARGUMENTS, outer);
        }
    }
}
