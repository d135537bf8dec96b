//! Random work done twice, with Scholion and with plain git, must leave the same trunk.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::world::*;

#[derive(Debug, Clone)]
enum Action {
    /// By a task, or with `None` by a person on trunk: a file and a line of it.
    Edit(Option<usize>, usize, usize),
    Merge(usize),
    Sync(usize),
    Undo(usize),
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        6 => (prop::option::weighted(0.8, 0..3_usize), 0..3_usize, 0..7_usize).prop_map(|(task, file, line)| Action::Edit(task, file, line)),
        4 => (0..3_usize).prop_map(Action::Merge),
        2 => (0..3_usize).prop_map(Action::Sync),
        2 => (0..3_usize).prop_map(Action::Undo),
    ]
}

/// A task, and the worktree in which plain git does the same.
struct Twin {
    slug: String,
    ours: Shell,
    plain: Shell,
    /// Its commit on the plain trunk, while it is merged.
    landed: Option<String>,
}

fn edit(shell: &Shell, file: usize, line: usize, step: usize) {
    let path = format!("{file}.txt");
    let mut lines: Vec<String> = shell.read(&path).lines().map(|line| format!("{line}\n")).collect();
    lines[line] = format!("step {step}\n");
    shell.write(path, lines.concat());
}

/// Runs git, and takes it back if it conflicts.
fn is_clean(shell: &Shell, line: &str) -> bool {
    let is_clean = shell.try_git(line).code == Some(0);
    if !is_clean {
        shell.git("reset -q --hard");
    }
    is_clean
}

fn sync(twin: &Twin) {
    let conflicts: Vec<String> = serde_json::from_value(twin.ours.json("sync")["conflicts"].clone()).unwrap();
    twin.plain.try_git("merge -q --no-edit main");
    assert_eq!(conflicts.join("\n"), twin.plain.git("diff --name-only --diff-filter=U"));
    for path in conflicts {
        twin.plain.git(&format!("checkout --ours {path}"));
        twin.ours.write(&path, twin.plain.read(&path));
    }
    twin.plain.commit("Synced");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn trunk_ends_as_it_would_with_plain_git(actions in prop::collection::vec(action(), 40)) {
        let shop = shop();
        (0..3).for_each(|file| _ = shop.write(format!("{file}.txt"), "0\n1\n2\n3\n4\n5\n6\n"));
        shop.commit("Lines").git("clone -q . ../plain");
        let plain = shop.cd("../plain");
        let start = |slug: String| {
            plain.git(&format!("worktree add -q -b {slug} ../plain-{slug}"));
            Twin { ours: shop.start(&slug), plain: plain.cd(format!("../plain-{slug}")), slug, landed: None }
        };
        let mut twins: Vec<Twin> = (0..3).map(|number| start(format!("task-{number}"))).collect();
        for (step, action) in actions.into_iter().enumerate() {
            match action {
                Action::Edit(None, file, line) => [&shop, &plain].into_iter().for_each(|side| {
                    edit(side, file, line, step);
                    side.commit("By hand");
                }),
                Action::Edit(Some(task), file, line) => {
                    if twins[task].landed.is_some() && step % 2 == 0 {
                        twins[task] = start(format!("task-at-{step}"));
                    }
                    if twins[task].landed.is_none() {
                        [&twins[task].ours, &twins[task].plain].into_iter().for_each(|side| edit(side, file, line, step));
                        twins[task].plain.commit("Edit");
                    }
                }
                Action::Sync(task) if twins[task].landed.is_none() => sync(&twins[task]),
                Action::Merge(task) if twins[task].landed.is_none() && !twins[task].plain.git("diff main...").is_empty() => {
                    let twin = &mut twins[task];
                    twin.ours.approve();
                    if is_clean(&plain, &format!("merge -q --squash {}", twin.slug)) {
                        shop.av(&format!("merge {}", twin.slug));
                        twin.landed = Some(plain.commit("Squashed").git("rev-parse HEAD"));
                    } else {
                        shop.refused(&format!("merge {}", twin.slug), 3, "conflict");
                    }
                }
                Action::Undo(task) => {
                    let twin = &mut twins[task];
                    let Some(commit) = twin.landed.clone() else { continue };
                    if is_clean(&plain, &format!("revert --no-edit {commit}")) {
                        shop.av(&format!("undo {}", twin.slug));
                        twin.plain.git("reset -q --hard main");
                        twin.plain.git("revert --no-edit HEAD");
                        twin.landed = None;
                    } else {
                        shop.refused(&format!("undo {}", twin.slug), 3, "conflict");
                    }
                }
                Action::Sync(_) | Action::Merge(_) => {}
            }
            prop_assert_eq!(shop.git("rev-parse main^{tree}"), plain.git("rev-parse main^{tree}"), "step {}", step);
            prop_assert_eq!(shop.git("status --porcelain"), "");
        }
        prop_assert!(shop.git("log --format=%B").contains("Av-Task"));
    }
}
