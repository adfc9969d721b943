//! A diff for people and for programs.

mod conclusion;
mod html;
mod json;
mod page;
mod years;

/// What reports call the two sides.
const SIDES: [&str; 2] = ["old", "new"];

fn direction(is_worse: bool) -> &'static str {
    if is_worse { "worse" } else { "better" }
}
