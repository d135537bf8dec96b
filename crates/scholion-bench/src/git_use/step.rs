//! Steps are plain data. One that makes no sense where it stands does nothing, so any of them can be left out.

use std::fmt;

use super::token::Token;

#[derive(Clone, Copy)]
pub(super) struct Step {
    /// It stays the same when earlier steps are left out, and so does all that the step writes.
    pub(super) number: usize,
    /// The task that it is about, or `None` for the user's own checkout.
    pub(super) task: Option<usize>,
    pub(super) action: Action,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Av(Av),
    User(User),
    Colleague(Colleague),
}

/// An operation of the program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Av {
    Start,
    /// It starts on the task with this number.
    StartOn(usize),
    Setup,
    Checkpoint,
    Status,
    List,
    Record(File, Form),
    KeepDiff(File),
    Context(File),
    Restore(usize),
    Sync,
    Submit,
    Approve,
    Merge,
    Undo,
    Abandon,
    Close,
    Branch,
    Gc,
    MemoryPush,
    Handoff,
    Claim,
    Export,
    Uninstall,
}

/// What someone does in a workspace, or in the user's checkout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum User {
    Edit(File),
    Overwrite(File),
    Delete(File),
    Ignore,
    Untrack,
    AssumeUnchanged,
    Stage,
    Commit,
    Amend,
    Stash,
    Pop,
    ResetHard,
    Rebase,
    PauseRebase,
    MergeTrunk,
    Resolve,
    Abort,
    NewBranch,
    PushHead,
    Detach,
    SwitchBack,
    Narrow,
    Widen,
    NestRepo,
    FillSubmodule,
    CommitInSubmodule,
    PruneWorktree,
    MoveWorktree,
    DeleteFolder,
    DeleteRefs,
    GitGc,
    JjCommit,
    JjNew,
    JjNewBeside,
    JjDescribe,
}

/// What happens to trunk without the program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Colleague {
    Commit(File),
    SameEdit,
    Squash,
    /// This and the next are of the workspace's own branch, as it was pushed.
    SquashPushed,
    Review,
    FastForward,
    UpdateSubmodule,
    RenameTrunk,
    Push,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum File {
    Fees,
    Cart,
    New,
    /// This and the next are outside a sparse checkout.
    Tool,
    NewTool,
    /// The one file that is untracked, ignored or hidden along the way.
    Local,
    /// This and the next are ignored from the start.
    Secrets,
    Built,
    /// A filter scrambles it, in the encrypted layout.
    Vault,
    /// It has a merge driver that keeps our side.
    Deploy,
    InSubmodule,
}

/// How an anchor is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Path,
    Symbol,
    Line,
    Absolute,
}

pub(super) const LOCAL: &str = "local.py";
pub(super) const DEPLOY: &str = "deploy.conf";
pub(super) const SUBMODULE: &str = "vendor";

impl File {
    pub(super) fn path(self, number: usize) -> String {
        match self {
            Self::Fees => "shop/fees.py".into(),
            Self::Cart => "shop/cart.py".into(),
            Self::New => format!("shop/new_{number}.py"),
            Self::Tool => "tools/report.py".into(),
            Self::NewTool => format!("tools/new_{number}.py"),
            Self::Local => LOCAL.into(),
            Self::Secrets => "secrets.py".into(),
            Self::Built => "build/notes.py".into(),
            Self::Vault => "vault.py".into(),
            Self::Deploy => DEPLOY.into(),
            Self::InSubmodule => format!("{SUBMODULE}/patch.py"),
        }
    }
}

impl User {
    /// Returns whether the user means to be rid of the text that this takes off the disk.
    pub(super) fn discards(self) -> bool {
        matches!(self, Self::Overwrite(_) | Self::Delete(_) | Self::ResetHard | Self::Abort)
    }
}

impl Step {
    pub(super) fn token(&self) -> Token {
        Token(self.number)
    }
}

impl Action {
    /// Returns the step's name without its arguments, to count by.
    pub(super) fn name(self) -> String {
        self.to_string().chars().take_while(|letter| *letter != '(').collect()
    }
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Av(operation) => write!(formatter, "av {operation:?}"),
            Self::User(action) => write!(formatter, "user {action:?}"),
            Self::Colleague(action) => write!(formatter, "colleague {action:?}"),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.task.map_or("checkout".to_owned(), |task| format!("task {task}"));
        write!(formatter, "{:>2}. {place:<8}  {}", self.number, self.action)
    }
}
