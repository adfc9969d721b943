//! Why a command could not run, and how that is shown.

use std::io;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use failsim_core::{Place, ScenarioError};
use failsim_report::printable;
use failsim_study::GridError;

use crate::secrets::{quotable, without_logins, without_quotes};

/// Why a command could not run. Each of these gives exit status 2.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scenario cannot be played.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// Some config files describe no deployment.
    #[error(transparent)]
    Config(#[from] failsim_system::ReadError),
    /// A run cannot be explained as asked.
    #[error(transparent)]
    Explain(#[from] failsim_explain::Error),
    /// The arguments do not parse.
    #[error(transparent)]
    Arguments(#[from] clap::Error),
    /// Some other input is wrong. The text gives the cause and the remedy.
    #[error("{0}")]
    Input(String),
    /// The results cannot be written.
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
}

impl From<GridError> for Error {
    fn from(error: GridError) -> Error {
        match error {
            GridError::Scenario(error) => Error::Scenario(error),
            other => Error::Input(other.to_string()),
        }
    }
}

impl Error {
    pub(crate) fn is_closed_pipe(&self) -> bool {
        matches!(self, Error::Output(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }

    pub(crate) fn render(&self) -> String {
        let Error::Scenario(ScenarioError { message, hint, place }) = self else {
            let title = Level::ERROR.primary_title(without_logins(&self.to_string()));
            return Renderer::styled().render(&[Group::with_title(title)]);
        };
        let shown = |text: &str| without_logins(&printable(text));
        let title = |message: &str| Group::with_title(Level::ERROR.primary_title(shown(message)));
        let located = |message: &str| {
            title(message).element(Level::NOTE.message(format!("in {}", shown(&place.to_string()))))
        };
        let group = match &**place {
            Place::File { name, text, span: Some(span) } => match quotable(text, span) {
                Some(quoted) => {
                    let line = text[..quoted.start].matches('\n').count() + 1;
                    let fault = span.start.min(quoted.end) - quoted.start..quoted.len();
                    let snippet = Snippet::source(&text[quoted]).line_start(line).path(name);
                    title(message).element(snippet.annotation(AnnotationKind::Primary.span(fault)))
                }
                None => located(&without_quotes(message)),
            },
            _ => located(message),
        };
        let help = hint.iter().map(|hint| Level::HELP.message(printable(hint)));
        Renderer::styled().term_width(100).render(&[group.elements(help)])
    }
}
