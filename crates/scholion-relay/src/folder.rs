//! A private folder, reached and used without following any link.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};

use rustix::fs::{self, AtFlags, Dir, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;

use crate::Code;
use crate::outcome::Result;

const FOLDER_MODE: Mode = Mode::RWXU;
const FILE_MODE: Mode = Mode::RUSR.union(Mode::WUSR);
const PLAIN: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK);

pub(crate) struct Folder {
    handle: File,
    user: u32,
}

impl Folder {
    /// Returns the folder that holds the last of `names`, which lead down from the root, or `None` if it is not there.
    pub(crate) fn parent_of(names: &[&OsStr]) -> Result<Option<Self>> {
        let mut folder = Self { handle: File::open("/")?, user: nix::unistd::geteuid().as_raw() };
        for name in &names[..names.len().saturating_sub(1)] {
            let Some(inner) = folder.enter(name)? else { return Ok(None) };
            folder = inner;
        }
        Ok(Some(folder))
    }

    fn enter(&self, name: &OsStr) -> Result<Option<Self>> {
        match fs::openat(&self.handle, name, PLAIN | OFlags::DIRECTORY, Mode::empty()) {
            Ok(handle) => Ok(Some(Self { handle: handle.into(), user: self.user })),
            Err(Errno::NOENT) => Ok(None),
            Err(Errno::LOOP | Errno::NOTDIR) => {
                Err(Code::StoreUnsafe.because(format!("{} is a link or a file, and not a folder", name.display())))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Returns a folder in this one, which must be the user's alone.
    pub(crate) fn folder(&self, name: &OsStr) -> Result<Option<Self>> {
        let Some(inner) = self.enter(name)? else { return Ok(None) };
        self.check(&name.to_string_lossy(), &fs::fstat(&inner.handle)?, FileType::Directory, FOLDER_MODE)
            .map(|()| Some(inner))
    }

    /// It is `None` if something has that name already.
    pub(crate) fn create_folder(&self, name: &OsStr) -> Result<Option<Self>> {
        match fs::mkdirat(&self.handle, name, FOLDER_MODE) {
            Err(Errno::EXIST) => return Ok(None),
            made => made?,
        }
        let inner = self.enter(name)?.ok_or(Errno::NOENT)?;
        // The umask may have taken bits away.
        fs::fchmod(&inner.handle, FOLDER_MODE)?;
        self.sync().map(|()| Some(inner))
    }

    /// Returns the names sorted, and at most one more than `most` of them.
    pub(crate) fn names(&self, most: usize) -> Result<Vec<String>> {
        let names = Dir::read_from(&self.handle)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names: Vec<String> =
            names.filter(|name| !matches!(name.as_deref(), Ok("." | ".."))).take(most + 1).collect::<Result<_>>()?;
        names.sort();
        Ok(names)
    }

    /// Checks that it is a plain file of the user's alone and within `most_bytes`, without opening it.
    pub(crate) fn examine(&self, name: &str, most_bytes: usize) -> Result<Stat> {
        let stat = fs::statat(&self.handle, name, AtFlags::SYMLINK_NOFOLLOW)?;
        self.check(name, &stat, FileType::RegularFile, FILE_MODE)?;
        if stat.st_size as u64 > most_bytes as u64 {
            return Err(Code::LimitExceeded.because(format!("{name} is over {most_bytes} bytes")));
        }
        Ok(stat)
    }

    fn check(&self, name: &str, stat: &Stat, kind: FileType, mode: Mode) -> Result<()> {
        if FileType::from_raw_mode(stat.st_mode) == kind
            && Mode::from_raw_mode(stat.st_mode) == mode
            && stat.st_uid == self.user
        {
            return Ok(());
        }
        let kind = if kind == FileType::Directory { "folder" } else { "plain file" };
        Err(Code::StoreUnsafe.because(format!("{name} is not a {kind} of yours with mode {:o}", mode.as_raw_mode())))
    }

    pub(crate) fn open(&self, name: &str) -> Result<File> {
        Ok(fs::openat(&self.handle, name, PLAIN, Mode::empty())?.into())
    }

    /// Reads as many bytes as `stat` gave.
    pub(crate) fn read(&self, name: &str, stat: &Stat) -> Result<Vec<u8>> {
        let mut bytes = vec![0; stat.st_size as usize];
        self.open(name)?.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Writes a new file through to the disk. One that cannot be written whole is removed.
    pub(crate) fn create(&self, name: &str, bytes: &[u8]) -> Result<File> {
        let mut file = File::from(fs::openat(
            &self.handle,
            name,
            PLAIN | OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL,
            FILE_MODE,
        )?);
        let written = fs::fchmod(&file, FILE_MODE)
            .map_err(Into::into)
            .and_then(|()| file.write_all(bytes))
            .and_then(|()| file.sync_all());
        written.inspect_err(|_| _ = self.remove(name))?;
        Ok(file)
    }

    /// It never replaces a file.
    pub(crate) fn link(&self, from: &str, to: &str) -> Result<()> {
        Ok(fs::linkat(&self.handle, from, &self.handle, to, AtFlags::empty())?)
    }

    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        Ok(fs::unlinkat(&self.handle, name, AtFlags::empty())?)
    }

    pub(crate) fn sync(&self) -> Result<()> {
        Ok(self.handle.sync_all()?)
    }
}
