//! The real binary against real git repos, each test in a home of its own.

#![allow(clippy::unwrap_used)]

mod agent_clients;
mod anchors;
mod bad_input;
mod branch_handoffs;
mod capture;
mod claims;
mod cluster;
mod commits;
mod config;
mod dashboard;
mod dead_ends;
mod dialects;
mod every_client;
mod faults;
mod first_run;
mod forge;
mod growth;
mod handoff;
mod history;
mod hooks;
mod imports;
mod index;
mod install;
mod jj;
mod landed;
mod landing;
mod last_release;
mod logging;
mod machines;
mod manual;
mod mcp;
mod merge_faults;
mod merge_model;
mod mock_model;
mod moments;
mod other_tools;
mod packs;
mod page;
mod pickup;
mod postgres;
mod private;
mod real_clients;
mod records;
mod relay;
mod relay_peer;
mod repos;
mod resume;
mod review;
mod sandbox;
mod semantic;
mod server;
mod setup;
mod sharing;
mod stacks;
mod store;
mod team_server;
mod teams;
mod text;
mod tokens;
mod transcript;
mod upkeep;
mod what_lands;
mod wiring;
mod wiring_in_use;
mod workspaces;
mod world;

#[test]
fn every_test_file_is_in_this_binary() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap().replace(".rs", "");
        assert!(name == "main" || include_str!("main.rs").contains(&format!("mod {name};")), "{name} is not run");
    }
}
