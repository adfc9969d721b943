//! A protocol's messages in words. Strategies only derive `Debug`, so that text is the source.

/// Turns `Verdict { is_down: true, vote: None }` into `Verdict (down, no vote)`. A text of any other
/// shape stays as it is.
pub fn message_words(debug: &str) -> String {
    match split(debug).map(|(name, parts)| (name, contents(&parts))) {
        Some((name, contents)) if contents.is_empty() => name.into(),
        Some((name, contents)) => format!("{name} ({contents})").trim_start().into(),
        None => debug.into(),
    }
}

/// The name of a struct or a tuple, and its parts.
fn split(debug: &str) -> Option<(&str, Vec<&str>)> {
    let (name, inside) = debug.strip_suffix([')', '}'])?.split_once(['(', '{'])?;
    let name = Some(name.trim()).filter(|name| name.chars().all(char::is_alphanumeric))?;
    let mut depth = 0;
    let is_comma_between_parts = |character| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        depth == 0 && character == ','
    };
    let parts = inside.split(is_comma_between_parts).map(str::trim);
    (!debug.contains('"')).then(|| (name, parts.collect()))
}

fn contents(parts: &[&str]) -> String {
    let words = parts.iter().filter_map(|part| match part.split_once(": ") {
        Some((name, value)) if !name.contains(['(', '{', '[']) => field(name, value),
        // The one part of a variant needs no brackets of its own.
        _ => Some(match split(part) {
            Some((_, inner)) if parts.len() == 1 => contents(&inner),
            _ => value(part),
        }),
    });
    words.collect::<Vec<_>>().join(", ")
}

fn field(name: &str, debug: &str) -> Option<String> {
    let words = name.trim_start_matches("is_").replace('_', " ");
    match debug {
        "true" => Some(words),
        "false" => name.starts_with("is_").then(|| format!("not {words}")),
        "None" => Some(format!("no {words}")),
        _ => Some(format!("{words} {}", value(debug))),
    }
}

fn value(debug: &str) -> String {
    match split(debug) {
        Some(("Some", parts)) => value(parts[0]),
        // A struct's name says no more than that of its field.
        Some((_, parts)) if debug.ends_with('}') => format!("({})", contents(&parts)),
        None if debug == "None" => "none".into(),
        _ => message_words(debug),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derived_text_becomes_words() {
        for (debug, words) in [
            ("Ping", "Ping"),
            ("Verdict { is_down: true, vote: None }", "Verdict (down, no vote)"),
            (
                "Verdict { is_down: false, vote: Some((w-1, 2)) }",
                "Verdict (not down, vote (w-1, 2))",
            ),
            ("Ask { view: View { epoch: 1 }, wants_vote: false }", "Ask (view (epoch 1))"),
            ("Accept(Proposal { epoch: 1, winner: w-2 })", "Accept (epoch 1, winner w-2)"),
            ("Suspicion(Some(View { epoch: 0 }))", "Suspicion (epoch 0)"),
            ("Suspicion(None)", "Suspicion (none)"),
            ("Say(\"a, b: )\")", "Say(\"a, b: )\")"),
            ("any text (at all)", "any text (at all)"),
        ] {
            assert_eq!(message_words(debug), words);
        }
    }
}
