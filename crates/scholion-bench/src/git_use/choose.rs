//! Drawing the next step. The odds push each task on towards a merge and an undo, with mishaps on the way.

use std::collections::VecDeque;

use super::layout::Layout;
use super::step::{Action, Av, Colleague, File, Form, User};
use super::world::{Task, World};
use crate::random::Random;

const TASKS: usize = 3;

/// A few steps that belong together, since each alone would seldom meet the others by chance.
type Phrase = Vec<Action>;

pub(super) struct Chooser {
    random: Random,
    queue: VecDeque<(Option<usize>, Action)>,
}

impl Chooser {
    pub(super) fn new(seed: u64, episode: usize) -> Self {
        // Seeds that are near each other would give like numbers at first, so the bits are stirred.
        let mixed = (seed.rotate_left(32) ^ episode as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self { random: Random::new(mixed ^ (mixed >> 29)), queue: VecDeque::new() }
    }

    pub(super) fn next(&mut self, world: &World) -> (Option<usize>, Action) {
        loop {
            if let Some(next) = self.queue.pop_front() {
                return next;
            }
            let (task, phrase) = self.phrase(world);
            self.queue.extend(phrase.into_iter().map(|action| (task, action)));
        }
    }

    fn phrase(&mut self, world: &World) -> (Option<usize>, Phrase) {
        let unfinished = world.tasks.values().filter(|task| !task.is_finished()).count();
        if world.tasks.len() < TASKS && self.random.one_in(1 + 7 * unfinished) {
            let is_stacked = unfinished > 0 && self.random.one_in(2);
            let start = if is_stacked { Av::StartOn(self.random.below(world.tasks.len())) } else { Av::Start };
            return (Some(world.tasks.len()), vec![Action::Av(start), Action::User(User::Edit(self.ordinary()))]);
        }
        if world.tasks.is_empty() || self.random.one_in(5) {
            return (None, self.in_checkout(world));
        }
        let odds = |task: &Task| if task.is_finished() { 1 } else { 4 };
        let tasks: Vec<_> = world.tasks.iter().map(|(number, task)| (odds(task), (*number, task))).collect();
        let (number, task) = self.random.weighted(&tasks);
        let phrase = if world.is_busy(Some(number)) && self.random.one_in(2) {
            vec![Action::User(self.random.weighted(&[(3, User::Resolve), (1, User::Abort)]))]
        } else if world.folder(Some(number)).is_none() || self.random.below(100) < 38 {
            self.progress(task)
        } else if self.random.one_in(3) {
            self.upkeep(world)
        } else {
            self.in_workspace(world)
        };
        (Some(number), phrase)
    }

    /// Returns what brings the task nearer to its end, or back from it.
    fn progress(&mut self, task: &Task) -> Phrase {
        use Av::*;
        let (av, edit) = (Action::Av, Action::User(User::Edit(self.ordinary())));
        let [commit, push] = [User::Commit, User::PushHead].map(Action::User);
        let phrases = match task.state.as_str() {
            "merged" => vec![(2, vec![av(Undo)]), (1, vec![av(Gc)])],
            "abandoned" => vec![(1, vec![av(Gc)])],
            "handed_off" => vec![(1, vec![av(Claim)])],
            "conflicted" => vec![(1, vec![av(Sync), Action::User(User::Resolve), av(Submit)])],
            "in_review" if task.is_approved => vec![(6, vec![av(Merge)]), (1, vec![av(Sync), av(Merge)])],
            "in_review" => vec![(3, vec![av(Approve), av(Merge)]), (2, vec![av(Approve)]), (1, vec![edit, av(Submit)])],
            _ => vec![
                (8, vec![av(Submit), av(Approve), av(Merge)]),
                (3, vec![av(Submit), av(Approve)]),
                (3, vec![edit, av(Submit)]),
                (2, vec![av(Branch), Action::Colleague(Colleague::Squash), av(List)]),
                (1, vec![av(Branch), edit, Action::Colleague(Colleague::Squash), av(List)]),
                (1, vec![Action::User(User::Commit), Action::Colleague(Colleague::FastForward), av(List)]),
                (2, vec![commit, push, Action::Colleague(Colleague::Review), av(Sync)]),
                (2, vec![commit, push, Action::Colleague(Colleague::SquashPushed), av(List)]),
                (2, vec![av(Abandon)]),
                (1, vec![av(Close)]),
            ],
        };
        self.random.weighted(&phrases)
    }

    fn upkeep(&mut self, world: &World) -> Phrase {
        use Av::*;
        let (av, theirs) = (Action::Av, Action::Colleague(self.on_trunk(world)));
        let only_in = |layout| if world.layout == layout { 10 } else { 0 };
        let (fill, update) = (Action::User(User::FillSubmodule), Action::Colleague(Colleague::UpdateSubmodule));
        let phrases = [
            (only_in(Layout::Sparse), vec![Action::Colleague(Colleague::Commit(File::NewTool)), av(Sync)]),
            (only_in(Layout::Submodule), vec![fill, update, av(Sync)]),
            (3, vec![av(Checkpoint)]),
            (1, vec![av(Status)]),
            (1, vec![av(Setup)]),
            (4, self.remembering(world)),
            (3, vec![av(Restore(1 + self.random.below(3)))]),
            (1, vec![av(Restore(1)), av(Checkpoint), Action::User(User::GitGc)]),
            (2, vec![av(Sync)]),
            (5, vec![theirs, av(Sync)]),
            (1, vec![av(Branch)]),
            (1, vec![av(Handoff), av(Claim)]),
            (2, vec![Action::Colleague(Colleague::SameEdit), av(List)]),
        ];
        self.random.weighted(&phrases)
    }

    fn in_workspace(&mut self, world: &World) -> Phrase {
        use User::*;
        let (file, private, tracked) = (self.ordinary(), self.private(world), self.tracked());
        let mut phrases = vec![
            (6, vec![Edit(file)]),
            (3, vec![Edit(private)]),
            (1, vec![Edit(File::Deploy)]),
            (1, vec![Overwrite(tracked)]),
            (1, vec![Delete(tracked)]),
            (2, vec![Untrack, Ignore, Edit(File::Local)]),
            (1, vec![self.random.weighted(&[(1, Untrack), (1, Ignore)])]),
            (1, vec![AssumeUnchanged, Edit(File::Local)]),
            (1, vec![Stage]),
            (4, vec![Commit]),
            (1, vec![Edit(file), Amend]),
            (1, vec![Stash]),
            (1, vec![Pop]),
            (1, vec![ResetHard]),
            (1, vec![Commit, Rebase]),
            (2, vec![Commit, Edit(file), Commit, PauseRebase]),
            (2, vec![Commit, MergeTrunk]),
            (1, vec![NewBranch]),
            (2, vec![Commit, Detach]),
            (1, vec![SwitchBack]),
            (2, vec![self.random.weighted(&[(2, Narrow), (1, Widen)])]),
            (1, vec![NestRepo]),
            (1, vec![NestRepo, Stage]),
            (1, vec![PruneWorktree]),
            (1, vec![MoveWorktree]),
            (1, vec![DeleteFolder]),
        ];
        if world.layout == Layout::Submodule {
            phrases.push((8, vec![FillSubmodule]));
            phrases.push((3, vec![FillSubmodule, CommitInSubmodule]));
            phrases.push((3, vec![Edit(File::InSubmodule)]));
        }
        if world.jj.is_some() {
            phrases.push((3, vec![JjCommit, JjNewBeside, Edit(file)]));
            phrases.extend([JjCommit, JjNew, JjDescribe].map(|action| (1, vec![action])));
        }
        self.random.weighted(&phrases).into_iter().map(Action::User).collect()
    }

    fn in_checkout(&mut self, world: &World) -> Phrase {
        let (av, user, colleague) = (Action::Av, Action::User, Action::Colleague);
        let phrases = [
            (8, vec![colleague(self.on_trunk(world))]),
            (1, vec![colleague(Colleague::RenameTrunk)]),
            (1, vec![colleague(Colleague::Push)]),
            (2, vec![user(User::Edit(self.ordinary()))]),
            (2, vec![user(User::Commit)]),
            (1, vec![user(User::Untrack), user(User::Ignore), user(User::Commit), user(User::Edit(File::Local))]),
            (1, vec![user(self.random.weighted(&[(2, User::Detach), (1, User::SwitchBack)]))]),
            (2, vec![user(User::DeleteRefs)]),
            (4, vec![user(User::GitGc)]),
            (3, self.remembering(world)),
            (2, vec![av(Av::Gc)]),
            (1, vec![av(Av::MemoryPush)]),
        ];
        self.random.weighted(&phrases)
    }

    /// Edits a file that is often private, and then has the program read it.
    fn remembering(&mut self, world: &World) -> Phrase {
        let file = if self.random.one_in(4) { self.tracked() } else { self.private(world) };
        let form = self.random.weighted(&[Form::Path, Form::Symbol, Form::Line, Form::Absolute].map(|form| (1, form)));
        let reading = [(4, Av::Record(file, form)), (2, Av::KeepDiff(file)), (2, Av::Context(file))];
        vec![Action::User(User::Edit(file)), Action::Av(self.random.weighted(&reading))]
    }

    fn on_trunk(&mut self, world: &World) -> Colleague {
        if world.layout == Layout::Submodule && self.random.one_in(2) {
            return Colleague::UpdateSubmodule;
        }
        let files = [(4, self.ordinary()), (2, File::NewTool), (1, File::Deploy), (1, File::Local)];
        Colleague::Commit(self.random.weighted(&files))
    }

    fn ordinary(&mut self) -> File {
        self.random.weighted(&[(3, File::Fees), (3, File::Cart), (3, File::New), (1, File::Tool)])
    }

    fn tracked(&mut self) -> File {
        self.random.weighted(&[File::Fees, File::Cart, File::Tool, File::Local].map(|file| (1, file)))
    }

    fn private(&mut self, world: &World) -> File {
        let vault = if world.layout == Layout::Encrypted { 6 } else { 0 };
        self.random.weighted(&[(2, File::Secrets), (2, File::Built), (1, File::Local), (vault, File::Vault)])
    }
}
