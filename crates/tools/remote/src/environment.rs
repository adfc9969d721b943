//! The variables that give logins and certificates.

/// Looks a variable of the environment up.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A variable's value, unless it is unset or empty.
pub fn variable(environment: Environment, name: &str) -> Option<String> {
    environment(name).filter(|value| !value.is_empty())
}

/// A variable of the environment is at fault.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {cause}")]
pub struct BadVariable {
    /// Its name.
    pub name: &'static str,
    /// What is wrong, and the remedy.
    pub cause: String,
}
