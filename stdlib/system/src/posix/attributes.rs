//! The extended attributes of files.

use super::status::check_options;
use crate::call::retry;
use crate::path::{self, Path, Target};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use rustix::buffer::spare_capacity;
use rustix::fs;

/// The most that Linux allows for a value, and for the list of names.
pub const LARGEST: usize = 1 << 16;

/// Makes whichever of three calls suits the kind of path.
macro_rules! on_file {
    ($thread:ident, $path:ident, $follow:ident, $named:ident $link:ident $open:ident($($argument:expr),*)) => {{
        check_options($thread, stringify!($named), &$path, None, $follow)?;
        retry($thread, $path.object(), || match &$path {
            Target::Named(path) if $follow => fs::$named(path.name(), $($argument),*),
            Target::Named(path) => fs::$link(path.name(), $($argument),*),
            Target::Open(fd, _) => fs::$open(fd, $($argument),*),
        })
    }};
}

pub struct Attributes;

#[functions("posix")]
impl Attributes {
    /// Return the value of an extended attribute.
    fn getxattr(
        thread: &mut Thread,
        #[named] path: Target,
        attribute: Path,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<Vec<u8>> {
        audit!(thread, "os.getxattr", path.object(), &attribute.object);
        let mut value = Vec::with_capacity(LARGEST);
        on_file!(thread, path, follow_symlinks, getxattr lgetxattr fgetxattr(attribute.name(), spare_capacity(&mut value)))?;
        Ok(value)
    }

    /// Set an extended attribute.
    fn setxattr(
        thread: &mut Thread,
        #[named] path: Target,
        attribute: Path,
        value: Buffer,
        #[default(0)] flags: u32,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<()> {
        let (value, choice) = (value.snapshot(thread), fs::XattrFlags::from_bits_retain(flags));
        audit!(thread, "os.setxattr", path.object(), &attribute.object, &*value, flags);
        on_file!(thread, path, follow_symlinks, setxattr lsetxattr fsetxattr(attribute.name(), &value, choice))
    }

    /// Remove an extended attribute.
    fn removexattr(
        thread: &mut Thread,
        #[named] path: Target,
        attribute: Path,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<()> {
        audit!(thread, "os.removexattr", path.object(), &attribute.object);
        on_file!(thread, path, follow_symlinks, removexattr lremovexattr fremovexattr(attribute.name()))
    }

    /// Return the names of a file's extended attributes.
    fn listxattr(
        thread: &mut Thread,
        #[named]
        #[default(None)]
        path: Option<Target>,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<Vec<Value>> {
        audit!(thread, "os.listxattr", path.as_ref().and_then(Target::object));
        let (path, mut names) =
            (path.unwrap_or_else(|| Target::Named(Path::current(thread))), Vec::<u8>::with_capacity(LARGEST));
        on_file!(thread, path, follow_symlinks, listxattr llistxattr flistxattr(spare_capacity(&mut names)))?;
        let names = names.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        names.map(|name| path::decode(thread, name).map(Value::from)).collect()
    }
}
