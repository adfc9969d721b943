//! A run for programs and for trace viewers.

mod json;
mod perfetto;
mod shiviz;
