//! Reading and compiling files on another thread, in the order in which a trace says that they will be imported.
//!
//! That thread only produces bytes. Whoever takes them checks that the file is still the same.

use crate::locate::stamp;
use crate::trace::{Origin, Record, Source};
use hashbrown::HashMap;
use pyvm_compiler::{Mode, Options};
use std::fs::{self, File};
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Instant, UNIX_EPOCH};

/// The thread stops once it has read this much.
const MOST_BYTES: usize = 64 << 20;
const HEADER: usize = 16;

/// What decides where cached bytecode is, and whether it will do.
#[derive(Clone, PartialEq, Eq)]
pub struct Caching {
    pub magic: [u8; 4],
    pub tag: String,
    pub folder: Option<String>,
    pub optimize: u8,
}

pub enum Code {
    /// The contents of a cache file.
    Cached(Vec<u8>),
    /// An image from the compiler, with the source's time in seconds and its size.
    Compiled(Vec<u8>, u64, u64),
}

impl Code {
    pub fn marshalled(cached: &[u8]) -> &[u8] {
        &cached[HEADER..]
    }
}

pub struct Loaded {
    stamp: u64,
    pub code: Code,
    /// When the other thread was at it, if it was.
    pub ahead: Option<(Instant, Instant)>,
}

impl Caching {
    pub fn file_for(&self, source: &str) -> Option<String> {
        let (folder, stem) = source.strip_suffix(".py")?.rsplit_once('/')?;
        let level = if self.optimize == 0 { String::new() } else { format!(".opt-{}", self.optimize) };
        Some(match &self.folder {
            Some(root) => format!("{root}{folder}/{stem}.{}{level}.pyc", self.tag),
            None => format!("{folder}/__pycache__/{stem}.{}{level}.pyc", self.tag),
        })
    }

    /// `None` for a file that has anything unusual to it, such as a warning, which the import system must deal with.
    pub fn load(&self, path: &str) -> Option<Loaded> {
        let found = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let (seconds, size) = (found.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs(), found.len());
        let header = [self.magic, [0; 4], (seconds as u32).to_le_bytes(), (size as u32).to_le_bytes()].concat();
        let code = match fs::read(self.file_for(path)?) {
            Ok(cached) if cached.starts_with(&header) => Code::Cached(cached),
            // It names its source by a hash.
            Ok(cached) if cached.starts_with(&self.magic) && cached.get(4) != Some(&0) => return None,
            _ => Code::Compiled(self.compile(path, stamp(path, &found))?, seconds, size),
        };
        Some(Loaded { stamp: stamp(path, &found), code, ahead: None })
    }

    fn compile(&self, path: &str, expected: u64) -> Option<Vec<u8>> {
        let (mut file, mut text) = (File::open(path).ok()?, String::new());
        file.read_to_string(&mut text).ok()?;
        let declares_other = |line: &str| line.contains("coding") && !line.to_ascii_lowercase().contains("utf-8");
        if text.lines().take(2).any(declares_other)
            || text.contains('\0')
            || stamp(path, &file.metadata().ok()?) != expected
        {
            return None;
        }
        let options = Options { optimize: self.optimize, ..Options::default() };
        let compiled =
            pyvm_compiler::compile(text.strip_prefix('\u{feff}').unwrap_or(&text), Mode::Exec, &options).ok()?;
        compiled.warnings.is_empty().then_some(compiled.image)
    }
}

#[derive(Default)]
enum Slot {
    #[default]
    Waiting,
    Ready(Loaded),
    Taken,
}

struct Shared {
    files: Vec<(Source, Mutex<Slot>)>,
    /// The files that are not as they were recorded.
    changed: Mutex<Vec<Source>>,
    should_stop: AtomicBool,
}

pub struct Preloader {
    shared: Arc<Shared>,
    places: HashMap<String, usize>,
    worker: Option<JoinHandle<()>>,
}

/// Keeps the thread out of the program's sight: it gets no signal, and its files take no number from the program's.
#[allow(unsafe_code)]
fn withdraw() {
    #[cfg(unix)]
    // SAFETY: the set is filled before it is read.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigfillset(&raw mut signals);
        libc::pthread_sigmask(libc::SIG_BLOCK, &raw const signals, std::ptr::null_mut());
    }
    #[cfg(target_os = "linux")]
    // SAFETY: with this flag the call closes descriptors only in a new table, which is this thread's alone.
    unsafe {
        libc::syscall(libc::SYS_close_range, 0, u32::MAX, libc::CLOSE_RANGE_UNSHARE);
    }
}

fn work(shared: &Shared, caching: &Caching) {
    withdraw();
    let mut total = 0;
    for (source, slot) in &shared.files {
        if shared.should_stop.load(Ordering::Relaxed) || total > MOST_BYTES {
            return;
        }
        let (Ok(mut slot), start) = (slot.try_lock(), Instant::now()) else { continue };
        if matches!(*slot, Slot::Waiting)
            && let Some(loaded) = caching.load(&source.path)
        {
            if loaded.stamp != source.stamp {
                shared.changed.lock().unwrap_or_else(PoisonError::into_inner).push(source.clone());
            }
            let (Code::Cached(bytes) | Code::Compiled(bytes, ..)) = &loaded.code;
            total += bytes.len();
            *slot = Slot::Ready(Loaded { ahead: Some((start, Instant::now())), ..loaded });
        }
    }
}

impl Preloader {
    pub fn start(records: &[Record], caching: &Caching) -> Preloader {
        let sources = records.iter().filter(|record| record.source.origin == Origin::File).map(|record| &record.source);
        let places = sources.clone().map(|source| source.path.clone()).zip(0..).collect();
        let files: Vec<_> = sources.map(|source| (source.clone(), Mutex::default())).collect();
        let shared = Arc::new(Shared { files, changed: Mutex::default(), should_stop: AtomicBool::new(false) });
        let (theirs, caching) = (shared.clone(), caching.clone());
        let spawn =
            || std::thread::Builder::new().name("pyvm-preload".into()).spawn(move || work(&theirs, &caching)).ok();
        Preloader { worker: (!shared.files.is_empty()).then(spawn).flatten(), shared, places }
    }

    /// What has been made of the file with this stamp. If the thread is at it just now, this waits.
    pub fn take(&self, path: &str, stamp: u64) -> Option<Loaded> {
        let mut slot = self.shared.files[*self.places.get(path)?].1.lock().unwrap_or_else(PoisonError::into_inner);
        match std::mem::replace(&mut *slot, Slot::Taken) {
            Slot::Ready(loaded) if loaded.stamp == stamp => Some(loaded),
            _ => None,
        }
    }

    /// Keeps what was taken and then not used.
    pub fn give_back(&self, path: &str, loaded: Loaded) {
        if let Some(&place) = self.places.get(path) {
            *self.shared.files[place].1.lock().unwrap_or_else(PoisonError::into_inner) = Slot::Ready(loaded);
        }
    }

    /// Stops, and gives the files that have been seen to have changed.
    pub fn finish(&mut self) -> Vec<Source> {
        self.stop();
        std::mem::take(&mut self.shared.changed.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn stop(&mut self) {
        self.shared.should_stop.store(true, Ordering::Relaxed);
        self.worker.take().map(JoinHandle::join);
    }
}

impl Loaded {
    pub fn has_stamp(&self, stamp: u64) -> bool {
        self.stamp == stamp
    }
}

impl Drop for Preloader {
    fn drop(&mut self) {
        self.stop();
    }
}
