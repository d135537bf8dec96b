//! Recording checkpoints with jj-lib, and leaving alone what the user does with jj itself.
//!
//! Each task has a jj repo of its own, so no lock is needed between tasks.

mod colocated;
mod side_folder;

use std::collections::BTreeSet;
use std::fs;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jj_lib::backend::{ChangeId, CommitId, TreeId};
use jj_lib::commit::Commit;
use jj_lib::config::{ConfigLayer, ConfigSource, StackedConfig};
use jj_lib::default_backend_factories as defaults;
use jj_lib::git_backend::GitBackend;
use jj_lib::merged_tree::MergedTree;
use jj_lib::object_id::ObjectId as _;
use jj_lib::op_store::{RefTarget, RemoteRef, RemoteRefState};
use jj_lib::ref_name::{RefName, RemoteName, WorkspaceName};
use jj_lib::repo::{MutableRepo, ReadonlyRepo, Repo as _, RepoLoader};
use jj_lib::settings::UserSettings;
use jj_lib::signing::Signer;
use jj_lib::workspace::Workspace;

pub use self::colocated::JjChange;
use self::side_folder::SideFolder;
use crate::Checkout;
use crate::git::agent_email;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What the user has done with jj itself in a task's store.
#[derive(Debug, Default)]
pub struct JjWork {
    pub is_used: bool,
    /// The last commit of each line of work that is more than the files on disk.
    pub heads: Vec<String>,
    /// The commit of the files as jj last saw them, if that is not among `heads`.
    pub files: Option<String>,
    /// Whether `jj workspace add` has made other folders that need the store.
    pub has_other_workspaces: bool,
}

/// A way in which jj has changed the files that git would take for the user's edits.
#[derive(Debug, PartialEq, Eq)]
pub enum JjMismatch {
    /// They no longer build on this commit, which was git's `HEAD` at the last checkpoint.
    OtherBase(String),
    Sparse,
    /// This file is on disk as the repo stores it, since jj skips git's filters.
    Unfiltered(PathBuf),
}

/// Rewrites the task's change, whose id is the task's own, and returns the new commit.
///
/// Returns `None` if the user has gone on to changes of their own, which are then only kept on top of git's `HEAD`.
pub(crate) fn record(folder: &Path, task_id: &str, checkout: &Checkout, change: &Change<'_>) -> Result<Option<String>> {
    // The user has replaced our `.jj` with a repo of their own.
    if change.is_workspace && checkout.root.join(".jj/repo").is_dir() {
        return Ok(None);
    }
    let side = SideFolder::of(folder);
    let shared_objects = side.shares_objects();
    side.prepare(checkout, change.parent)?;
    side.show_history(checkout, change.parent)?;
    if shared_objects && work(folder).is_ok_and(|work| work.is_used) {
        side.copy_in()?;
    }
    let commit = block_on(rewrite(folder, task_id, checkout, change))?;
    if let Some(commit) = &commit {
        side.share_commit(checkout, commit)?;
    }
    Ok(commit)
}

pub(crate) fn is_outdated(folder: &Path) -> bool {
    SideFolder::of(folder).shares_objects()
}

pub(crate) fn work(folder: &Path) -> Result<JjWork> {
    block_on(async {
        let path = folder.join("repo");
        if !path.exists() {
            return Ok(JjWork::default());
        }
        let repo = open_repo(&settings("scholion")?, &path).await?;
        if !is_used(&repo).await? {
            return Ok(JjWork::default());
        }
        let (view, from_git) = (repo.view(), SideFolder::of(folder).git_commits());
        let (mut heads, mut files) = (Vec::new(), None);
        for head in view.heads().iter().filter(|head| !from_git.contains(&head.hex())) {
            let is_just_the_files = Some(head) == view.get_wc_commit_id(WorkspaceName::DEFAULT)
                && repo.store().get_commit(head)?.parent_ids().iter().all(|id| from_git.contains(&id.hex()));
            if is_just_the_files {
                files = Some(head.hex());
            } else {
                heads.push(head.hex());
            }
        }
        heads.sort();
        let has_other_workspaces = view.wc_commit_ids().keys().any(|name| name != WorkspaceName::DEFAULT);
        Ok(JjWork { is_used: true, heads, files, has_other_workspaces })
    })
}

pub(crate) fn mismatch(folder: &Path, checkout: &Checkout) -> Result<Option<JjMismatch>> {
    block_on(async {
        let Some(workspace) = load_workspace(&settings("scholion")?, &checkout.root, &folder.join("repo")) else {
            return Ok(None);
        };
        let repo = workspace.repo_loader().load_at_head().await?;
        find_mismatch(&SideFolder::of(folder), &workspace, &repo).await
    })
}

async fn find_mismatch(side: &SideFolder, workspace: &Workspace, repo: &ReadonlyRepo) -> Result<Option<JjMismatch>> {
    if !workspace.working_copy().sparse_patterns()?.iter().any(|pattern| pattern.is_root()) {
        return Ok(Some(JjMismatch::Sparse));
    }
    let (Some(head), Some(top)) = (side.last_head(), repo.view().get_wc_commit_id(WorkspaceName::DEFAULT)) else {
        return Ok(None);
    };
    let (mut unread, mut seen) = (vec![top.clone()], BTreeSet::new());
    while let Some(id) = unread.pop() {
        if id.hex() == head {
            return Ok(None);
        }
        let commit = repo.store().get_commit(&id)?;
        unread.extend(commit.parent_ids().iter().filter(|parent| seen.insert((*parent).clone())).cloned());
    }
    Ok(is_used(repo).await?.then_some(JjMismatch::OtherBase(head)))
}

/// Returns the paths that these commits, or those under them that jj made, add or change.
pub(crate) fn paths_in(folder: &Path, commits: &[String]) -> scholion_model::Result<Vec<PathBuf>> {
    SideFolder::of(folder).paths_in(commits)
}

pub(crate) fn copy_commits(folder: &Path, checkout: &Checkout, commits: &[String]) -> scholion_model::Result<()> {
    SideFolder::of(folder).share_history(checkout, commits)
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    std::panic::catch_unwind(AssertUnwindSafe(|| pollster::block_on(work)))
        .unwrap_or_else(|_| Err("jj panicked".into()))
}

/// jj's own program notes its arguments with each operation, and we note none.
async fn is_used(repo: &ReadonlyRepo) -> Result<bool> {
    let (mut operations, mut seen) = (vec![repo.operation().clone()], BTreeSet::new());
    while let Some(operation) = operations.pop() {
        if operation.metadata().attributes.contains_key("args") {
            return Ok(true);
        }
        operations.extend(operation.parents().await?.into_iter().filter(|parent| seen.insert(parent.id().clone())));
    }
    Ok(false)
}

async fn rewrite(folder: &Path, task_id: &str, checkout: &Checkout, change: &Change<'_>) -> Result<Option<String>> {
    let settings = settings(change.agent)?;
    let repo_path = folder.join("repo");
    let mut workspace = change.is_workspace.then(|| load_workspace(&settings, &checkout.root, &repo_path)).flatten();
    let mut repo = match &workspace {
        Some(workspace) => workspace.repo_loader().load_at_head().await?,
        None => open_repo(&settings, &repo_path).await?,
    };
    let side = SideFolder::of(folder);
    // Recording these files would turn what jj has hidden or moved away from into the user's own change.
    if let Some(workspace) = &workspace
        && find_mismatch(&side, workspace, &repo).await?.is_some()
    {
        return Ok(None);
    }
    let store = repo.store().clone();
    let parent = CommitId::try_from_hex(change.parent).ok_or("bad commit id")?;
    let previous = repo.view().get_wc_commit_id(WorkspaceName::DEFAULT).map(|id| store.get_commit(id)).transpose()?;
    let from_git = side.git_commits();
    let is_ours = previous.as_ref().is_none_or(|commit| {
        commit.change_id().hex() == task_id && commit.parent_ids().iter().all(|id| from_git.contains(&id.hex()))
    });
    let bottom = previous.as_ref().map(|commit| bottom_of_stack(commit, &from_git)).transpose()?.flatten();
    let is_behind = bottom.as_ref().is_some_and(|bottom| bottom.parent_ids() != [parent.clone()]);
    let needs_attaching = change.is_workspace && workspace.is_none();
    // A kill just after `attach` leaves jj's own empty change there.
    if !is_ours && !is_used(&repo).await? {
        return Err("the store holds another change".into());
    }
    if !is_ours && !is_behind && !needs_attaching {
        side.set_last_head(bottom.map(|_| change.parent))?;
        return Ok(None);
    }
    if needs_attaching {
        let attached;
        (attached, repo) = attach(&checkout.root, &repo_path, &repo).await?;
        workspace = Some(attached);
    }

    let tree = MergedTree::resolved(store.clone(), TreeId::try_from_hex(change.tree).ok_or("bad tree id")?);
    let mut transaction = repo.start_transaction();
    let edit = transaction.repo_mut();
    if !repo.index().has_id(&parent).await? {
        store.backend_impl::<GitBackend>().ok_or("not a git backend")?.import_head_commits([&parent])?;
        edit.add_head(&store.get_commit(&parent)?).await?;
    }
    // jj takes what a remote's bookmark holds for trunk's history, which it keeps from being rewritten.
    if let Some(base) = CommitId::try_from_hex(change.base).filter(|_| from_git.contains(change.base)) {
        let symbol = RefName::new(change.base_name).to_remote_symbol(RemoteName::new("upstream"));
        edit.set_remote_bookmark(symbol, RemoteRef { target: RefTarget::normal(base), state: RemoteRefState::New });
    }
    let builder = match previous {
        None => {
            let change_id = ChangeId::try_from_hex(task_id).ok_or("bad id")?;
            edit.new_commit(vec![parent], tree).set_change_id(change_id).set_description(change.description)
        }
        // The description stays, since the user may have written it with `jj describe`.
        Some(previous) if is_ours => edit.rewrite_commit(&previous).set_parents(vec![parent]).set_tree(tree),
        Some(previous) => {
            let top = rebase_stack(edit, previous, bottom.filter(|_| is_behind), parent).await?;
            edit.rewrite_commit(&top).set_tree(tree)
        }
    };
    let commit = builder.write().await?;
    edit.edit(WorkspaceName::DEFAULT.to_owned(), &commit).await?;
    edit.rebase_descendants().await?;
    // A kill between these steps must not leave the two at odds.
    side.set_last_head(None)?;
    let repo = transaction.commit("checkpoint").await?;
    side.set_last_head(Some(change.parent))?;

    if let Some(workspace) = &mut workspace {
        let mut locked = workspace.start_working_copy_mutation().await?;
        locked.locked_wc().reset(&commit).await?;
        locked.finish(repo.op_id().clone()).await?;
    }
    Ok(is_ours.then(|| commit.id().hex()))
}

/// Returns the first of the commits that lead from one of git's up to `top`.
fn bottom_of_stack(top: &Commit, from_git: &BTreeSet<String>) -> Result<Option<Commit>> {
    let mut commit = top.clone();
    while let Some(parent) = commit.parent_ids().first() {
        if from_git.contains(&parent.hex()) {
            return Ok(Some(commit));
        }
        commit = commit.store().get_commit(parent)?;
    }
    Ok(None)
}

/// Moves the user's commits onto git's new `HEAD`, or else going back to one would take trunk's changes back too.
/// Returns what `top` has become.
async fn rebase_stack(edit: &mut MutableRepo, top: Commit, bottom: Option<Commit>, head: CommitId) -> Result<Commit> {
    let Some(bottom) = bottom else { return Ok(top) };
    edit.edit(WorkspaceName::DEFAULT.to_owned(), &top).await?;
    jj_lib::rewrite::rebase_commit(edit, bottom, vec![head]).await?;
    edit.rebase_descendants().await?;
    let rebased = edit.view().get_wc_commit_id(WorkspaceName::DEFAULT).ok_or("the workspace has no commit")?;
    Ok(edit.store().get_commit(rebased)?)
}

/// Our own defaults only: the user's jj settings could ask for signing, which may hang without a terminal.
fn settings(agent: &str) -> Result<UserSettings> {
    let mut layer = ConfigLayer::empty(ConfigSource::User);
    layer.set_value("user.name", agent)?;
    layer.set_value("user.email", agent_email(agent))?;
    let mut config = StackedConfig::with_defaults();
    config.add_layer(layer);
    Ok(UserSettings::from_config(config)?)
}

fn load_workspace(settings: &UserSettings, root: &Path, repo_path: &Path) -> Option<Workspace> {
    let (backends, working_copies) =
        (defaults::default_backend_factories(), defaults::default_working_copy_factories());
    let workspace = Workspace::load(settings, root, &backends, &working_copies).ok()?;
    let is_ours = workspace.repo_path().canonicalize().ok()? == repo_path.canonicalize().ok()?;
    (is_ours && root.join(".jj/.gitignore").exists()).then_some(workspace)
}

async fn open_repo(settings: &UserSettings, path: &Path) -> Result<Arc<ReadonlyRepo>> {
    if path.exists() {
        let loader = RepoLoader::init_from_file_system(settings, path, &defaults::default_backend_factories())?;
        return Ok(loader.load_at_head().await?);
    }
    fs::create_dir(path)?;
    let repo = ReadonlyRepo::init(
        settings,
        path,
        &|settings, store| Ok(Box::new(GitBackend::init_external(settings, store, Path::new("../../git"))?)),
        Signer::new(None, Vec::new()),
        ReadonlyRepo::default_op_store_initializer(),
        ReadonlyRepo::default_op_heads_store_initializer(),
        ReadonlyRepo::default_index_store_initializer(),
        ReadonlyRepo::default_submodule_store_initializer(),
    );
    Ok(repo.await?)
}

/// Also how a workspace recovers after `git clean -fdx` has removed its `.jj`.
async fn attach(root: &Path, repo_path: &Path, repo: &Arc<ReadonlyRepo>) -> Result<(Workspace, Arc<ReadonlyRepo>)> {
    let dot_jj = root.join(".jj");
    let _ = fs::remove_dir_all(&dot_jj);
    let (factory, name) = (defaults::default_working_copy_factory(), WorkspaceName::DEFAULT.to_owned());
    // Attaching over a change that is empty and has no description panics.
    let mut repo = repo.clone();
    if repo.view().get_wc_commit_id(&name).is_some() {
        let mut transaction = repo.start_transaction();
        transaction.repo_mut().remove_workspace(&name).await?;
        transaction.repo_mut().rebase_descendants().await?;
        repo = transaction.commit("detach").await?;
    }
    let attached = Workspace::init_workspace_with_existing_repo(root, repo_path, &repo, &*factory, name).await;
    fs::write(dot_jj.join(".gitignore"), "/*\n")?;
    Ok(attached?)
}

/// One version of a task's change.
pub struct Change<'a> {
    pub parent: &'a str,
    /// This is the commit that the task starts from, and the name that jj shows on it.
    pub base: &'a str,
    pub base_name: &'a str,
    pub tree: &'a str,
    pub description: &'a str,
    pub agent: &'a str,
    /// Whether the checkout is a workspace of ours, and so gets a `.jj` folder.
    pub is_workspace: bool,
}
