//! Recording checkpoints with jj-lib.
//!
//! Each task has a jj repo of its own, backed by a side git folder that shares the user's objects. That keeps
//! jj's refs out of the user's repo and needs no lock between tasks. The side folder lists each parent as shallow,
//! so jj never imports the repo's history.

use std::fs;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;

use jj_lib::backend::{ChangeId, CommitId, TreeId};
use jj_lib::config::{ConfigLayer, ConfigSource, StackedConfig};
use jj_lib::default_backend_factories as defaults;
use jj_lib::git_backend::GitBackend;
use jj_lib::merged_tree::MergedTree;
use jj_lib::object_id::ObjectId as _;
use jj_lib::ref_name::WorkspaceName;
use jj_lib::repo::{ReadonlyRepo, Repo as _, RepoLoader};
use jj_lib::settings::UserSettings;
use jj_lib::signing::Signer;
use jj_lib::workspace::Workspace;

use crate::git::agent_email;
use crate::{Change, Checkout};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Rewrites the task's change, whose id is the task's own, and returns the new commit.
pub(crate) fn record(folder: &Path, task_id: &str, checkout: &Checkout, change: &Change<'_>) -> Result<String> {
    prepare_side_folder(&folder.join("git"), checkout, change.parent)?;
    let attempt = AssertUnwindSafe(|| pollster::block_on(rewrite(folder, task_id, checkout, change)));
    std::panic::catch_unwind(attempt).unwrap_or_else(|_| Err("jj panicked".into()))
}

async fn rewrite(folder: &Path, task_id: &str, checkout: &Checkout, change: &Change<'_>) -> Result<String> {
    let settings = settings(change.agent)?;
    let repo_path = folder.join("repo");
    let loaded = change.is_workspace.then(|| load_workspace(&settings, &checkout.root, &repo_path)).flatten();
    let mut repo = match &loaded {
        Some(workspace) => workspace.repo_loader().load_at_head().await?,
        None => open_repo(&settings, &repo_path).await?,
    };
    let previous = repo.view().get_wc_commit_id(WorkspaceName::DEFAULT).cloned();
    // A kill just after `attach` leaves jj's own empty change there, and attaching over that panics.
    if previous
        .as_ref()
        .map(|id| repo.store().get_commit(id))
        .transpose()?
        .is_some_and(|commit| commit.change_id().hex() != task_id)
    {
        return Err("the store holds another change".into());
    }
    let mut workspace = loaded;
    if change.is_workspace && workspace.is_none() {
        let attached;
        (attached, repo) = attach(&checkout.root, &repo_path, &repo).await?;
        workspace = Some(attached);
    }

    let store = repo.store().clone();
    let parent = CommitId::try_from_hex(change.parent).ok_or("bad commit id")?;
    let tree = MergedTree::resolved(store.clone(), TreeId::try_from_hex(change.tree).ok_or("bad tree id")?);
    let mut transaction = repo.start_transaction();
    let edit = transaction.repo_mut();
    if !repo.index().has_id(&parent).await? {
        store.backend_impl::<GitBackend>().ok_or("not a git backend")?.import_head_commits([&parent])?;
        edit.add_head(&store.get_commit(&parent)?).await?;
    }
    let builder = match previous {
        Some(previous) => edit.rewrite_commit(&store.get_commit(&previous)?).set_parents(vec![parent]).set_tree(tree),
        None => edit.new_commit(vec![parent], tree).set_change_id(ChangeId::try_from_hex(task_id).ok_or("bad id")?),
    };
    let commit = builder.set_description(change.description).write().await?;
    edit.edit(WorkspaceName::DEFAULT.to_owned(), &commit).await?;
    edit.rebase_descendants().await?;
    let repo = transaction.commit("checkpoint").await?;

    if let Some(workspace) = &mut workspace {
        let mut locked = workspace.start_working_copy_mutation().await?;
        locked.locked_wc().reset(&commit).await?;
        locked.finish(repo.op_id().clone()).await?;
    }
    Ok(commit.id().hex())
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
    let attached = Workspace::init_workspace_with_existing_repo(root, repo_path, repo, &*factory, name).await;
    fs::write(dot_jj.join(".gitignore"), "/*\n")?;
    Ok(attached?)
}

fn prepare_side_folder(side: &Path, checkout: &Checkout, parent: &str) -> Result<()> {
    if !side.join("HEAD").exists() {
        fs::create_dir_all(side.join("refs"))?;
        let format = if parent.len() == 64 { "\tobjectFormat = sha256\n" } else { "" };
        // The objects are the user's: no gc run from here may ever prune them.
        let config = "[gc]\n\tauto = 0\n[core]\n\trepositoryFormatVersion = 1\n\tbare = true\n";
        fs::write(side.join("config"), format!("{config}[extensions]\n\tpreciousObjects = true\n{format}"))?;
        fs::write(side.join("HEAD"), "ref: refs/heads/main\n")?;
    }
    let (link, objects) = (side.join("objects"), checkout.common_dir.join("objects"));
    if link.read_link().ok().as_ref() != Some(&objects) {
        let _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(objects, link)?;
    }
    let shallow = fs::read_to_string(side.join("shallow")).unwrap_or_default();
    if !shallow.contains(parent) {
        fs::write(side.join("shallow"), format!("{shallow}{parent}\n"))?;
    }
    Ok(())
}
