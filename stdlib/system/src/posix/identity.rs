//! Who a process acts as, and the group and session that it is in.
#![allow(unsafe_code)]

use crate::call::{by_number, checked, last_errno, or_raise};
use crate::locale::copy_text;
use crate::path::Path;
use pyvm_vm::prelude::*;

/// A user or a group, where -1 leaves it as it is.
#[derive(Clone, Copy)]
pub struct Id(pub u32);

impl Id {
    pub fn chosen(self) -> Option<u32> {
        Some(self.0).filter(|&id| id != u32::MAX)
    }
}

impl FromValue<'_> for Id {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Id> {
        match value.to::<ClampedIndex>(thread)?.0 {
            id @ -1..0xffff_ffff => Ok(Id(id as u32)),
            ..-1 => bail!(thread, OverflowError, "id is less than minimum"),
            _ => bail!(thread, OverflowError, "id is greater than maximum"),
        }
    }
}

impl IntoValue for Id {
    fn into_value(self, thread: &Thread) -> Value {
        thread.value(self.chosen().map_or(-1, i64::from))
    }
}

fn three_ids(
    thread: &mut Thread,
    get: unsafe extern "C" fn(*mut u32, *mut u32, *mut u32) -> i32,
) -> PyResult<(u32, u32, u32)> {
    let mut ids = (0, 0, 0);
    // SAFETY: all three are valid to write.
    or_raise(thread, checked(unsafe { get(&mut ids.0, &mut ids.1, &mut ids.2) })).map(|_| ids)
}

pub struct Identity;

#[functions("posix")]
impl Identity {
    /// Set the user.
    fn setuid(thread: &mut Thread, uid: Id) -> PyResult<()> {
        by_number!(thread, setuid(uid.0)).map(drop)
    }

    /// Set the effective user.
    fn seteuid(thread: &mut Thread, euid: Id) -> PyResult<()> {
        by_number!(thread, seteuid(euid.0)).map(drop)
    }

    /// Set the real and the effective user.
    fn setreuid(thread: &mut Thread, ruid: Id, euid: Id) -> PyResult<()> {
        by_number!(thread, setreuid(ruid.0, euid.0)).map(drop)
    }

    /// Set the real, the effective and the saved user.
    fn setresuid(thread: &mut Thread, ruid: Id, euid: Id, suid: Id) -> PyResult<()> {
        by_number!(thread, setresuid(ruid.0, euid.0, suid.0)).map(drop)
    }

    /// Return the real, the effective and the saved user.
    fn getresuid(thread: &mut Thread) -> PyResult<(u32, u32, u32)> {
        three_ids(thread, libc::getresuid)
    }

    /// Set the group.
    fn setgid(thread: &mut Thread, gid: Id) -> PyResult<()> {
        by_number!(thread, setgid(gid.0)).map(drop)
    }

    /// Set the effective group.
    fn setegid(thread: &mut Thread, egid: Id) -> PyResult<()> {
        by_number!(thread, setegid(egid.0)).map(drop)
    }

    /// Set the real and the effective group.
    fn setregid(thread: &mut Thread, rgid: Id, egid: Id) -> PyResult<()> {
        by_number!(thread, setregid(rgid.0, egid.0)).map(drop)
    }

    /// Set the real, the effective and the saved group.
    fn setresgid(thread: &mut Thread, rgid: Id, egid: Id, sgid: Id) -> PyResult<()> {
        by_number!(thread, setresgid(rgid.0, egid.0, sgid.0)).map(drop)
    }

    /// Return the real, the effective and the saved group.
    fn getresgid(thread: &mut Thread) -> PyResult<(u32, u32, u32)> {
        three_ids(thread, libc::getresgid)
    }

    /// Set the supplementary groups.
    fn setgroups(thread: &mut Thread, groups: &Value) -> PyResult<()> {
        let groups = ops::collect(thread, groups)?
            .iter()
            .map(|group| Ok(group.to::<Id>(thread)?.0))
            .collect::<PyResult<Vec<_>>>()?;
        // SAFETY: there are that many groups.
        or_raise(thread, checked(unsafe { libc::setgroups(groups.len(), groups.as_ptr()) })).map(drop)
    }

    /// Set the supplementary groups to those of a user, and one more.
    fn initgroups(thread: &mut Thread, username: Path, gid: Id) -> PyResult<()> {
        // SAFETY: the name is a C string.
        or_raise(thread, checked(unsafe { libc::initgroups(username.name().as_ptr(), gid.0) })).map(drop)
    }

    /// Return the groups of a user, and one more.
    fn getgrouplist(thread: &mut Thread, user: Path, group: Id) -> Vec<Value> {
        let (mut groups, mut count) = (vec![0; 32], 32);
        // SAFETY: the name is a C string, and the list has room for `count` groups.
        while unsafe { libc::getgrouplist(user.name().as_ptr(), group.0, groups.as_mut_ptr(), &mut count) } < 0 {
            count = count.max(2 * groups.len() as i32);
            groups.resize(count as usize, 0);
        }
        groups.into_iter().take(count as usize).map(|group| thread.value(Id(group))).collect()
    }

    /// Return the name of the user who is logged in on this terminal.
    fn getlogin(thread: &mut Thread) -> PyResult {
        // SAFETY: the result is null or a C string, which is copied at once.
        unsafe {
            let name = libc::getlogin();
            if name.is_null() { or_raise(thread, Err(last_errno())) } else { copy_text(thread, name) }
        }
    }

    /// Return the id of a process's group.
    fn getpgid(thread: &mut Thread, #[named] pid: i32) -> PyResult<i32> {
        by_number!(thread, getpgid(pid))
    }

    /// Put a process in a group.
    fn setpgid(thread: &mut Thread, pid: i32, pgrp: i32) -> PyResult<()> {
        by_number!(thread, setpgid(pid, pgrp)).map(drop)
    }

    /// Make this process the leader of a group.
    fn setpgrp(thread: &mut Thread) -> PyResult<()> {
        Identity::setpgid(thread, 0, 0)
    }

    /// Return the id of a process's session.
    fn getsid(thread: &mut Thread, pid: i32) -> PyResult<i32> {
        by_number!(thread, getsid(pid))
    }

    /// Make a folder the root of the file system, for this process.
    fn chroot(thread: &mut Thread, #[named] path: Path) -> PyResult<()> {
        crate::call::retry(thread, Some(&path.object), || rustix::process::chroot(path.name()))
    }

    /// Stop sharing the namespaces and resources that the flags name.
    fn unshare(thread: &mut Thread, #[named] flags: i32) -> PyResult<()> {
        by_number!(thread, unshare(flags)).map(drop)
    }

    /// Enter the namespace that a descriptor refers to.
    fn setns(thread: &mut Thread, #[named] fd: crate::call::FileLike, #[default(0)] nstype: i32) -> PyResult<()> {
        by_number!(thread, setns(fd.0.0, nstype)).map(drop)
    }
}
