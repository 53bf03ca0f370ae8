//! The `grp` module.
#![allow(unsafe_code)]

use crate::locale::copy_text;
use crate::path::Path;
use crate::posix::identity::Id;
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;

pub static MODULE: NativeModule = NativeModule {
    name: "grp",
    doc: "The system's list of groups.",
    functions: &[Groups::functions],
    classes: &[Group::TYPE],
    ..NativeModule::EMPTY
};

struct_sequence! {
    /// What the system knows about one group.
    struct Group = "grp.struct_group" ["gr_name", "gr_passwd", "gr_gid", "gr_mem"]
}

/// # Safety
/// `array` is null, or C strings that end with a null pointer.
pub unsafe fn copy_texts(thread: &mut Thread, array: *const *mut std::ffi::c_char) -> PyResult<Vec<Value>> {
    // SAFETY: as the caller promises.
    unsafe {
        let texts = (0..).map_while(|index| array.as_ref().map(|_| *array.add(index)).filter(|text| !text.is_null()));
        texts.map(|text| copy_text(thread, text)).collect()
    }
}

/// # Safety
/// `entry` is what the last call of `getgrgid`, `getgrnam` or `getgrent` returned.
unsafe fn copy_group(thread: &mut Thread, entry: *const libc::group) -> PyResult<Option<Value>> {
    // SAFETY: the entry is null or valid until the next such call, and its pointers are null or C strings.
    unsafe {
        let Some(entry) = entry.as_ref() else { return Ok(None) };
        let (name, password, members) =
            (copy_text(thread, entry.gr_name)?, copy_text(thread, entry.gr_passwd)?, copy_texts(thread, entry.gr_mem)?);
        Ok(Some(Group::create(thread, &[name, password, thread.value(Id(entry.gr_gid)), thread.value(members)])))
    }
}

struct Groups;

#[functions("grp")]
impl Groups {
    /// Return the group that has an id.
    fn getgrgid(thread: &mut Thread, #[named] id: Id) -> PyResult {
        let _lock = crate::call::static_results();
        // SAFETY: the entry is copied at once.
        let group = unsafe { copy_group(thread, libc::getgrgid(id.0)) }?;
        group.ok_or_else(|| raise!(thread, KeyError, "getgrgid(): gid not found: {}", id.0))
    }

    /// Return the group that has a name.
    fn getgrnam(thread: &mut Thread, #[named] name: &Obj<Str>) -> PyResult {
        let (encoded, shown): (Path, _) = (name.as_value().to(thread)?, ops::repr(thread, name.as_value())?);
        let _lock = crate::call::static_results();
        // SAFETY: the name is a C string, and the entry is copied at once.
        let group = unsafe { copy_group(thread, libc::getgrnam(encoded.name().as_ptr())) }?;
        group.ok_or_else(|| raise!(thread, KeyError, "getgrnam(): name not found: {shown}"))
    }

    /// Return every group.
    fn getgrall(thread: &mut Thread) -> PyResult<Vec<Value>> {
        let _lock = crate::call::static_results();
        // SAFETY: each entry is copied at once.
        unsafe {
            libc::setgrent();
            let groups = std::iter::from_fn(|| copy_group(thread, libc::getgrent()).transpose()).collect();
            libc::endgrent();
            groups
        }
    }
}
