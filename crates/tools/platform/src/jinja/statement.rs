//! Follows a template's statements. Where a condition is open, it follows both branches.

use minijinja::machinery::ast::{self, Expr, Stmt};
use minijinja::value::ValueKind;
use minijinja::{Value, context};

use super::expression::{name_in, truth};
use super::lookup::with_part;
use super::renderer::{Frame, MAX_VERSIONS, Renderer, Source, Stop};
use super::unknown::{Presence, Unknown};

impl Renderer<'_> {
    pub(super) fn run(&mut self, statement: &Stmt, source: &Source) -> Result<(), Stop> {
        self.nested(|it| match statement {
            Stmt::Template(template) => it.run_all(&template.children, source),
            Stmt::EmitRaw(raw) => raw.raw.split_inclusive('\n').try_for_each(|part| {
                it.move_to(source.line_of(part));
                it.write(part)
            }),
            Stmt::EmitExpr(emit) => {
                let value = it.evaluate_in(&emit.expr, source)?;
                if let Some(unknown) = Unknown::of(&value)
                    .filter(|own| it.resolving.is_empty() && own.text.starts_with("{{"))
                {
                    let tag = || source.tag_at(emit.span().start_offset as usize);
                    it.tags
                        .entry(it.line)
                        .or_default()
                        .entry(unknown.text.clone())
                        .or_insert_with(tag);
                }
                it.print(&value, &name_in(&emit.expr))
            }
            Stmt::IfCond(branch) => {
                let test = it.evaluate_in(&branch.expr, source)?;
                let [yes, no] = [&branch.true_body, &branch.false_body];
                it.branch(&test, |it| it.run_all(yes, source), |it| it.run_all(no, source))
            }
            Stmt::ForLoop(each) => it.run_loop(each, source),
            Stmt::Set(set) => {
                let value = it.evaluate_in(&set.expr, source)?;
                it.assign(&set.target, value)
            }
            Stmt::SetBlock(set) if set.filter.is_none() => {
                let value = it.capture(&set.body, source)?;
                it.assign(&set.target, value)
            }
            Stmt::WithBlock(with) => it.in_frame(|it| {
                for (target, expr) in &with.assignments {
                    let value = it.evaluate_in(expr, source)?;
                    it.assign(target, value)?;
                }
                it.run_all(&with.body, source)
            }),
            Stmt::Do(effect) => it.call(&effect.call).map(drop),
            // What an import or a macro defines is unknown, like any name that nobody gives.
            Stmt::Import(import) => it.import(&import.name),
            Stmt::FromImport(import) => import
                .names
                .iter()
                .try_for_each(|(name, alias)| it.import(alias.as_ref().unwrap_or(name))),
            Stmt::Macro(_) => Ok(()),
            Stmt::Include(include) => {
                it.leave(source.line_at(include.span().start_offset as usize))
            }
            _ => it.leave(it.line),
        })
    }

    fn run_all(&mut self, body: &[Stmt], source: &Source) -> Result<(), Stop> {
        body.iter().try_for_each(|statement| self.run(statement, source))
    }

    /// What `body` writes, as a value.
    pub(super) fn capture(&mut self, body: &[Stmt], source: &Source) -> Result<Value, Stop> {
        let outer = std::mem::take(&mut self.output);
        self.run_all(body, source)?;
        let output = std::mem::replace(&mut self.output, outer);
        Ok(match (output.text(), &output.cause) {
            (Some(text), None) => text.into(),
            (Some(text), Some(cause)) => Unknown::partial(cause, text).into(),
            (None, cause) => {
                let cause = cause.clone().unwrap_or_default();
                let texts: Vec<_> = output.finish().into_iter().map(|it| it.text.into()).collect();
                Unknown::computed(&cause, "capture", &texts).into()
            }
        })
    }

    /// The lines inside a variable's definition are not the template's.
    fn move_to(&mut self, line: usize) {
        if self.resolving.is_empty() {
            self.line = line;
        }
    }

    fn evaluate_in(&mut self, expr: &Expr, source: &Source) -> Result<Value, Stop> {
        self.move_to(source.line_at(expr.span().start_offset as usize));
        self.evaluate(expr)
    }

    fn write(&mut self, text: &str) -> Result<(), Stop> {
        for part in text.split_inclusive('\n') {
            (0..self.output.open.len()).try_for_each(|_| self.spend_on(part))?;
            self.output.write(part, self.line);
        }
        Ok(())
    }

    fn print(&mut self, value: &Value, name: &str) -> Result<(), Stop> {
        let cause = self.inspect(value)?;
        if Unknown::of(value).is_some_and(|unknown| unknown.presence == Presence::Defaulted) {
            self.defaults.insert(self.line);
        }
        self.output.cause = self.output.cause.take().or(cause);
        // Ansible writes nothing for a null.
        let text = if value.is_none() { String::new() } else { value.to_string() };
        if text.is_empty() {
            let placeholder = Unknown::variable(name, Presence::Open).text;
            (0..self.output.open.len()).try_for_each(|_| self.spend_on(&placeholder))?;
            self.output.open.iter_mut().for_each(|line| line.padded += &placeholder);
        }
        self.write(&text)
    }

    /// Marks a statement that is not followed.
    fn leave(&mut self, line: usize) -> Result<(), Stop> {
        self.move_to(line);
        self.output.cause.get_or_insert_with(|| "include()".into());
        self.write("\n{% … %}\n")
    }

    fn import(&mut self, target: &Expr) -> Result<(), Stop> {
        let value = self.variable(&name_in(target))?;
        self.assign(target, Unknown::of(&value).map_or(value.clone(), |it| it.opened().into()))
    }

    fn branch(
        &mut self,
        test: &Value,
        yes: impl FnOnce(&mut Self) -> Result<(), Stop>,
        no: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if let Some(holds) = truth(test) {
            return if holds { yes(self) } else { no(self) };
        }
        let cause = self.inspect(test)?.unwrap_or_default();
        self.output.cause.get_or_insert_with(|| cause.clone());
        let (frames, open) = (self.frames.clone(), self.output.open.clone());
        self.spend(frames.iter().map(Frame::len).sum())?;
        open.iter().try_for_each(|line| self.spend_on(&line.padded))?;
        self.output.doubts += 1;
        yes(self)?;
        let frames = std::mem::replace(&mut self.frames, frames);
        let open = std::mem::replace(&mut self.output.open, open);
        no(self)?;
        self.output.doubts -= 1;
        self.output.join(open);
        if self.output.open.len() > MAX_VERSIONS {
            return Err(Stop::TooOpen);
        }
        for (depth, other) in frames.into_iter().enumerate() {
            let own = self.frames[depth].clone();
            for name in own.keys().chain(other.keys()) {
                let sides = [&own, &other].map(|side| side.get(name).cloned().unwrap_or_default());
                let [one, another] = sides.clone();
                let merged = self.open("if", &[test.clone(), one, another])?;
                if !is_same(&sides) {
                    self.frames[depth].insert(name.clone(), merged.into());
                }
            }
        }
        Ok(())
    }

    fn run_loop(&mut self, each: &ast::ForLoop, source: &Source) -> Result<(), Stop> {
        let list = self.evaluate_in(&each.iter, source)?;
        let otherwise = |it: &mut Self| it.run_all(&each.else_body, source);
        // Ansible would turn some texts into lists.
        let is_list = matches!(list.kind(), ValueKind::Seq | ValueKind::Map | ValueKind::Iterable);
        let Some(items) = list.try_iter().ok().filter(|_| is_list && !each.recursive) else {
            let name = name_in(&each.iter);
            let list = Unknown::of(&list).cloned().filter(|it| it.presence != Presence::Defaulted);
            let list = Value::from(list.unwrap_or(Unknown::variable(&name, Presence::Open)));
            let mut item = self.part(&list, &0.into(), &name)?;
            if Unknown::of(&item).is_some_and(|it| it.presence == Presence::Absent) {
                item = Unknown::of(&item).map(Unknown::opened).into();
            }
            let has_items = Value::from(self.open("for", &[list])?);
            let once = |it: &mut Self| it.turn(each, item, has_items.clone(), source);
            return self.branch(&has_items, once, otherwise);
        };
        let mut kept = Vec::new();
        for item in items {
            let test = self.in_frame(|it| {
                it.assign(&each.target, item.clone())?;
                each.filter_expr.as_ref().map_or(Ok(true.into()), |test| it.evaluate(test))
            })?;
            kept.extend((truth(&test) != Some(false)).then_some((item, test)));
        }
        let (length, open) = (kept.len(), kept.iter().find(|it| truth(&it.1).is_none()).cloned());
        for (index, (item, test)) in kept.into_iter().enumerate() {
            let state = open.as_ref().map_or_else(|| position(index, length), |it| it.1.clone());
            self.branch(&test, |it| it.turn(each, item, state, source), |_| Ok(()))?;
        }
        self.branch(&open.map_or((length > 0).into(), |it| it.1), |_| Ok(()), otherwise)
    }

    fn turn(
        &mut self,
        each: &ast::ForLoop,
        item: Value,
        state: Value,
        source: &Source,
    ) -> Result<(), Stop> {
        self.in_frame(|it| {
            it.assign(&each.target, item)?;
            it.set("loop", state);
            it.run_all(&each.body, source)
        })
    }

    fn in_frame<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<T, Stop> {
        self.frames.push(Frame::new());
        let result = self.nested(body);
        self.frames.pop();
        result
    }

    fn assign(&mut self, target: &Expr, value: Value) -> Result<(), Stop> {
        let targets = match target {
            Expr::List(list) => &list.items,
            Expr::Tuple(tuple) => &tuple.items,
            Expr::GetAttr(field) => {
                let space = with_part(&self.evaluate(&field.expr)?, &[field.name], value);
                self.inspect(&space)?;
                self.change(&name_in(&field.expr), space);
                return Ok(());
            }
            _ => {
                self.set(&name_in(target), value);
                return Ok(());
            }
        };
        targets.iter().enumerate().try_for_each(|(index, target)| {
            let part = self.part(&value, &index.into(), &name_in(target))?;
            self.assign(target, part)
        })
    }

    fn set(&mut self, name: &str, value: Value) {
        if let Some(frame) = self.frames.last_mut() {
            frame.insert(name.into(), value);
        }
    }

    /// Replaces a variable in the block that set it, so that the change outlives a loop.
    pub(super) fn change(&mut self, name: &str, value: Value) {
        let depth = self.frames.iter().rposition(|frame| frame.contains_key(name));
        self.frames[depth.unwrap_or(0)].insert(name.into(), value);
    }
}

/// Two unknown values are the same if their texts are.
fn is_same([one, other]: &[Value; 2]) -> bool {
    one.kind() == other.kind() && one.to_string() == other.to_string()
}

/// Jinja's `loop`.
fn position(index0: usize, length: usize) -> Value {
    let (index, revindex) = (index0 + 1, length - index0);
    context! {
        index, index0, length, revindex, revindex0 => revindex - 1, first => index == 1, last => revindex == 1,
    }
}
