//! Why files are refused.

use std::io;

use failsim_core::MAX_MEMBERS;
use failsim_system::SourceLine;

use crate::limits::{
    MAX_DEPTH, MAX_DIRECTIVES, MAX_FILES, MAX_INCLUDES, MAX_MEBIBYTES, MAX_RECORDS,
    MAX_WILDCARD_LEVELS,
};

/// Why a set of files describes no deployment. Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// One line is at fault.
    #[error("{line}: {cause}")]
    Line {
        /// The line, without secrets.
        line: SourceLine,
        /// What is wrong with it.
        cause: FileError,
    },
    /// A file as a whole is at fault.
    #[error("{file}: {cause}")]
    File {
        /// The file's path.
        file: String,
        /// What is wrong with it.
        cause: FileError,
    },
    /// No file monitors the chosen master.
    #[error("no file monitors `{name}`; give --master one of: {}", .known.join(", "))]
    NoSuchMaster {
        /// The name that was asked for.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
    /// The deployment has more members than a scenario can hold.
    #[error(
        "the files imply more than {MAX_MEMBERS} {0}, the most that a scenario holds; \
         check the quorum, remove stale known-* lines, and give one master's files only"
    )]
    TooMany(&'static str),
    /// An ACL file was given that no config file leads to.
    #[error(
        "{0}: no `aclfile` line leads to this file; give the config that has one, or leave it out"
    )]
    UnusedAclFile(String),
    /// Replies were given together with something that says the same.
    #[error("{0}; give one or the other")]
    Mixed(String),
    /// A Sentinel's replies speak of no master.
    #[error("no reply shows a master; give the output of `redis-cli -p 26379 SENTINEL MASTERS`")]
    NoMasterInReplies,
    /// The Compose files or manifests start no server.
    #[error(
        "no container here starts a Redis or Valkey server or Sentinel; give the files that do, or \
         the address of a running Sentinel as redis://HOST:26379"
    )]
    NoServer,
    /// They start data nodes, and nothing that would fail over.
    #[error(
        "no container here starts a Sentinel, so nothing would fail over; if the Sentinels are \
         declared elsewhere, give their files too"
    )]
    NoSentinel,
    /// More files were given than any deployment has.
    #[error("more than {MAX_FILES} files were given; give one file per Sentinel and data node")]
    TooManyFiles,
}

/// What is wrong with a line or a file.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The operating system could not read the file.
    #[error("cannot be read: {0}; check the path and its permissions")]
    Unreadable(io::Error),
    /// The size limit was passed.
    #[error("is over {MAX_MEBIBYTES} MiB with its includes; check that it is a config file")]
    TooLarge,
    /// The limit on settings was passed.
    #[error("has over {MAX_DIRECTIVES} settings with its includes; check that it is a config file")]
    TooLong,
    /// The file holds zero bytes.
    #[error("holds zero bytes, so it is binary or UTF-16; give a config file saved as UTF-8")]
    Binary,
    /// The file holds only comments and blank lines.
    #[error("holds no settings; check the path, or leave the file out to use the defaults")]
    Empty,
    /// The file holds no Redis directive.
    #[error(
        "is not a Redis file: no line is a Redis directive; give a sentinel.conf or redis.conf"
    )]
    NotRedis,
    /// The file belongs to a program that writes `key=value`.
    #[error(
        "is not a Redis file: it has key=value lines, where Redis has `directive value`; \
         give a Redis sentinel.conf or redis.conf"
    )]
    KeyValue,
    /// A Sentinel's config file is neither mounted nor written by a script.
    #[error(
        "nothing here mounts or writes this Sentinel's config file; name a copy of it too, or the \
         manifest of its ConfigMap"
    )]
    NotInContainer,
    /// A container seems to be a Sentinel, but how it starts is part of its image.
    #[error(
        "this seems to be a Sentinel, but its settings are inside its image; name its sentinel.conf \
         too, or give the address of a running Sentinel as redis://HOST:26379"
    )]
    UnknownImage,
    /// A resource has a known kind, but another operator's group.
    #[error(
        "the operator of this resource is not known; give the output of `kubectl get \
         statefulsets,deployments,services,configmaps -o yaml`, or the address of a running Sentinel"
    )]
    UnknownOperator,
    /// The file is a reply that says nothing of a failover.
    #[error(
        "is redis-cli output that failsim cannot use; give that of SENTINEL MASTERS, INFO or \
         CONFIG GET '*'"
    )]
    Reply,
    /// The limit on what replies list was passed.
    #[error("lists over {MAX_RECORDS} instances or users; give the replies of one master")]
    TooManyRecords,
    /// The file holds an error in place of a reply.
    #[error(
        "holds an error where the reply should be; run the command again, on the right port and \
         as a user that may run it"
    )]
    Refusal,
    /// A Sentinel file declares no master.
    #[error(
        "has no `sentinel monitor` line, so there is no master or quorum to simulate; if a \
         start-up script adds it, give the running Sentinel's file, or add \
         `sentinel monitor <name> <host> <port> <quorum>`"
    )]
    NoMonitor,
    /// A value that the simulation needs is this template variable.
    #[error(
        "`{0}` is a template variable, and Redis expands nothing; \
         give its value with --var {flag}", flag = example(.0)
    )]
    Template(String),
    /// The hosts, inventories or playbooks of an Ansible project give this variable several values.
    #[error("`{name}` is not the same for all hosts in {}; settle it with --var {}", .files.join(", "), example(.name))]
    Disputed {
        /// The variable.
        name: String,
        /// The files that give it.
        files: Vec<String>,
    },
    /// A value that the simulation needs comes from this filter or function of a template.
    #[error(
        "this value comes from `{0}`, which cannot be worked out here; write it into a copy of the \
         template, or give the rendered file"
    )]
    Computed(String),
    /// A Jinja template cannot be rendered, for this reason.
    #[error("{0}")]
    Jinja(String),
    /// What a Sentinel's container starts cannot be worked out, for this reason.
    #[error("{0}")]
    UnknownStart(String),
    /// A line is a template's condition, loop or insertion.
    #[error("this template statement is not followed; give the rendered file")]
    TemplateStatement,
    /// A comment follows a value.
    #[error(
        "`#` starts a comment only at the start of a line, so the server sees extra arguments \
         and will not start; move the comment to a line of its own"
    )]
    TrailingComment,
    /// A quote is left open, or text follows a closing one.
    #[error(
        "unbalanced quotes, or text straight after a closing quote; put the whole value in \
         double quotes, with a backslash before any double quote inside it"
    )]
    Quotes,
    /// A carriage return stands where a line feed should.
    #[error("a lone carriage return does not end a line; save the file with LF or CRLF endings")]
    LoneCarriageReturn,
    /// A Unicode space or an invisible character stands between words.
    #[error(
        "holds a no-break space or an invisible character, which the server takes as part of a \
         word; retype the line with plain spaces"
    )]
    OddSpace,
    /// The directive has too few or too many arguments for this form.
    #[error("wrong number of arguments; write `{0}`")]
    Arguments(String),
    /// A value is not of the form that is described.
    #[error("the server refuses this value; write {0}")]
    Value(String),
    /// The line names a master other than these.
    #[error(
        "no monitor line declares this master (names are case-sensitive), so Sentinel will not \
         start; use one of: {}", .0.join(", ")
    )]
    UnknownMaster(Vec<String>),
    /// The line repeats what may be said only once.
    #[error("repeats {0}, so the server will not start; remove one of the two")]
    Duplicate(Box<SourceLine>),
    /// Users are declared both in a config file and in an ACL file.
    #[error(
        "the server will not start with both `user` lines and an `aclfile`; keep one of the two"
    )]
    UsersInTwoPlaces,
    /// A line of an ACL file is no user.
    #[error(
        "the server will not start; every line of an ACL file must begin with `user` and a name"
    )]
    NotAUser,
    /// A plain directive is written as a Sentinel option.
    #[error(
        "this is no Sentinel option, so Sentinel will not start; drop the word `sentinel`, and \
         move the line to redis.conf if it is meant for the data nodes"
    )]
    NotAnOption,
    /// A data node's file holds a Sentinel option.
    #[error("a data node will not start with a `sentinel` line; move it to sentinel.conf")]
    OptionOnDataNode,
    /// The file is for the Sentinel of Redis 2.6.
    #[error(
        "this file is for the Sentinel of Redis 2.6, a different protocol; \
         remove the line to read it as a current Sentinel's"
    )]
    OldProtocol,
    /// The file is for Redis Cluster.
    #[error(
        "Redis Cluster fails over by a different protocol, which is not simulated; \
         give the files of a Sentinel deployment"
    )]
    Cluster,
    /// An included file does not exist.
    #[error("the included file is missing; copy it next to this file")]
    MissingInclude,
    /// An include names a folder, a device or a pipe.
    #[error("this names a folder, a device or a pipe; include regular files only")]
    IrregularInclude,
    /// A file includes itself.
    #[error("this closes a cycle of includes; remove it")]
    IncludeCycle,
    /// A limit on includes was passed.
    #[error(
        "over the limit of {MAX_INCLUDES} includes, nested {MAX_DEPTH} deep, with wildcards in \
         {MAX_WILDCARD_LEVELS} parts of a path; merge the files"
    )]
    TooManyIncludes,
}

impl FileError {
    pub(crate) fn at(self, line: &SourceLine) -> Error {
        Error::Line { line: line.clone(), cause: self }
    }

    pub(crate) fn in_file(self, file: &str) -> Error {
        Error::File { file: file.to_owned(), cause: self }
    }
}

/// How `--var` gives a variable.
fn example(name: &str) -> String {
    let is_group = name.strip_prefix("groups.").is_some_and(|group| !group.contains('.'));
    if is_group { format!("'{name}=[a, b, c]'") } else { format!("{name}=VALUE") }
}
