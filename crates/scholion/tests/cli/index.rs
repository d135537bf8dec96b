use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::world::*;

const WORDS: [&str; 7] = ["parcel", "refund", "coupon", "ledger", "stock", "invoice", "basket"];
const PACK: &str = "--json context --goal 'refund the parcel coupon'";

fn source(seed: usize) -> String {
    let word = |n: usize| WORDS[(seed / (n + 1) + n) % WORDS.len()];
    (0..=seed % 3).map(|n| format!("def {}_{}():\n    return {}\n", word(n), word(n + 1), word(n + 2))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    /// Steps are large and small, so that files and records are met both loose and packed.
    #[test]
    fn an_index_grown_step_by_step_gives_the_pack_of_a_fresh_one(
        steps in prop::collection::vec((prop::collection::vec((0..120_usize, 0..500_usize), 1..90), any::<bool>()), 4..7),
    ) {
        let shop = shop();
        for (edits, commit) in steps {
            let mut records = String::new();
            for (file, seed) in edits {
                let path = format!("shop/part_{file}.py");
                if seed.is_multiple_of(5) {
                    let _ = fs::remove_file(shop.dir.join(path));
                } else {
                    shop.write(&path, source(seed));
                }
                records += &json!({"kind": "note", "summary": source(seed), "anchors": ["shop/fees.py"]}).to_string();
            }
            shop.pipe("record --input -", records).ok();
            if commit {
                shop.commit(WORDS[shop.git("status --short").len() % WORDS.len()]);
            }
            shop.av(PACK);
        }
        let grown = shop.av(PACK);
        assert_has(&grown, "shop/part_");
        fs::remove_dir_all(shop.home.join("av/index")).unwrap();
        prop_assert_eq!(shop.av(PACK), grown);
    }
}

#[test]
fn it_follows_trunk_and_keeps_each_workspaces_edits_apart() {
    let shop = shop().agent("pat");
    let task = shop.agent("claude").start("Job");
    task.write("shop/mine.py", "def giraffe_mine():\n    pass\n");
    shop.write("shop/theirs.py", "def giraffe_theirs():\n    pass\n").commit("Add");
    let found = |shell: &Shell| items(&shell.json("context --goal giraffe"), "code", "symbol");
    assert_eq!(found(&task), ["giraffe_mine"]);
    assert_eq!(found(&shop), ["giraffe_theirs"]);
    fs::remove_file(shop.dir.join("shop/theirs.py")).unwrap();
    assert_eq!(found(&shop), [""; 0]);
}

#[test]
fn files_index_however_they_were_saved() {
    let shop = shop();
    shop.write("crlf.py", "def giraffe_crlf():\r\n    pass\r\n")
        .write("bom.py", "\u{feff}def giraffe_bom():\n    pass\n")
        .write("latin.py", b"# caf\xe9\ndef giraffe_latin():\n    pass\n")
        .write("broken.py", "def giraffe_broken():\n    pass\n\nx = = (\n")
        .write("binary.py", b"\0\x01def giraffe_binary(): pass")
        .write("huge.py", format!("def giraffe_huge():\n    pass\n{}", "# filler\n".repeat(240_000)))
        .commit("Add");
    let mut found = items(&shop.json("context --goal giraffe"), "code", "symbol");
    found.sort();
    assert_eq!(found, ["giraffe_bom", "giraffe_broken", "giraffe_crlf", "giraffe_latin"]);
    let id = shop.record("note", "huge.py", "Too large to parse");
    assert_eq!(shop.freshness(&id), "fresh");
    assert_eq!(shop.edit("huge.py", "pass", "return").freshness(&id), "changed");
}

#[test]
fn a_damaged_index_is_rebuilt_by_itself() {
    let shop = shop();
    let before = shop.av("context --goal shipping");
    let folder = shop.home.join("av/index").read_dir().unwrap().next().unwrap().unwrap().path();
    for file in folder.read_dir().unwrap() {
        fs::write(file.unwrap().path(), "garbage ".repeat(1000)).unwrap();
    }
    assert_eq!(shop.av("context --goal shipping"), before);
}
