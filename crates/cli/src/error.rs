//! Why a command could not run, and how that is shown.

use std::io;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use failsim_core::{Place, ScenarioError};
use failsim_report::printable;
use failsim_study::GridError;

/// Why a command could not run. Each of these gives exit status 2.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scenario cannot be played.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// A config file cannot be read.
    #[error(transparent)]
    Config(#[from] failsim_redis::Error),
    /// A run cannot be told as asked.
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
            let title = Level::ERROR.primary_title(self.to_string());
            return Renderer::styled().render(&[Group::with_title(title)]);
        };
        let mut group = Group::with_title(Level::ERROR.primary_title(printable(message)));
        group = match &**place {
            Place::File { name, text, span: Some(span) } => group.element(
                Snippet::source(text)
                    .path(name)
                    .annotation(AnnotationKind::Primary.span(span.clone())),
            ),
            place => {
                group.element(Level::NOTE.message(format!("in {}", printable(&place.to_string()))))
            }
        };
        let help = hint.iter().map(|hint| Level::HELP.message(printable(hint)));
        Renderer::styled().term_width(100).render(&[group.elements(help)])
    }
}
