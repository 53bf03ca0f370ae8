//! `_sre`: the objects of regular expressions. The matching itself is the crate `pyvm_sre`'s.

mod found;
mod pattern;
mod replace;
mod search;

use pattern::Pattern;
use pyvm_sre::{Source, Translation};
use pyvm_vm::prelude::*;
use replace::Template;

pub static MODULE: NativeModule = NativeModule {
    name: "_sre",
    doc: "The engine of the re module.",
    functions: &[Sre::functions],
    setup: |thread, module| {
        module.dict.define(thread, "MAGIC", pyvm_sre::MAGIC);
        module.dict.define(thread, "CODESIZE", pyvm_sre::CODE_SIZE);
        module.dict.define(thread, "MAXREPEAT", pyvm_sre::MAX_REPEAT);
        module.dict.define(thread, "MAXGROUPS", pyvm_sre::MAX_GROUPS);
        Ok(())
    },
    ..NativeModule::EMPTY
};

struct Sre;

#[functions("_sre")]
impl Sre {
    /// A pattern object for the code that re has compiled.
    fn compile(
        thread: &mut Thread,
        #[named] pattern: Value,
        flags: i32,
        code: &Obj<List>,
        groups: usize,
        groupindex: Obj<Dict>,
        indexgroup: Obj<Tuple>,
    ) -> PyResult<Obj<Pattern>> {
        let words =
            code.items(thread).iter().map(|word| match word.as_int().map(|word| u32::try_from(word.saturate())) {
                Some(Ok(word)) => Ok(word),
                Some(Err(_)) => bail!(thread, OverflowError, "regular expression code size limit exceeded"),
                None => bail!(thread, TypeError, "an integer is required"),
            });
        let code = words.collect::<PyResult<Vec<u32>>>()?;
        Pattern::new(thread, pattern, flags, code, groups, groupindex, indexgroup)
    }

    /// A pattern object for an everyday pattern's text, or else None. `twins` is `re._casefix._EXTRA_CASES`.
    fn translate(thread: &mut Thread, pattern: Value, flags: &Value, twins: &Dict) -> PyResult<Option<Obj<Pattern>>> {
        let code_of = |value: &Value| u32::try_from(value.as_int()?.saturate()).ok();
        let twins = twins.table.get(thread).iter().flat_map(|(code, others)| {
            let others = others.exact::<Tuple>().map_or(&[][..], |others| others.items());
            others.iter().filter_map(move |other| code_of(code).zip(code_of(other)))
        });
        let text = match (pattern.exact::<Str>(), pattern.exact::<Bytes>()) {
            (Some(text), _) => text.text(),
            (_, Some(bytes)) => pyvm_text::Text::Latin1(bytes),
            _ => return Ok(None),
        };
        let (is_bytes, twins) = (pattern.class().is::<Bytes>(), &twins.collect::<Vec<_>>());
        let translation =
            code_of(flags).and_then(|flags| pyvm_sre::translate(&Source { pattern: text, is_bytes, flags, twins }));
        let Some(Translation { code, flags, names }) = translation else { return Ok(None) };
        let (numbers, mut labels) = (Dict::new(thread), vec![Value::default()]);
        for name in &names {
            name.iter().for_each(|name| numbers.define(thread, name, labels.len()));
            labels.push(thread.value(name.as_deref()));
        }
        let labels = Tuple::from_vec(thread, labels);
        Pattern::new(thread, pattern, flags as i32, code, names.len(), numbers, labels).map(Some)
    }

    /// A replacement, from a list of literals with a group's number between each two.
    fn template(thread: &mut Thread, _pattern: &Value, items: &Obj<List>) -> PyResult<Obj<Template>> {
        Template::new(thread, items.items(thread)).map(|template| thread.make(template))
    }

    fn getcodesize() -> Value {
        Value::from_i32(pyvm_sre::CODE_SIZE as i32)
    }

    fn ascii_iscased(character: i32) -> bool {
        pyvm_sre::ascii_is_cased(character as u32)
    }

    fn unicode_iscased(character: i32) -> bool {
        pyvm_sre::unicode_is_cased(character as u32)
    }

    fn ascii_tolower(character: i32) -> i32 {
        pyvm_sre::ascii_lower(character as u32) as i32
    }

    fn unicode_tolower(character: i32) -> i32 {
        pyvm_sre::unicode_lower(character as u32) as i32
    }
}
