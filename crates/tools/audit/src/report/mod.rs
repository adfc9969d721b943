//! An audit for people and for programs.

mod assumed;
mod html;
mod json;
mod libraries;
mod page;
mod year;
