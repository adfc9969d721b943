//! What a real system gives to failsim's tools.

mod setting;

pub use setting::{Setting, SettingValue, TimeUnit};
