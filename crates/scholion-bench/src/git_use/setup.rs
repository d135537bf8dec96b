//! Making the repo, its remote and its store for one episode.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::layout::Layout;
use super::step::{DEPLOY, File, SUBMODULE};
use super::token;
use super::token::{FIRST_SEEDED, Token};
use super::world::{FORGE, World, write};
use crate::lab::{Lab, Result};

/// What the encrypted file holds at the start.
pub(super) const VAULT_TOKEN: Token = Token(FIRST_SEEDED);

/// No editor opens and no housekeeping starts by itself, so that an episode plays the same way twice.
pub(super) const GIT_CONFIG: &str = "[core]\neditor = true\n[gc]\nauto = 0\n[maintenance]\nauto = false\n\
    [protocol \"file\"]\nallow = always\n[uploadpack]\nallowFilter = true\n[merge \"ours\"]\ndriver = true\n";

pub(super) fn build(program: &Path, jj: Option<&Path>, layout: Layout) -> Result<World> {
    let lab = Lab::new(Some(program.to_owned()))?;
    write(&lab.home().join(".gitconfig"), GIT_CONFIG)?;
    let url = publish(&lab, layout)?;
    let checkout = clone(&lab, layout, &url)?;
    let git_dir = lab.git(&checkout, &["rev-parse", "--path-format=absolute", "--git-common-dir"])?.trim().into();
    // A program that guesses its trunk again after a rename would take this one.
    lab.git(&checkout, &["branch", "develop"])?;
    lab.av(&checkout, &["init", "--no-wire", "--no-serve"])?;
    Ok(World { lab, layout, jj: jj.map(Path::to_owned), checkout, git_dir, trunk: "main", tasks: BTreeMap::new() })
}

/// Makes the remote and returns its URL. It has two commits, so that a shallow or partial clone lacks something.
pub(super) fn publish(lab: &Lab, layout: Layout) -> Result<String> {
    let forge = lab.home().join(FORGE);
    let source = lab.new_repo(&format!("{FORGE}/source"), &[(DEPLOY, "replicas = none\n")])?;
    write(&source.join(DEPLOY), "replicas = few\n")?;
    write(&source.join(".gitignore"), "secrets.py\nbuild/\n")?;
    let mut attributes = format!("{DEPLOY} merge=ours\n");
    for (at, file) in [File::Fees, File::Cart, File::Tool, File::Local].into_iter().enumerate() {
        write(&source.join(file.path(0)), &token::source(Token(FIRST_SEEDED + 1 + at)))?;
    }
    if layout == Layout::Encrypted {
        attributes.push_str("vault.py filter=crypt\n");
        write(&source.join(File::Vault.path(0)), &token::source(VAULT_TOKEN))?;
        unlock(lab, &source)?;
    }
    if layout == Layout::Submodule {
        let library = lab.new_repo(&format!("{FORGE}/library"), &[("README.md", "A library\n")])?;
        lab.git(&source, &["submodule", "add", "-q", &library.to_string_lossy(), SUBMODULE])?;
    }
    write(&source.join(".gitattributes"), &attributes)?;
    lab.git(&source, &["add", "-A"])?;
    lab.git(&source, &["commit", "-qm", "Open the shop"])?;
    lab.git(&forge, &["clone", "-q", "--bare", "source", "shop.git"])?;
    Ok(format!("file://{}", forge.join("shop.git").display()))
}

pub(super) fn clone(lab: &Lab, layout: Layout, url: &str) -> Result<PathBuf> {
    let shop = lab.home().join("shop");
    let (flag, target) = match layout {
        Layout::Plain | Layout::Sparse => ("--no-tags", "shop"),
        Layout::Bare => ("--bare", "shop/.bare"),
        Layout::Shallow => ("--depth=1", "shop"),
        Layout::Partial => ("--filter=blob:none", "shop"),
        Layout::Encrypted => ("--no-checkout", "shop"),
        Layout::Submodule => ("--recurse-submodules", "shop"),
    };
    lab.git(lab.home(), &["clone", "-q", flag, url, target])?;
    match layout {
        Layout::Bare => {
            fs::write(shop.join(".git"), "gitdir: ./.bare\n")?;
            lab.git(&shop, &["worktree", "add", "-q", "main", "main"])?;
            return Ok(shop.join("main"));
        }
        Layout::Sparse => drop(lab.git(&shop, &["sparse-checkout", "set", "shop"])?),
        Layout::Encrypted => {
            unlock(lab, &shop)?;
            lab.git(&shop, &["reset", "-q", "--hard"])?;
        }
        _ => {}
    }
    Ok(shop)
}

/// As with git-crypt, the filter looks for its key in the git folder of the worktree that it runs in.
pub(super) fn unlock(lab: &Lab, repo: &Path) -> Result<()> {
    write(&repo.join(".git/crypt/key"), "1\n")?;
    let has_key = "test -f \"$(git rev-parse --git-dir)/crypt/key\"";
    lab.git(repo, &["config", "filter.crypt.clean", &format!("{has_key} && LC_ALL=C tr a-z b-za")])?;
    lab.git(repo, &["config", "filter.crypt.smudge", &format!("{has_key} && LC_ALL=C tr b-za a-z")])?;
    lab.git(repo, &["config", "filter.crypt.required", "true"]).map(drop)
}
