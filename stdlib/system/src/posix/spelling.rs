//! The functions of `os.path` that only look at how a path is spelled.

use pyvm_text::{Text, TextBuf, Unit};
use pyvm_vm::paths::try_fspath;
use pyvm_vm::prelude::*;
use smallvec::SmallVec;
use std::ops::Range;

const SLASH: u32 = b'/' as u32;
const DOT: u32 = b'.' as u32;

/// A `str` or `bytes`.
struct Spelled(Value);

impl Spelled {
    fn of(thread: &mut Thread, function: &str, path: &Value) -> PyResult<Spelled> {
        try_fspath(thread, path)?.map(Spelled).ok_or_else(|| {
            raise!(thread, TypeError, "{function}: path should be string, bytes or os.PathLike, not {}", path.class())
        })
    }

    fn text(&self) -> Text<'_> {
        match self.0.downcast::<Str>() {
            Some(string) => string.text(),
            None => Text::Latin1(self.0.downcast::<Bytes>().map_or(&[], |bytes| bytes.as_slice())),
        }
    }

    /// Other text as the same type as this.
    fn alike(&self, thread: &Thread, text: Text) -> Value {
        match text {
            Text::Latin1(bytes) if self.0.downcast::<Bytes>().is_some() => thread.value(bytes),
            _ => Str::new(thread, text).into(),
        }
    }
}

/// POSIX lets exactly two slashes mean something other than one.
fn root_len(path: Text) -> usize {
    match path.chars().take(3).take_while(|&code| code == SLASH).count() {
        3 => 1,
        count => count,
    }
}

/// Where the names that remain in the normal form are.
fn kept_names<U: Unit>(units: &[U], is_absolute: bool, kept: &mut SmallVec<[Range<usize>; 16]>) {
    let (mut start, mut climbs) = (0, 0);
    for name in units.split(|&unit| unit.into() == SLASH) {
        let range = start..start + name.len();
        start = range.end + 1;
        match (name.len() <= 2 && name.iter().all(|&unit| unit.into() == DOT)).then_some(name.len()) {
            None => kept.push(range),
            Some(2) if kept.len() > climbs => _ = kept.pop(),
            Some(2) if !is_absolute => {
                climbs += 1;
                kept.push(range);
            }
            Some(_) => {}
        }
    }
}

pub struct Spelling;

#[functions("posix")]
impl Spelling {
    /// Split a path into its drive, which is always empty, its root and the rest.
    fn _path_splitroot_ex(thread: &mut Thread, #[named] p: &Value) -> PyResult<Obj<Tuple>> {
        let path = Spelled::of(thread, "_path_splitroot_ex", p)?;
        let (text, root) = (path.text(), root_len(path.text()));
        Ok(Tuple::new(thread, [0..0, 0..root, root..text.len()].map(|part| path.alike(thread, text.slice(part)))))
    }

    /// The path without repeated slashes, "." and names that ".." undoes. Links are not followed.
    fn _path_normpath(thread: &mut Thread, #[named] path: &Value) -> PyResult {
        let path = Spelled::of(thread, "_path_normpath", path)?;
        let (text, root, mut kept) = (path.text(), root_len(path.text()), SmallVec::new());
        match text {
            Text::Latin1(units) => kept_names(units, root > 0, &mut kept),
            Text::Ucs2(units) => kept_names(units, root > 0, &mut kept),
            Text::Ucs4(units) => kept_names(units, root > 0, &mut kept),
        }
        let mut normal = TextBuf::with_capacity(text.len());
        normal.push_text(text.slice(0..root));
        for name in &kept {
            if normal.len() > root {
                normal.push(SLASH);
            }
            normal.push_text(text.slice(name.clone()));
        }
        Ok(path.alike(thread, if normal.is_empty() { Text::Latin1(b".") } else { normal.as_text() }))
    }
}
