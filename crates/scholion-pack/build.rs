//! Lays out the cl100k vocabulary as a hash table in the binary. Loading it at run time would cost more than
//! building a whole pack does.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use regex_syntax::hir::{Class, HirKind};

include!("src/tokens/slot.rs");

const TOKENS: u32 = 100_256;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/tokens/slot.rs");
    let out = env::var("OUT_DIR")?;
    let write = |name: &str, bytes: &[u8]| fs::write(Path::new(&out).join(name), bytes);

    let vocabulary = tiktoken_rs::cl100k_base()?;
    let (mut bytes, mut starts, mut slots) = (Vec::new(), vec![0_u32], vec![EMPTY; SLOTS]);
    for rank in 0..TOKENS {
        let token = vocabulary.decode_bytes(&[rank])?;
        let free = probe(&token).find(|&slot| slots[slot] == EMPTY).ok_or("the table is full")?;
        slots[free] = rank;
        bytes.extend(token);
        starts.push(bytes.len() as u32);
    }
    let flat = |numbers: &[u32]| numbers.iter().flat_map(|n| n.to_le_bytes()).collect::<Vec<u8>>();
    write("bytes", &bytes)?;
    write("starts", &flat(&starts))?;
    write("slots", &flat(&slots))?;

    let mut classes = String::new();
    for (name, pattern) in [("LETTERS", r"\p{L}"), ("NUMBERS", r"\p{N}")] {
        let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(pattern)?.into_kind() else {
            return Err("not a class".into());
        };
        let ranges: Vec<_> = class.iter().map(|range| (range.start() as u32, range.end() as u32)).collect();
        writeln!(classes, "static {name}: &[(u32, u32)] = &{ranges:?};")?;
    }
    Ok(write("classes.rs", classes.as_bytes())?)
}
