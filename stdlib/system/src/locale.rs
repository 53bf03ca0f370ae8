//! The `_locale` module.
#![allow(unsafe_code)]

use crate::call::constants;
use crate::path::{self, Path};
use pyvm_vm::prelude::*;
use std::ffi::{CStr, c_char};

pub static MODULE: NativeModule = NativeModule {
    name: "_locale",
    doc: "The C library's conventions for languages and countries.",
    functions: &[Locale::functions],
    classes: &[Error::TYPE],
    setup,
};

#[class(name = "locale.Error", base = exc::Exception, payload = exc::BaseException, subclassable, weakrefs)]
struct Error;

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    constants!(thread, module;
        LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME CODESET D_T_FMT D_FMT T_FMT T_FMT_AMPM
        AM_STR PM_STR RADIXCHAR THOUSEP YESEXPR NOEXPR CRNCYSTR ERA ERA_D_T_FMT ERA_D_FMT ERA_T_FMT ALT_DIGITS
    );
    for (name, first, count) in
        [("DAY", libc::DAY_1, 7), ("ABDAY", libc::ABDAY_1, 7), ("MON", libc::MON_1, 12), ("ABMON", libc::ABMON_1, 12)]
    {
        (0..count).for_each(|index| module.dict.define(thread, &format!("{name}_{}", index + 1), first + index));
    }
    module.dict.define(thread, "CHAR_MAX", i32::from(c_char::MAX));
    // Python takes up the user's character set at start-up. Nothing can tell before this module is imported.
    // SAFETY: the name is a C string, and only the thread that runs Python uses the locale.
    unsafe { libc::setlocale(libc::LC_CTYPE, c"".as_ptr()) };
    Ok(())
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn copy_text(thread: &mut Thread, text: *const c_char) -> PyResult {
    if text.is_null() {
        return Ok(Value::default());
    }
    // SAFETY: as the caller promises.
    let bytes = unsafe { CStr::from_ptr(text) }.to_bytes().to_vec();
    path::decode(thread, &bytes).map(Value::from)
}

fn wide(thread: &Thread, text: &Str) -> PyResult<Vec<libc::wchar_t>> {
    if text.text().chars().any(|code| code == 0) {
        bail!(thread, ValueError, "embedded null character");
    }
    Ok(text.text().chars().chain([0]).map(|code| code as libc::wchar_t).collect())
}

unsafe extern "C" {
    fn wcscoll(first: *const libc::wchar_t, second: *const libc::wchar_t) -> i32;
    fn wcsxfrm(target: *mut libc::wchar_t, source: *const libc::wchar_t, room: usize) -> usize;
}

struct Locale;

#[functions("_locale")]
impl Locale {
    /// Return the locale of a category, after changing it if one is given.
    fn setlocale(thread: &mut Thread, category: i32, #[default(None)] locale: Option<Path>) -> PyResult {
        let name = locale.as_ref().map_or(std::ptr::null(), |locale| locale.name().as_ptr());
        let _lock = crate::call::static_results();
        // SAFETY: the name and the result are each null or a C string.
        let result = unsafe { copy_text(thread, libc::setlocale(category, name)) }?;
        let fault = if locale.is_some() { "unsupported locale setting" } else { "locale query failed" };
        if result.is_none() { Err(thread.raise(Error::class(), format_args!("{fault}"))) } else { Ok(result) }
    }

    /// Return the conventions for numbers and money.
    fn localeconv(thread: &mut Thread) -> PyResult<Obj<Dict>> {
        let _lock = crate::call::static_results();
        // SAFETY: the result is valid until the locale changes, and its pointers are C strings.
        let (conventions, facts) = (unsafe { &*libc::localeconv() }, Dict::new(thread));
        macro_rules! fields {
            ($($name:ident)+) => { [$((stringify!($name), conventions.$name)),+] };
        }
        for (name, text) in fields!(decimal_point thousands_sep int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep positive_sign negative_sign)
        {
            // SAFETY: as above.
            unsafe { copy_text(thread, text) }.map(|text| facts.define(thread, name, text))?;
        }
        for (name, number) in fields!(int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space p_sign_posn n_sign_posn)
        {
            facts.define(thread, name, i32::from(number));
        }
        for (name, sizes) in fields!(grouping mon_grouping) {
            // SAFETY: as above.
            let sizes = unsafe { CStr::from_ptr(sizes) }.to_bytes_with_nul();
            let sizes = sizes.split_inclusive(|&size| size == c_char::MAX as u8).next().filter(|sizes| sizes[0] != 0);
            let sizes: Vec<_> = sizes.unwrap_or_default().iter().map(|&size| thread.value(size)).collect();
            facts.define(thread, name, sizes);
        }
        Ok(facts)
    }

    /// Return one fact about the locale.
    fn nl_langinfo(thread: &mut Thread, key: i32) -> PyResult {
        // Some other keys give numbers in place of strings.
        let others = [libc::CODESET, libc::RADIXCHAR, libc::THOUSEP, libc::YESEXPR, libc::NOEXPR, libc::CRNCYSTR];
        if !(libc::ABDAY_1..=libc::ERA_T_FMT).contains(&key) && !others.contains(&key) {
            bail!(thread, ValueError, "unsupported langinfo constant");
        }
        let _lock = crate::call::static_results();
        // SAFETY: for these keys the result is a C string.
        unsafe { copy_text(thread, libc::nl_langinfo(key)) }
    }

    /// Return the locale's encoding. A locale that knows only ASCII counts as UTF-8.
    fn getencoding(thread: &mut Thread) -> PyResult {
        let name = Locale::nl_langinfo(thread, libc::CODESET)?;
        let is_plain = name.downcast::<Str>().is_none_or(|name| name.is_empty() || **name == *"ANSI_X3.4-1968");
        Ok(if is_plain { thread.value("UTF-8") } else { name })
    }

    /// Compare two strings in the locale's order.
    fn strcoll(thread: &mut Thread, os1: &Str, os2: &Str) -> PyResult<i32> {
        let (first, second) = (wide(thread, os1)?, wide(thread, os2)?);
        // SAFETY: both end with a null.
        Ok(unsafe { wcscoll(first.as_ptr(), second.as_ptr()) })
    }

    /// Return a key that sorts in the locale's order.
    fn strxfrm(thread: &mut Thread, string: &Str) -> PyResult<pyvm_text::TextBuf> {
        let source = wide(thread, string)?;
        // SAFETY: the source ends with a null, and with no room nothing is written.
        let length = unsafe { wcsxfrm(std::ptr::null_mut(), source.as_ptr(), 0) };
        thread.check_size(length, size_of::<libc::wchar_t>())?;
        let (mut key, mut text) = (vec![0; length + 1], pyvm_text::TextBuf::default());
        // SAFETY: the key has that much room.
        unsafe { wcsxfrm(key.as_mut_ptr(), source.as_ptr(), key.len()) };
        key[..length].iter().for_each(|&code| text.push((code as u32).min(char::MAX.into())));
        Ok(text)
    }
}
