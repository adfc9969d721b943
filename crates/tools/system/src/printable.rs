//! Makes text from files safe to show.

use std::path::Path;

/// Escapes whatever could steer a terminal or end a TOML comment.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

/// The same for a path.
pub fn printable_path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}
