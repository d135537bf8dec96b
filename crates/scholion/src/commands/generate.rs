use std::fs;
use std::path::{Path, PathBuf};

use clap_complete::Shell;
use scholion_model::{IoContext, Result};

use super::{Invocation, completions};
use crate::reference;

/// Write the files that are made from the code
#[derive(clap::Args)]
#[command(hide = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// The reference pages
    Docs {
        #[arg(default_value = "docs/reference")]
        folder: PathBuf,
    },
    /// Man pages and completions, laid out as in /usr/share
    Share { folder: PathBuf },
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    match args.command {
        Command::Docs { folder } => {
            reference::pages((av.definition)()).iter().try_for_each(|(name, page)| write(&folder.join(name), page))
        }
        Command::Share { folder } => share((av.definition)(), &folder),
    }
}

fn share(top: clap::Command, folder: &Path) -> Result<()> {
    for program in ["av", "scholion"] {
        for (shell, path) in [
            (Shell::Bash, format!("bash-completion/completions/{program}")),
            (Shell::Zsh, format!("zsh/site-functions/_{program}")),
            (Shell::Fish, format!("fish/vendor_completions.d/{program}.fish")),
        ] {
            write(&folder.join(path), &completions::script(top.clone(), shell, program))?;
        }
    }
    let pages = folder.join("man/man1");
    write(&pages.join("av.1"), ".so man1/scholion.1\n")?;
    clap_mangen::generate_to(top, &pages).doing("write in", &pages)
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, text)).doing("write", path)
}
