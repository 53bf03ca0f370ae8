//! The `pyexpat` module.

mod dispatch;
mod object;

use crate::parser::{FAULTS, Parser};
use object::XmlParser;
use pyvm_vm::prelude::*;
use pyvm_vm::types::BaseException;
use std::borrow::Cow;

pub static MODULE: NativeModule = NativeModule {
    name: "pyexpat",
    doc: "An XML parser with the interface of Expat.",
    functions: &[Expat::functions],
    classes: &[ExpatError::TYPE],
    setup,
};

/// The release of Expat whose interface this has.
pub const VERSION: (u8, u8, u8) = (2, 7, 1);

/// A document is not well formed.
#[class(name = "xml.parsers.expat.ExpatError", base = exc::Exception, payload = BaseException, subclassable)]
struct ExpatError;

fn submodule(thread: &mut Thread, parent: &Module, name: &str) -> Obj<Dict> {
    let full_name = format!("pyexpat.{name}");
    let module = Module::new(thread, &full_name);
    thread.modules().define(thread, &full_name, &module);
    parent.dict.define(thread, name, &module);
    module.dict.clone()
}

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    let (errors, codes, messages) = (submodule(thread, module, "errors"), Dict::new(thread), Dict::new(thread));
    for (number, &(name, message)) in (1..).zip(FAULTS) {
        errors.define(thread, &format!("XML_ERROR_{name}"), message);
        codes.define(thread, message, number);
        messages.set(thread, Value::from_i32(number), thread.value(message))?;
    }
    errors.define(thread, "codes", codes);
    errors.define(thread, "messages", messages);
    let model = submodule(thread, module, "model");
    for (namespace, prefix, first, names) in [
        (&model, "CTYPE", 1, "EMPTY ANY MIXED NAME CHOICE SEQ"),
        (&model, "CQUANT", 0, "NONE OPT REP PLUS"),
        (&module.dict, "PARAM_ENTITY_PARSING", 0, "NEVER UNLESS_STANDALONE ALWAYS"),
    ] {
        names
            .split(' ')
            .zip(first..)
            .for_each(|(name, number): (_, i32)| namespace.define(thread, &format!("XML_{prefix}_{name}"), number));
    }
    let features = [
        ("sizeof(XML_Char)", 1),
        ("XML_DTD", 0),
        ("XML_NS", 0),
        ("XML_BLAP_MAX_AMP", 100),
        ("XML_BLAP_ACT_THRES", 8 << 20),
        ("XML_GE", 0),
    ];
    module.dict.define(thread, "features", features.map(|feature: (&str, i32)| thread.value(feature)).to_vec());
    module.dict.define(thread, "version_info", VERSION);
    module.dict.define(thread, "EXPAT_VERSION", format!("expat_{}.{}.{}", VERSION.0, VERSION.1, VERSION.2));
    module.dict.define(thread, "native_encoding", "UTF-8");
    module.dict.define(thread, "error", ExpatError::class());
    module.dict.define(thread, "XMLParserType", XmlParser::class());
    Ok(())
}

/// A parameter that is a `str` or `None`.
pub struct OptionalText(pub Option<String>);

impl FromValue<'_> for OptionalText {
    fn from_value(thread: &mut Thread, value: &Value, parameter: Parameter) -> PyResult<Self> {
        match value.downcast::<Str>().map(|text| text.to_utf8(thread)).transpose()? {
            Some(text) if text.contains('\0') => bail!(thread, ValueError, "embedded null character"),
            None if !value.is_none() => Err(parameter.mismatch(thread, &"str or None", value)),
            text => Ok(OptionalText(text.map(Cow::into_owned))),
        }
    }
}

struct Expat;

#[functions("pyexpat")]
impl Expat {
    /// Return a new parser. With a separator, it joins each name to its namespace.
    #[name("ParserCreate")]
    fn create(
        thread: &mut Thread,
        #[named]
        #[optional]
        encoding: Option<OptionalText>,
        #[optional] namespace_separator: Option<OptionalText>,
        #[optional] intern: Option<Value>,
    ) -> PyResult<Obj<XmlParser>> {
        let (encoding, separator) = (encoding.and_then(|text| text.0), namespace_separator.and_then(|text| text.0));
        if separator.as_ref().is_some_and(|separator| separator.len() > 1) {
            bail!(thread, ValueError, "namespace_separator must be at most one character, omitted, or None");
        }
        let names = match intern.map(Value::into_obj) {
            None => Some(Dict::new(thread)),
            Some(Err(other)) if !other.is_none() => bail!(thread, TypeError, "intern must be a dictionary"),
            Some(names) => names.ok(),
        };
        Ok(thread.make(XmlParser::new(Parser::new(encoding, separator), names)))
    }

    /// Return the message for the number of an error.
    #[name("ErrorString")]
    fn error_string(code: i64) -> Option<&'static str> {
        FAULTS.get(usize::try_from(code).ok()?.checked_sub(1)?).map(|fault| fault.1)
    }
}
