//! Reads a part of a scenario into a typed value.
//!
//! TOML's own deserializer will not do: it cannot know the length of a round, and its errors do
//! not carry the key, which is needed to tell a line of the file from a flag that overrode it.

use serde::de::value::{MapDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use toml::Value;

use crate::problem::Problem;
use crate::time::{TIMED, Time};

/// A table or value of a scenario, ready to be read into any type that serde can make.
#[derive(Clone, Copy)]
pub struct Section<'a> {
    value: &'a Value,
    round: Option<Time>,
    /// Keys of this table that someone else reads.
    foreign: &'a [&'static str],
    /// This watcher and the number of them, where a list may stand for one value per watcher.
    watcher: Option<(usize, usize)>,
}

impl<'a> Section<'a> {
    pub(crate) fn new(value: &'a Value, round: Option<Time>, foreign: &'a [&'static str]) -> Self {
        Section { value, round, foreign, watcher: None }
    }

    /// A strategy's table, whose `kind` has been read already.
    pub(crate) fn of_strategy(table: &'a Value, round: Option<Time>) -> Self {
        Section::new(table, round, &["kind"])
    }

    pub(crate) fn value(&self) -> &'a Value {
        self.value
    }

    /// Reads it.
    ///
    /// # Errors
    /// Names the key that does not fit.
    pub fn read<T: DeserializeOwned>(self) -> Result<T, Problem> {
        T::deserialize(self)
    }

    /// The length of a round, if the scenario states one.
    pub fn round(&self) -> Option<Time> {
        self.round
    }

    /// Whether it is a table that gives a value to `key`, which may be dotted.
    pub fn states(&self, key: &str) -> bool {
        key.split('.').try_fold(self.value, |table, name| table.get(name)).is_some()
    }

    pub(crate) fn for_watcher(self, index: usize, watchers: usize) -> Self {
        Section { watcher: Some((index, watchers)), ..self }
    }

    fn child(self, value: &'a Value) -> Self {
        Section { value, foreign: &[], ..self }
    }

    /// The value, where a single one is wanted.
    fn scalar(self) -> Result<&'a Value, Problem> {
        match (self.value, self.watcher) {
            (Value::Array(all), Some((index, watchers))) if all.len() == watchers => {
                Ok(&all[index])
            }
            (Value::Array(all), Some((_, watchers))) => Err(Problem::new(format!(
                "lists {} values for {watchers} watchers; give one value, or one for each",
                all.len()
            ))),
            (value, _) => Ok(value),
        }
    }

    /// The value as it was typed. Whether it was quoted makes no difference.
    fn text(self, wanted: &str) -> Result<String, Problem> {
        match self.scalar()? {
            Value::String(text) => Ok(text.clone()),
            value @ (Value::Array(_) | Value::Table(_)) => Err(mismatch(wanted, value)),
            value => Ok(value.to_string()),
        }
    }

    fn parse<T: std::str::FromStr>(self, wanted: &str) -> Result<T, Problem> {
        let text = self.text(wanted)?;
        text.trim().to_lowercase().parse().map_err(|_| mismatch(wanted, &text.into()))
    }

    fn whole_number(self, max: u64) -> Result<u64, Problem> {
        let wanted = "a whole number, zero or more";
        let number =
            self.parse::<u128>(wanted).or_else(|problem| match self.parse::<f64>(wanted) {
                Ok(number) if number >= 0.0 && number.fract() == 0.0 => Ok(number as u128),
                _ => Err(problem),
            })?;
        let fitting = u64::try_from(number).ok().filter(|&number| number <= max);
        fitting.ok_or_else(|| Problem::new(format!("is too large; the most is {max}")))
    }
}

fn mismatch(wanted: &str, found: &Value) -> Problem {
    let found = match found {
        Value::Array(_) => "a list".into(),
        Value::Table(_) => "a table".into(),
        Value::String(text) => format!("`{text}`"),
        other => format!("`{other}`"),
    };
    Problem::new(format!("expected {wanted}, found {found}"))
}

macro_rules! whole_numbers {
    ($($method:ident $type:ty,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            visitor.visit_u64(self.whole_number(<$type>::MAX.into())?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Section<'_> {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.scalar()? {
            Value::String(text) => visitor.visit_str(text),
            &Value::Integer(number) => visitor.visit_i64(number),
            &Value::Float(number) => visitor.visit_f64(number),
            &Value::Boolean(switch) => visitor.visit_bool(switch),
            Value::Datetime(date) => visitor.visit_string(date.to_string()),
            Value::Array(_) => self.deserialize_seq(visitor),
            Value::Table(_) => self.deserialize_map(visitor),
        }
    }

    whole_numbers! {
        deserialize_u8 u8, deserialize_u16 u16, deserialize_u32 u32, deserialize_u64 u64,
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_bool(self.parse("true or false")?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_f64(self.parse("a number such as 0.5")?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_string(self.text("some text")?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_some(self)
    }

    /// A lone value is a list of one.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let (items, is_list) = match self.value {
            Value::Array(items) => (items.as_slice(), true),
            lone => (std::slice::from_ref(lone), false),
        };
        let list = Section { watcher: None, ..self };
        visitor.visit_seq(Items { list, items: items.iter().enumerate(), is_list })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_struct("", &[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let table = self.value.as_table().ok_or_else(|| mismatch("a table", self.value))?;
        visitor.visit_map(Entries { table: self, fields, entries: table.iter(), entry: None })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let name = self.text("a name")?.trim().to_lowercase().replace('_', "-");
        visitor.visit_enum(StrDeserializer::new(&name))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        if name != TIMED {
            return visitor.visit_newtype_struct(self);
        }
        let round = self.round.map_or(0, Time::as_micros);
        let text = self.text("a time such as \"250ms\"")?;
        visitor.visit_map(MapDeserializer::new([(text, round)].into_iter()))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 f32 char str bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_unit()
    }
}

struct Items<'a> {
    list: Section<'a>,
    items: std::iter::Enumerate<std::slice::Iter<'a, Value>>,
    is_list: bool,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Problem;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Problem> {
        let Some((index, item)) = self.items.next() else { return Ok(None) };
        let value = seed.deserialize(self.list.child(item));
        value.map(Some).map_err(|problem| if self.is_list { problem.under(index) } else { problem })
    }
}

struct Entries<'a> {
    table: Section<'a>,
    fields: &'static [&'static str],
    entries: toml::map::Iter<'a, String, Value>,
    entry: Option<(&'a String, &'a Value)>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Problem;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Problem> {
        let foreign = self.table.foreign;
        self.entry = self.entries.find(|(key, _)| !foreign.contains(&key.as_str()));
        let Some((key, _)) = self.entry else { return Ok(None) };
        seed.deserialize(StrDeserializer::new(key)).map(Some).map_err(|_: Problem| {
            let problem = Problem::unknown("key", key, self.fields.iter().chain(foreign));
            Problem { key: vec![key.clone()], blames_key: true, ..problem }
        })
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Problem> {
        let (key, value) = self.entry.ok_or_else(|| Problem::new("a value has no key"))?;
        seed.deserialize(self.table.child(value)).map_err(|problem| problem.under(key))
    }
}
