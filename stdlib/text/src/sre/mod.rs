//! `_sre`: the objects of regular expressions. The matching itself is the crate `pyvm_sre`'s.

mod found;
mod pattern;
mod replace;
mod search;

use pattern::Pattern;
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
        let is_bytes = (!pattern.is_none()).then(|| search::Subject::of(thread, &pattern)).transpose()?;
        let is_bytes = is_bytes.map(|source| source.is_bytes());
        let Ok(program) = pyvm_sre::Program::new(&code, groups) else {
            bail!(thread, RuntimeError, "invalid SRE code")
        };
        let (numbers, names, matcher) = (groupindex, indexgroup, Default::default());
        Ok(thread.make(Pattern { source: pattern, flags, is_bytes, numbers, names, code, program, matcher }))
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
