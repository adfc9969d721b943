//! A value that the files do not give.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Object, ObjectRepr};

/// What `is defined` and `default` can say of an unknown value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    /// It is not among values that are known in full.
    Absent,
    /// Nobody gave it here, but it may be set elsewhere.
    NotGiven,
    /// It is a default that holds unless the variable is set elsewhere.
    Defaulted,
    /// It is only found out when the template is really rendered.
    Open,
}

#[derive(Clone, Debug)]
pub(super) struct Unknown {
    /// The variable, such as `groups.db`, or the function, such as `lookup()`, that is to blame.
    pub(super) cause: String,
    /// What is written in its place. Equal texts stand for equal values.
    pub(super) text: String,
    pub(super) presence: Presence,
    pub(super) truth: Option<bool>,
}

impl Unknown {
    pub(super) fn of(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    pub(super) fn variable(path: &str, presence: Presence) -> Self {
        Self { cause: path.into(), text: format!("{{{{ {path} }}}}"), presence, truth: None }
    }

    /// The result of an operation. Its operands may be secrets, so the text has only their digest.
    pub(super) fn computed(cause: &str, operation: &str, operands: &[Value]) -> Self {
        let mut hasher = DefaultHasher::new();
        operation.hash(&mut hasher);
        operands.iter().for_each(|operand| operand.to_string().hash(&mut hasher));
        let text = format!("{{{{ {cause} ~{:06x} }}}}", hasher.finish() >> 40);
        Self { cause: cause.into(), text, presence: Presence::Open, truth: None }
    }

    /// A text with placeholders in it. It is true if there is anything else.
    pub(super) fn partial(cause: &str, text: String) -> Self {
        let is_bare = text.starts_with("{{") && text.ends_with("}}") && !text.contains("}} ");
        let truth = (!is_bare && text.contains("{{")).then_some(true);
        Self { cause: cause.into(), text, presence: Presence::Open, truth }
    }

    /// The same, where nothing can be said of whether it is defined.
    pub(super) fn opened(&self) -> Self {
        Self { presence: Presence::Open, ..self.clone() }
    }

    /// Whether it is one placeholder, for the result of an operation.
    pub(super) fn is_computed(&self) -> bool {
        let rest = self.text.strip_prefix(&format!("{{{{ {} ~", self.cause));
        rest.is_some_and(|rest| rest.find('}') == Some(rest.len().saturating_sub(2)))
    }

    /// Its name, if it is a variable or a part of one, and nothing is computed from that.
    pub(super) fn path(&self) -> Option<&str> {
        self.text.strip_prefix("{{ ")?.strip_suffix(" }}").filter(|path| *path == self.cause)
    }
}

impl Object for Unknown {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<Unknown> for Value {
    fn from(unknown: Unknown) -> Value {
        Value::from_object(unknown)
    }
}
