//! `unicodedata`: the Unicode Character Database, in its present version and in 3.2 for domain names.

use pyvm_text::TextBuf;
use pyvm_text::unicode::{self, Edition};
use pyvm_vm::prelude::*;
use std::borrow::Cow;
use unicode_normalization::{
    IsNormalized, UnicodeNormalization, is_nfc_quick, is_nfd_quick, is_nfkc_quick, is_nfkd_quick,
};

pub static MODULE: NativeModule = NativeModule {
    name: "unicodedata",
    doc: "The properties, names and normal forms of characters.",
    classes: &[Database::TYPE],
    setup: |thread, module| {
        let current = thread.make(Database(Edition::Current));
        for member in Database::methods() {
            let name = thread.intern(member.info.name);
            let bound = ops::get_attr(thread, current.as_value(), &name)?;
            module.dict.set_name(thread, &name, bound);
        }
        module.dict.define(thread, "ucd_3_2_0", thread.make(Database(Edition::Legacy)));
        Ok(())
    },
    ..NativeModule::EMPTY
};

/// One version of the database.
#[class(name = "unicodedata.UCD")]
struct Database(#[untraced] Edition);

/// A normal form's quick check, and what puts text into it.
type Form = (fn(Characters) -> IsNormalized, fn(&str, &mut TextBuf));

/// Text in which a surrogate reads as a character that is just as inert.
struct Characters<'a>(pyvm_text::Chars<'a>);

impl Iterator for Characters<'_> {
    type Item = char;

    #[inline]
    fn next(&mut self) -> Option<char> {
        self.0.next().map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    }
}

struct Character(u32);

impl FromValue<'_> for Character {
    fn from_value(thread: &mut Thread, value: &Value, parameter: Parameter) -> PyResult<Self> {
        let text = value.downcast::<Str>().filter(|text| text.len() == 1);
        text.map(|text| Character(text.text().at(0)))
            .ok_or_else(|| parameter.mismatch(thread, &"a unicode character", value))
    }
}

impl Database {
    /// The character, if this version has it. The crates know later versions too.
    fn assigned(&self, code: u32) -> Option<char> {
        char::from_u32(code).filter(|_| self.0.has(code))
    }

    fn or_default(
        &self,
        thread: &Thread,
        code: u32,
        found: Option<impl IntoValue>,
        default: Option<Value>,
        complaint: &str,
    ) -> PyResult {
        let found = self.assigned(code).and(found).map(|found| thread.value(found));
        found.or(default).ok_or_else(|| raise!(thread, ValueError, "{complaint}"))
    }
}

#[methods]
impl Database {
    #[getter]
    fn unidata_version(&self) -> &'static str {
        if self.0 == Edition::Current { unicode::VERSION } else { "3.2.0" }
    }

    /// The character's general category, such as 'Lu'.
    fn category(&self, chr: Character) -> &'static str {
        self.0.details(chr.0).category
    }

    /// The character's bidirectional class, or an empty string.
    fn bidirectional(&self, chr: Character) -> &'static str {
        self.0.details(chr.0).bidirectional
    }

    /// The character's width in East Asian text, such as 'W' or 'Na'.
    fn east_asian_width(&self, chr: Character) -> &'static str {
        self.0.details(chr.0).width
    }

    /// 1 if the character is mirrored in text from right to left, and otherwise 0.
    fn mirrored(&self, chr: Character) -> u8 {
        self.0.details(chr.0).is_mirrored.into()
    }

    /// The character's canonical combining class.
    fn combining(&self, chr: Character) -> u8 {
        self.assigned(chr.0).map_or(0, unicode_normalization::char::canonical_combining_class)
    }

    /// What the character decomposes to, as the database spells it.
    fn decomposition(&self, chr: Character) -> String {
        self.assigned(chr.0).map(|_| unicode::decomposition(chr.0)).unwrap_or_default()
    }

    /// The character's value as a decimal digit, or default.
    fn decimal(&self, thread: &mut Thread, chr: Character, #[optional] default: Option<Value>) -> PyResult {
        self.or_default(thread, chr.0, self.0.decimal_value(chr.0), default, "not a decimal")
    }

    /// The character's value as a digit, or default.
    fn digit(&self, thread: &mut Thread, chr: Character, #[optional] default: Option<Value>) -> PyResult {
        Database(Edition::Current).or_default(thread, chr.0, unicode::digit_value(chr.0), default, "not a digit")
    }

    /// The character's value as a number, or default.
    fn numeric(&self, thread: &mut Thread, chr: Character, #[optional] default: Option<Value>) -> PyResult {
        self.or_default(thread, chr.0, self.0.numeric_value(chr.0), default, "not a numeric character")
    }

    /// The character's name, or default.
    fn name(&self, thread: &mut Thread, chr: Character, #[optional] default: Option<Value>) -> PyResult {
        let name = char::from_u32(chr.0).and_then(unicode_names2::name).map(|name| name.to_string());
        self.or_default(thread, chr.0, name, default, "no such name")
    }

    /// The character of this name. Raises KeyError if there is none.
    fn lookup(&self, thread: &mut Thread, name: Cow<str>) -> PyResult<String> {
        // Version 3.2 had neither aliases nor named sequences.
        let is_current = self.0 == Edition::Current;
        let is_known = |&found: &char| {
            is_current
                || unicode_names2::name(found).is_some_and(|official| official.to_string().eq_ignore_ascii_case(&name))
        };
        let found = character_named(&name).and_then(|code| self.assigned(code)).filter(is_known).map(String::from);
        found
            .or_else(|| unicode::named_sequence(&name).filter(|_| is_current).map(String::from))
            .ok_or_else(|| raise!(thread, KeyError, "undefined character name '{name}'"))
    }

    /// The text in the normal form 'NFC', 'NFKC', 'NFD' or 'NFKD'.
    fn normalize(&self, thread: &mut Thread, form: &Str, unistr: &Obj<Str>) -> PyResult<Obj<Str>> {
        let (quick_check, normalize): Form = match form.as_ascii() {
            _ if unistr.is_empty() => return Ok(Str::empty()),
            Some("NFC") => (|text| is_nfc_quick(text), |run, out| run.nfc().for_each(|each| out.push(each.into()))),
            Some("NFKC") => (|text| is_nfkc_quick(text), |run, out| run.nfkc().for_each(|each| out.push(each.into()))),
            Some("NFD") => (|text| is_nfd_quick(text), |run, out| run.nfd().for_each(|each| out.push(each.into()))),
            Some("NFKD") => (|text| is_nfkd_quick(text), |run, out| run.nfkd().for_each(|each| out.push(each.into()))),
            _ => bail!(thread, ValueError, "invalid normalization form"),
        };
        let text = unistr.text();
        if unistr.as_ascii().is_some()
            || self.0 == Edition::Current && quick_check(Characters(text.chars())) == IsNormalized::Yes
        {
            return Ok(Str::to_exact(thread, unistr));
        }
        thread.check_size(text.size(), 4)?;
        let (mut normal, mut run) = (TextBuf::with_capacity(unistr.len()), String::new());
        for (place, code) in text.chars().enumerate() {
            // Nothing combines across a surrogate, an unassigned code, or ASCII that more ASCII follows.
            let is_inert = code < 0x80 && text.get(place + 1).is_none_or(|next| next < 0x80);
            if !is_inert && let Some(character) = self.assigned(self.0.corrected(code)) {
                run.push(character);
                continue;
            }
            if !run.is_empty() {
                normalize(&run, &mut normal);
                run.clear();
            }
            normal.push(code);
        }
        normalize(&run, &mut normal);
        Ok(Str::new(thread, normal.as_text()))
    }

    /// Whether the text is in the normal form 'NFC', 'NFKC', 'NFD' or 'NFKD'.
    fn is_normalized(&self, thread: &mut Thread, form: &Str, unistr: &Obj<Str>) -> PyResult<bool> {
        Ok(*self.normalize(thread, form, unistr)? == **unistr)
    }
}

pub fn character_named(name: &str) -> Option<u32> {
    // The crate assumes a name of ASCII that starts with a letter.
    let is_plausible = name.is_ascii() && name.starts_with(|first: char| first.is_ascii_alphabetic());
    let character = is_plausible.then(|| unicode_names2::character(name))??;
    // It also takes other spellings of the names that are computed, none of which has an alias.
    let official = unicode_names2::name(character).map(|official| official.to_string()).unwrap_or_default();
    let is_computed = official.starts_with("CJK UNIFIED") || official.starts_with("HANGUL SYLLABLE");
    (!is_computed || official.eq_ignore_ascii_case(name)).then_some(character.into())
}
