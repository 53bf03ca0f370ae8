//! The `pwd` module.
#![allow(unsafe_code)]

use crate::locale::copy_text;
use crate::path::Path;
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;

pub static MODULE: NativeModule = NativeModule {
    name: "pwd",
    doc: "The system's list of users.",
    functions: &[Users::functions],
    classes: &[User::TYPE],
    ..NativeModule::EMPTY
};

struct_sequence! {
    /// What the system knows about one user.
    struct User = "pwd.struct_passwd" ["pw_name", "pw_passwd", "pw_uid", "pw_gid", "pw_gecos", "pw_dir", "pw_shell"]
}

/// # Safety
/// `entry` is what the last call of `getpwuid`, `getpwnam` or `getpwent` returned.
unsafe fn copy_user(thread: &mut Thread, entry: *const libc::passwd) -> PyResult<Option<Value>> {
    // SAFETY: the entry is null or valid until the next such call, and its pointers are null or C strings.
    unsafe {
        let Some(entry) = entry.as_ref() else { return Ok(None) };
        let texts = [entry.pw_name, entry.pw_passwd, entry.pw_gecos, entry.pw_dir, entry.pw_shell];
        let mut fields = texts.into_iter().map(|text| copy_text(thread, text)).collect::<PyResult<Vec<_>>>()?;
        fields.splice(2..2, [thread.value(entry.pw_uid), thread.value(entry.pw_gid)]);
        Ok(Some(User::create(thread, &fields)))
    }
}

struct Users;

#[functions("pwd")]
impl Users {
    /// Return the user that has an id.
    fn getpwuid(thread: &mut Thread, uid: IntRef) -> PyResult {
        let uid = uid.saturate();
        let _lock = crate::call::static_results();
        // SAFETY: the entry is copied at once.
        let user = u32::try_from(uid).map_or(Ok(None), |uid| unsafe { copy_user(thread, libc::getpwuid(uid)) })?;
        user.ok_or_else(|| raise!(thread, KeyError, "getpwuid(): uid not found: {uid}"))
    }

    /// Return the user that has a name.
    fn getpwnam(thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        let (encoded, shown): (Path, _) = (name.as_value().to(thread)?, ops::repr(thread, name.as_value())?);
        let _lock = crate::call::static_results();
        // SAFETY: the name is a C string, and the entry is copied at once.
        let user = unsafe { copy_user(thread, libc::getpwnam(encoded.name().as_ptr())) }?;
        user.ok_or_else(|| raise!(thread, KeyError, "getpwnam(): name not found: {shown}"))
    }

    /// Return every user.
    fn getpwall(thread: &mut Thread) -> PyResult<Vec<Value>> {
        let _lock = crate::call::static_results();
        // SAFETY: each entry is copied at once.
        unsafe {
            libc::setpwent();
            let users = std::iter::from_fn(|| copy_user(thread, libc::getpwent()).transpose()).collect();
            libc::endpwent();
            users
        }
    }
}
