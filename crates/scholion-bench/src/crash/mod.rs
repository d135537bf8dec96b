//! Killing the program at random points, and checking that nothing is lost and that nothing needs repair.

mod checks;
mod killer;
mod life;

use std::path::Path;

use self::checks::{check_database, require};
use self::killer::Killer;
use self::life::Shop;
use crate::lab::{Lab, Result};

const OLD_STORE: &[u8] = include_bytes!("../../../scholion/tests/fixtures/store-1.db");
/// Each repo takes so many tasks, so that the checks stay quick.
const TASKS_IN_A_REPO: usize = 10;

/// Kill commands at seeded random points, half the time with the git that they started, and check what is left
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Go on until so many processes were killed before they ended
    #[arg(long, default_value_t = 1000)]
    kills: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let mut killer = Killer::new(args.seed);
    while killer.total() < args.kills {
        let lab = Lab::new(Some(lab.program().to_owned()))?;
        let mut shop = Shop::open(&lab)?;
        for number in 0..TASKS_IN_A_REPO {
            if killer.total() < args.kills {
                let lived = shop.live(&mut killer, number).and_then(|()| migrate(&lab, &mut killer, number));
                lived.map_err(|error| format!("seed {}, after {}: {error}", args.seed, killer.last()))?;
            }
        }
    }
    Ok(format!("{} kills, and nothing was lost: {}\n", killer.total(), killer.tally()))
}

fn migrate(lab: &Lab, killer: &mut Killer, number: usize) -> Result<()> {
    let [calm, home] = ["calm", "killed"].map(|name| lab.home().join(format!("{name}-{number}")));
    for home in [&calm, &home] {
        std::fs::create_dir(home).and_then(|()| std::fs::write(home.join("scholion.db"), OLD_STORE))?;
    }
    let in_home = |home: &Path, args: &[&str]| {
        let mut command = lab.command(lab.program(), lab.home(), args);
        command.env("AV_HOME", home);
        command
    };
    killer.run("a migration", &mut in_home(&home, &["agent", "list"]))?;
    let (expected, found) = (in_home(&calm, &["export"]).output()?, in_home(&home, &["export"]).output()?);
    require(found.status.success() && found.stdout == expected.stdout, "the migrated store is not whole")?;
    check_database(&home.join("scholion.db")).and(check_database(&home.join("backups/format-1.db")))
}
