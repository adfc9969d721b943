//! The filters and tests that Ansible adds to Jinja's.

use minijinja::value::{Kwargs, Rest, ValueKind, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, Value, context};

pub(super) fn environment() -> Environment<'static> {
    let mut engine = Environment::new();
    engine.set_debug(false);
    engine.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    engine.add_filter("bool", is_yes);
    engine.add_filter("to_bool", is_yes);
    engine.add_filter("combine", combine);
    engine.add_filter("comment", comment);
    engine.add_filter("dict2items", |map: &Value| {
        Ok(Value::from_iter(pairs(map)?.into_iter().map(|(key, value)| context! { key, value })))
    });
    engine.add_filter("items2dict", |items: Vec<Value>| {
        let pair = |item: &Value| Ok((item.get_attr("key")?, item.get_attr("value")?));
        items.iter().map(pair).collect::<Result<Vec<_>, Error>>().map(Value::from_pairs)
    });
    engine.add_filter("mandatory", |value: Value, _: Rest<ValueOrKwargs>| value);
    engine.add_filter("quote", quote);
    engine.add_filter("round", round);
    engine.add_test("version", version);
    engine.add_test("version_compare", version);
    engine.add_filter("version_compare", version);
    engine.add_test("sequence", |value: &Value| {
        matches!(value.kind(), ValueKind::String | ValueKind::Seq | ValueKind::Map)
    });
    engine.add_test("truthy", |value: &Value| value.is_true());
    engine.add_test("falsy", |value: &Value| !value.is_true());
    engine
}

pub(super) fn is_yes(value: &Value) -> bool {
    ["yes", "on", "true", "1"].contains(&value.to_string().to_lowercase().as_str())
}

pub(super) fn pairs(map: &Value) -> Result<Vec<(Value, Value)>, Error> {
    if map.kind() != ValueKind::Map {
        return Err(ErrorKind::InvalidOperation.into());
    }
    map.try_iter()?.map(|key| map.get_item(&key).map(|value| (key, value))).collect()
}

fn combine(first: Value, others: Rest<ValueOrKwargs>) -> Result<Value, Error> {
    let others = others.into_values();
    let (maps, options): (&[Value], Kwargs) = minijinja::value::from_args(&others)?;
    let is_recursive = options.get::<Option<bool>>("recursive")?.unwrap_or(false);
    options.assert_all_used()?;
    maps.iter().try_fold(first, |all, next| merge(&all, next, is_recursive))
}

fn merge(base: &Value, over: &Value, is_recursive: bool) -> Result<Value, Error> {
    let mut all = pairs(base)?;
    for (key, value) in pairs(over)? {
        let old = base.get_item(&key)?;
        let are_maps = old.kind() == ValueKind::Map && value.kind() == ValueKind::Map;
        all.push((key, if is_recursive && are_maps { merge(&old, &value, true)? } else { value }));
    }
    Ok(Value::from_pairs(all))
}

fn comment(text: String, _: Rest<ValueOrKwargs>) -> String {
    format!("# {}", text.replace('\n', "\n# "))
}

/// As Jinja's, which takes a half to the even number.
fn round(
    number: Value,
    digits: Option<i32>,
    method: Option<String>,
    options: Kwargs,
) -> Result<Value, Error> {
    let digits = digits.or(options.get("precision")?).unwrap_or(0);
    let method = method.or(options.get("method")?);
    options.assert_all_used()?;
    let value = f64::try_from(number.clone())?;
    Ok(match (method.as_deref().unwrap_or("common"), digits) {
        ("common", 0..) if number.is_integer() => number,
        ("common", 0) => value.round_ties_even().into(),
        ("ceil", 0) => value.ceil().into(),
        ("floor", 0) => value.floor().into(),
        _ => return Err(ErrorKind::InvalidOperation.into()),
    })
}

/// As Python's `shlex.quote`.
fn quote(text: String) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c);
    if !text.is_empty() && text.chars().all(is_safe) {
        return text;
    }
    format!("'{}'", text.replace('\'', "'\"'\"'"))
}

/// Compares versions that are made of numbers.
fn version(
    own: String,
    other: String,
    operator: Option<String>,
    options: Kwargs,
) -> Result<bool, Error> {
    let numbers = |text: &str| {
        let parts = text.split('.').map(str::parse).collect::<Result<Vec<u64>, _>>();
        parts.map_err(|_| Error::from(ErrorKind::InvalidOperation))
    };
    let order = numbers(&own)?.cmp(&numbers(&other)?);
    let operator = operator.or(options.get("operator")?);
    options.assert_all_used()?;
    Ok(match operator.as_deref().unwrap_or("eq") {
        "<" | "lt" => order.is_lt(),
        "<=" | "le" => order.is_le(),
        ">" | "gt" => order.is_gt(),
        ">=" | "ge" => order.is_ge(),
        "==" | "=" | "eq" => order.is_eq(),
        "!=" | "<>" | "ne" => order.is_ne(),
        _ => return Err(ErrorKind::InvalidOperation.into()),
    })
}
