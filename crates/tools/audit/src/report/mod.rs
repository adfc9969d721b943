//! An audit for people and for programs.

mod conclusion;
mod html;
mod json;
mod libraries;
mod page;
mod year;
