//! Reading objects and refs in this process, since starting git for each would make a pack's time grow with its records.
//!
//! Each function returns `None` where only git can be sure of the answer, and the caller then asks git.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::rc::Rc;

use gix::object::Kind;
use gix::objs::tree::{EntryKind, EntryMode};
use gix::{ObjectId, Repository};
use scholion_model::{Time, limits};

use crate::git::{Conversation, lossy};
use crate::{Blob, Checkout};

const OBJECT_CACHE_BYTES: usize = 16 << 20;

thread_local! {
    static OPEN: RefCell<Vec<(Checkout, Option<Rc<OpenRepo>>)>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct OpenRepo {
    pub(crate) repo: Repository,
    /// It has no reftable, replacement or graft, so its objects and refs read here as they do to git.
    is_plain: bool,
    /// An object that it lacks may yet be fetched.
    is_partial: bool,
    /// This is the one git process that finds renames, once there has been a need for it.
    pub(crate) renames: RefCell<Option<Conversation>>,
}

/// A file's mode and its object.
pub(crate) type Version = (EntryMode, ObjectId);
/// A path, and its version in each of two trees.
pub(crate) type Difference = (Vec<u8>, [Option<Version>; 2]);

/// Writes the mode as git does, such as `100644`. A file that is not there has all zeros.
pub(crate) fn mode_of(version: Option<Version>) -> String {
    format!("{:06o}", version.map_or(0, |(mode, _)| mode.value()))
}

/// Lets go of the repos that this thread has read, so that the next reading sees their settings afresh.
pub fn close_repos() {
    OPEN.take();
}

impl Checkout {
    pub(crate) fn opened(&self) -> Option<Rc<OpenRepo>> {
        // The checkout may have been removed since.
        if !self.git_dir.join("HEAD").exists() || !self.root.exists() {
            return None;
        }
        OPEN.with_borrow_mut(|open| {
            if !open.iter().any(|(checkout, _)| checkout == self) {
                open.push((self.clone(), OpenRepo::open(self).map(Rc::new)));
            }
            open.iter().find(|(checkout, _)| checkout == self)?.1.clone()
        })
    }

    pub(crate) fn direct<T>(&self, read: impl FnOnce(&OpenRepo) -> Option<T>) -> Option<T> {
        read(&*self.opened().filter(|open| open.is_plain)?)
    }
}

impl OpenRepo {
    fn open(checkout: &Checkout) -> Option<Self> {
        let _span = tracing::debug_span!("open_repo").entered();
        let mut repo = gix::open_opts(&checkout.root, gix::open::Options::default().bail_if_untrusted(true)).ok()?;
        repo.object_cache_size_if_unset(OBJECT_CACHE_BYTES);
        let has_replacements = || Some(repo.references().ok()?.prefixed("refs/replace/").ok()?.next().is_some());
        let is_plain = !["reftable", "info/grafts"].iter().any(|name| checkout.common_dir.join(name).exists())
            && ["GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"]
                .iter()
                .all(|name| std::env::var_os(name).is_none())
            && has_replacements() == Some(false);
        let config = std::fs::read_to_string(checkout.common_dir.join("config")).ok()?.to_lowercase();
        let is_partial = config.contains("promisor") || config.contains("partialclone");
        Some(Self { repo, is_plain, is_partial, renames: RefCell::default() })
    }

    /// Takes a whole id, `HEAD`, a ref's full name or a branch's `@{upstream}`. The inner `None` is for no such object.
    fn object(&self, name: &str) -> Option<Option<gix::Object<'_>>> {
        if let Some(branch) = name.strip_suffix("@{upstream}") {
            return self.upstream_of(branch)?.map_or(Some(None), |upstream| self.object(&upstream));
        }
        let id = match ObjectId::from_hex(name.as_bytes()) {
            Ok(id) if id.kind() == self.repo.object_hash() => id,
            _ if name != "HEAD" && !name.starts_with("refs/") => return None,
            _ => match self.repo.try_find_reference(name).ok()? {
                Some(mut reference) => reference.follow_to_object().ok()?.detach(),
                None => return Some(None),
            },
        };
        let found = self.repo.try_find_object(id).ok()?;
        if found.is_none() && self.is_partial { None } else { Some(found) }
    }

    fn upstream_of(&self, branch: &str) -> Option<Option<String>> {
        let name = match branch {
            "" => self.repo.head_name().ok()??,
            branch => format!("refs/heads/{branch}").try_into().ok()?,
        };
        if self.repo.branch_remote_ref_name(name.as_ref(), gix::remote::Direction::Fetch).is_none() {
            return Some(None);
        }
        let upstream = self.repo.branch_remote_tracking_ref_name(name.as_ref(), gix::remote::Direction::Fetch)?.ok()?;
        Some(Some(upstream.as_bstr().to_string()))
    }

    /// Returns the commit or the tree that a name stands for.
    pub(crate) fn peeled(&self, name: &str, kind: Kind) -> Option<Option<ObjectId>> {
        self.object(name)?.map_or(Some(None), |object| object.peel_to_kind(kind).ok().map(|object| Some(object.id)))
    }

    pub(crate) fn commit(&self, name: &str) -> Option<ObjectId> {
        self.peeled(name, Kind::Commit)?
    }

    pub(crate) fn tree(&self, name: &str) -> Option<ObjectId> {
        self.peeled(name, Kind::Tree)?
    }

    /// `name` is a blob's id, or `REVISION:PATH`.
    pub(crate) fn blob(&self, name: &str) -> Option<(Blob, String)> {
        let missing = Some((Blob::Missing, String::new()));
        let id = match name.split_once(':') {
            None => ObjectId::from_hex(name.as_bytes()).ok()?,
            Some((revision, path)) => {
                let Some(tree) = self.peeled(revision, Kind::Tree)? else { return missing };
                match self.entry(tree, path)?.filter(|(mode, _)| mode.is_blob_or_symlink()) {
                    Some((_, id)) => id,
                    None => return missing,
                }
            }
        };
        if self.repo.find_header(id).ok()?.size() > limits::PARSED_FILE_BYTES as u64 {
            return Some((Blob::Large(id.to_string()), id.to_string()));
        }
        Some((Blob::Bytes(self.repo.find_blob(id).ok()?.take_data()), id.to_string()))
    }

    pub(crate) fn entry(&self, tree: ObjectId, path: &str) -> Option<Option<Version>> {
        let mut found: Version = (EntryKind::Tree.into(), tree);
        for name in path.split('/') {
            if !found.0.is_tree() {
                return Some(None);
            }
            let tree = self.repo.find_tree(found.1).ok()?;
            let Some(entry) = tree.find_entry(name) else { return Some(None) };
            found = (entry.mode(), entry.object_id());
        }
        Some(Some(found))
    }

    pub(crate) fn merge_bases(&self, one: ObjectId, others: &[ObjectId]) -> Option<Vec<ObjectId>> {
        Some(self.repo.merge_bases_many(one, others).ok()?.into_iter().map(gix::Id::detach).collect())
    }

    pub(crate) fn branch_tips(&self) -> Option<Vec<ObjectId>> {
        let references = self.repo.references().ok()?;
        let branches = references.local_branches().ok()?.chain(references.remote_branches().ok()?);
        Some(branches.flatten().filter_map(|branch| branch.try_id().map(gix::Id::detach)).collect())
    }

    /// Returns each path that differs between two trees, in order, with its version in each. No tree has no files.
    pub(crate) fn differences(&self, trees: [Option<ObjectId>; 2]) -> Option<Vec<Difference>> {
        let (mut found, mut folders) = (Vec::new(), vec![(Vec::new(), trees)]);
        while let Some((folder, trees)) = folders.pop() {
            // A file and a folder of one name are two entries.
            let mut entries: BTreeMap<(Vec<u8>, bool), [Option<Version>; 2]> = BTreeMap::new();
            for (side, id) in trees.into_iter().enumerate() {
                let Some(id) = id else { continue };
                for entry in self.repo.find_tree(id).ok()?.decode().ok()?.entries {
                    let version = (entry.mode.kind().into(), entry.oid.to_owned());
                    entries.entry((entry.filename.to_vec(), entry.mode.is_tree())).or_default()[side] = Some(version);
                }
            }
            for ((name, is_tree), versions) in entries.into_iter().filter(|(_, [old, new])| old != new) {
                match is_tree {
                    true => {
                        folders.push(([&folder, &name, &b"/"[..]].concat(), versions.map(|it| it.map(|(_, id)| id))))
                    }
                    false => found.push(([&folder[..], &name].concat(), versions)),
                }
            }
        }
        found.sort_by(|a, b| a.0.cmp(&b.0));
        Some(found)
    }

    /// Returns the paths that differ between two commits or trees. The inner `None` is for one that this clone lacks.
    pub(crate) fn changed_paths(&self, from: &str, to: &str) -> Option<Option<Vec<String>>> {
        let trees @ [Some(_), Some(_)] = [self.peeled(from, Kind::Tree)?, self.peeled(to, Kind::Tree)?] else {
            return Some(None);
        };
        Some(Some(self.differences(trees)?.iter().map(|(path, _)| lossy(path)).collect()))
    }

    /// Returns the commits that `git log SINCE..TIP -- PATH` lists, each with its time.
    pub(crate) fn commits_changing(
        &self,
        tip: &str,
        since: Option<&str>,
        path: &str,
        limit: usize,
    ) -> Option<Vec<(String, Time)>> {
        let (tip, mut range) = (self.commit(tip)?, None);
        if let Some(since) = since.map_or(Some(None), |since| self.peeled(since, Kind::Commit))? {
            let walk = self.repo.rev_walk([tip]).with_hidden([since]).all().ok()?;
            range = Some(walk.map(|commit| commit.ok().map(|commit| commit.id)).collect::<Option<BTreeSet<_>>>()?);
        }
        let is_wanted = |id: &ObjectId| range.as_ref().is_none_or(|range| range.contains(id));
        let (mut found, mut seen, mut queue) = (Vec::new(), BTreeSet::new(), BinaryHeap::from([(0, tip)]));
        while let Some((_, id)) = queue.pop().filter(|_| found.len() < limit) {
            if !is_wanted(&id) || !seen.insert(id) {
                continue;
            }
            let (is_change, parents) = self.change_to(id, path)?;
            found.extend(is_change.then_some((id.to_string(), Time(0).plus_secs(self.seconds_of(id)?))));
            for parent in parents {
                queue.push((self.seconds_of(parent)?, parent));
            }
        }
        Some(found)
    }

    /// Returns the commits that a branch's log has since `time` and that change `path`, the latest first.
    pub(crate) fn past_tips(&self, branch: &str, time: Time, limit: usize, path: &str) -> Option<Vec<String>> {
        let Some(reference) = self.repo.try_find_reference(&*format!("refs/heads/{branch}")).ok()? else {
            return Some(Vec::new());
        };
        let (mut log, mut found) = (reference.log_iter(), Vec::new());
        for line in log.rev().ok()?.into_iter().flatten() {
            let line = line.ok()?;
            if found.len() == limit || line.signature.time.seconds < time.0 / 1000 {
                break;
            }
            found.extend(self.change_to(line.new_oid, path)?.0.then(|| line.new_oid.to_string()));
        }
        Some(found)
    }

    /// Returns whether the commit changes the path, and the parents in which to look for earlier changes.
    fn change_to(&self, id: ObjectId, path: &str) -> Option<(bool, Vec<ObjectId>)> {
        let version_in = |id: ObjectId| self.entry(self.repo.find_commit(id).ok()?.tree_id().ok()?.detach(), path);
        let parents: Vec<ObjectId> = self.repo.find_commit(id).ok()?.parent_ids().map(gix::Id::detach).collect();
        let own = version_in(id)?;
        for &parent in &parents {
            if version_in(parent)? == own {
                return Some((false, vec![parent]));
            }
        }
        Some((own.is_some() || !parents.is_empty(), parents))
    }

    fn seconds_of(&self, commit: ObjectId) -> Option<i64> {
        Some(self.repo.find_commit(commit).ok()?.time().ok()?.seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Scratch;

    /// Returns a repo with a merge, a rename, a change of mode, and a file that became a folder.
    fn history() -> (Scratch, Vec<String>) {
        let repo = Scratch::with(&[("a.py", "1\n"), ("a/b.py", "b\n"), ("c", "c\n")]);
        let mut commits = vec![repo.checkout.commit_of("HEAD").unwrap().unwrap()];
        for script in [
            "git switch -qc side && echo 2 >a.py",
            "git switch -q - && git mv a/b.py b.py && rm c && mkdir c && echo d >c/d",
            "git merge -q --no-commit side && chmod +x b.py",
            "echo 3 >a.py",
        ] {
            let date = format!("{} +0000", 4_000_000_000 + commits.len());
            let git = "git -c user.name=t -c user.email=t@example.com";
            let script = format!(
                "{}; git add -A; {git} commit -qm Change",
                script.replace("git merge", &format!("{git} merge"))
            );
            let mut shell = std::process::Command::new("sh");
            shell.args(["-ec", &script]).current_dir(&repo.checkout.root).env("GIT_COMMITTER_DATE", date);
            assert!(shell.env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap().status.success());
            commits.push(repo.checkout.commit_of("HEAD").unwrap().unwrap());
        }
        (repo, commits)
    }

    #[test]
    fn every_answer_is_the_one_that_git_gives() {
        let (repo, commits) = history();
        let (checkout, open) = (&repo.checkout, repo.checkout.opened().unwrap());
        assert!(open.is_plain);
        for (from, to) in commits.iter().flat_map(|from| commits.iter().map(move |to| (from, to))) {
            let git = |words, rest: &[&str]| checkout.git(words).args(rest).line().unwrap();
            assert_eq!(checkout.merge_base(from, to).unwrap(), Some(git("merge-base", &[from, to])));
            let paths = git("diff-tree -r --name-only --no-renames", &[from, to]);
            assert_eq!(open.changed_paths(from, to).unwrap().unwrap(), Vec::from_iter(paths.lines()));
            let listed = checkout.git("diff-tree -r -z -M --raw").args([from, to]).bytes().unwrap();
            assert_eq!(checkout.changes_since(from, Some(to)).unwrap(), crate::diffs::read_changes(&listed));
            // A short id is left to git.
            assert_eq!(checkout.tree_changes(from, to).unwrap(), checkout.tree_changes(from, &to[..12]).unwrap());
            for path in ["a.py", "b.py", "c", "c/d"] {
                assert_eq!(checkout.has_file(to, path).unwrap(), checkout.has_file(&to[..12], path).unwrap());
                let found = open.commits_changing(to, Some(from), path, 9).unwrap();
                let listed = git("rev-list", &[&format!("{from}..{to}"), "--", path]);
                assert_eq!(Vec::from_iter(found.iter().map(|(id, _)| id)), Vec::from_iter(listed.lines()), "{path}");
            }
        }
    }

    #[test]
    fn a_repo_with_replacements_is_left_to_git() {
        let (repo, commits) = history();
        repo.git(&["replace", &commits[4], &commits[0]]);
        close_repos();
        assert!(!repo.checkout.is_ancestor(&commits[3], &commits[4]).unwrap());
    }
}
