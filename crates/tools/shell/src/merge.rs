//! Makes one state of two ways through a script, so that the ways do not multiply.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::state::{State, Status, Variable};
use crate::text::{Place, Text};
use crate::unknown::Unknowns;
use crate::value::Value;

/// A place at which two ways meet.
pub(crate) struct Merge<'a> {
    pub(crate) unknowns: &'a mut Unknowns,
    pub(crate) place: &'a Place,
    /// How many bytes it has had to look at.
    pub(crate) cost: usize,
}

impl Merge<'_> {
    pub(crate) fn states(&mut self, state: &mut State, other: &State) {
        let names: BTreeSet<_> =
            state.variables.keys().chain(other.variables.keys()).cloned().collect();
        for name in names {
            let [a, b] = [&*state, other].map(|side| side.variables.get(&name).cloned());
            let (a, b) = (a.unwrap_or_default(), b.unwrap_or_default());
            if !Rc::ptr_eq(&a, &b) {
                state.variables.insert(name.clone(), Rc::new(self.variables(&name, &a, &b)));
            }
        }
        for path in state.disk.differences(&other.disk) {
            let text = self.files(state.disk.read(&path), other.disk.read(&path));
            state.disk.write(path, text);
        }
        state.pipes.retain(|id, _| other.pipes.contains_key(id));
        for (id, pipe) in &mut state.pipes {
            if !Rc::ptr_eq(pipe, &other.pipes[id]) {
                *pipe = Rc::new(self.streams(pipe, &other.pipes[id]));
            }
        }
        if state.directory != other.directory {
            state.directory = format!("/{}", self.unknown("PWD", ""));
        }
        if state.status != other.status {
            let both_failed = [state.status, other.status].map(Status::truth) == [Some(false); 2];
            state.status = if both_failed { Status::Failed } else { Status::Unknown };
        }
    }

    fn unknown(&mut self, label: &str, cause: &str) -> String {
        self.unknowns.name(label, &format!("{:?} {cause}", self.place))
    }

    fn variables(&mut self, name: &str, a: &Variable, b: &Variable) -> Variable {
        self.cost += a.words.iter().chain(&b.words).map(Value::size).sum::<usize>();
        let is_array = a.is_array || b.is_array;
        let words = match (a.words.first(), b.words.first()) {
            _ if is_array => self.arrays(name, &a.words, &b.words),
            (Some(a), Some(b)) => vec![self.strings(name, a, b)],
            (Some(one), None) | (None, Some(one)) => {
                vec![self.strings(name, one, &Value::new("", one.place()))]
            }
            (None, None) => Vec::new(),
        };
        Variable { words, is_array, is_exported: a.is_exported || b.is_exported }
    }

    /// A string that only gains words keeps them as optional. Any other change makes it unknown.
    fn strings(&mut self, name: &str, a: &Value, b: &Value) -> Value {
        let (short, long) = if a.text().len() <= b.text().len() { (a, b) } else { (b, a) };
        let is_more_words = |gain: &str| match short.text() {
            "" => gain.starts_with('-') || gain.contains(char::is_whitespace),
            text => text.ends_with(char::is_whitespace) || gain.starts_with(char::is_whitespace),
        };
        match long.text().strip_prefix(short.text()) {
            Some("") => (if a.is_certain() { b } else { a }).clone(),
            Some(gain) if is_more_words(gain) => {
                let mut both = short.clone();
                both.push(&long.after(short.text().len()).optional());
                both.add_gaps(&long.gaps);
                both
            }
            _ => {
                let [a_words, b_words] = [a, b].map(|side| side.text().split(' ').count());
                let is_alike = a_words > 1 && a_words == b_words && first_word(a) == first_word(b);
                match is_alike {
                    true => self.word_by_word(a, b),
                    false => Value::new(self.unknown(name, ""), long.place()),
                }
            }
        }
    }

    /// Keeps what both begin and end with. The words between them are optional.
    fn arrays(&mut self, name: &str, a: &[Value], b: &[Value]) -> Vec<Value> {
        let is_same = |(a, b): &(&Value, &Value)| a.text() == b.text();
        let start = a.iter().zip(b).take_while(is_same).count();
        let ends = a[start..].iter().rev().zip(b[start..].iter().rev());
        let end = ends.take_while(is_same).count();
        let (a_end, b_end) = (a.len() - end, b.len() - end);
        let mut both = |a: &[Value], b: &[Value]| -> Vec<Value> {
            a.iter().zip(b).map(|(a, b)| self.strings(name, a, b)).collect()
        };
        let middle = match (&a[start..a_end], &b[start..b_end]) {
            (a @ [only], b @ [_]) if !only.text().starts_with('-') => both(a, b),
            (a, b) => a.iter().chain(b).cloned().map(Value::optional).collect(),
        };
        [both(&a[..start], &b[..start]), middle, both(&a[a_end..], &b[b_end..])].concat()
    }

    fn files(&mut self, a: Option<&Text>, b: Option<&Text>) -> Text {
        let may_be_absent = [a, b].iter().any(|side| side.is_none_or(|text| text.may_be_absent));
        let [a, b] =
            [a, b].map(|side| Value::from_text(side.unwrap_or(&Text::default()), self.place));
        Text { may_be_absent, ..self.streams(&a, &b).to_text() }
    }

    /// The lines of both in their order. Those that only one has are optional.
    fn streams(&mut self, a: &Value, b: &Value) -> Value {
        self.cost += a.size() + b.size();
        let mut all = Value::new("", a.place());
        let [mut left, mut right] = [a, b].map(Lines::new);
        loop {
            let line = match (left.lines.last(), right.lines.last()) {
                (Some(a), Some(b)) if a.text() == b.text() || is_rewording(a, b, &left, &right) => {
                    self.word_by_word(&left.take(), &right.take())
                }
                (Some(a), Some(_)) if right.has_one_like(a) => right.take().optional(),
                (Some(_), _) => left.take().optional(),
                (None, Some(_)) => right.take().optional(),
                (None, None) => break,
            };
            all.push(&line.with_line_feed());
        }
        if ![a, b].iter().any(|side| side.text().ends_with('\n')) {
            all = all.without_line_feed();
        }
        all.add_gaps(&[&a.gaps[..], &b.gaps].concat());
        all
    }

    /// Two texts of as many words, with a placeholder for each word in which they differ.
    fn word_by_word(&mut self, a: &Value, b: &Value) -> Value {
        let model = if a.is_certain() { b } else { a };
        if a.text() == b.text() {
            return model.clone();
        }
        let word = |(a, b): (&str, &str)| match a == b {
            true => a.to_owned(),
            false => self.unknown("either", &format!("{a} {b}")),
        };
        let words: Vec<_> = a.text().split(' ').zip(b.text().split(' ')).map(word).collect();
        model.with_text(words.join(" "))
    }
}

/// Lines that one command wrote with different values have the same shape.
type Shape = (Place, String, usize);

fn first_word(line: &Value) -> &str {
    line.text().split(' ').next().unwrap_or_default()
}

fn shape(line: &Value) -> Shape {
    (line.place().clone(), first_word(line).to_owned(), line.text().split(' ').count())
}

fn is_rewording(a: &Value, b: &Value, left: &Lines, right: &Lines) -> bool {
    shape(a) == shape(b) && !right.has(a) && !left.has(b)
}

/// The lines that are still to be merged, last first, and counted so that look-ahead is cheap.
#[derive(Default)]
struct Lines {
    lines: Vec<Value>,
    texts: BTreeMap<String, usize>,
    shapes: BTreeMap<Shape, usize>,
}

impl Lines {
    fn new(stream: &Value) -> Lines {
        let mut all = Lines::default();
        for line in stream.lines().map(|line| line.without_line_feed()) {
            *all.texts.entry(line.text().to_owned()).or_default() += 1;
            *all.shapes.entry(shape(&line)).or_default() += 1;
            all.lines.push(line);
        }
        all.lines.reverse();
        all
    }

    fn take(&mut self) -> Value {
        let line = self.lines.pop().expect("the caller has seen a line");
        self.texts.entry(line.text().to_owned()).and_modify(|count| *count -= 1);
        self.shapes.entry(shape(&line)).and_modify(|count| *count -= 1);
        line
    }

    fn has(&self, line: &Value) -> bool {
        self.texts.get(line.text()).is_some_and(|&count| count > 0)
    }

    fn has_one_like(&self, line: &Value) -> bool {
        self.has(line) || self.shapes.get(&shape(line)).is_some_and(|&count| count > 0)
    }
}
