//! The parser objects of `pyexpat`.

use super::dispatch::Dispatcher;
use super::{ExpatError, OptionalText};
use crate::feeding::{self, CHUNK};
use crate::parser::{Fault, Parser};
use pyvm_vm::prelude::*;
use pyvm_vm::types::ByteArray;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};

/// The handlers, in the order of their slots.
#[derive(Clone, Copy)]
pub enum Slot {
    StartElement,
    EndElement,
    ProcessingInstruction,
    CharacterData,
    UnparsedEntityDecl,
    NotationDecl,
    StartNamespaceDecl,
    EndNamespaceDecl,
    Comment,
    StartCdataSection,
    EndCdataSection,
    Default,
    DefaultExpand,
    NotStandalone,
    ExternalEntityRef,
    StartDoctypeDecl,
    EndDoctypeDecl,
    EntityDecl,
    XmlDecl,
    ElementDecl,
    AttlistDecl,
    SkippedEntity,
}

#[derive(Clone)]
pub struct Manner {
    pub buffers_text: Cell<bool>,
    pub buffer_size: Cell<usize>,
    pub orders_attributes: Cell<bool>,
    pub omits_defaults: Cell<bool>,
    /// Whether `DefaultHandler` has been set since `DefaultHandlerExpand` was.
    pub keeps_references: Cell<bool>,
}

/// Parses one document, and calls its handlers with what it finds.
#[class(name = "pyexpat.xmlparser", slots = [
    "StartElementHandler", "EndElementHandler", "ProcessingInstructionHandler", "CharacterDataHandler",
    "UnparsedEntityDeclHandler", "NotationDeclHandler", "StartNamespaceDeclHandler", "EndNamespaceDeclHandler",
    "CommentHandler", "StartCdataSectionHandler", "EndCdataSectionHandler", "DefaultHandler",
    "DefaultHandlerExpand", "NotStandaloneHandler", "ExternalEntityRefHandler", "StartDoctypeDeclHandler",
    "EndDoctypeDeclHandler", "EntityDeclHandler", "XmlDeclHandler", "ElementDeclHandler",
    "AttlistDeclHandler", "SkippedEntityHandler",
])]
pub struct XmlParser {
    #[untraced]
    pub parser: Box<Parser>,
    #[untraced]
    pub manner: Manner,
    /// Text that has not been reported yet.
    #[untraced]
    pub text: RefCell<String>,
    /// The one string for each name.
    pub names: Option<Obj<Dict>>,
}

impl XmlParser {
    pub fn new(parser: Parser, names: Option<Obj<Dict>>) -> XmlParser {
        let off = Cell::default;
        let manner = Manner {
            buffers_text: off(),
            buffer_size: 8192.into(),
            orders_attributes: off(),
            omits_defaults: off(),
            keeps_references: off(),
        };
        XmlParser { parser: parser.into(), manner, text: RefCell::default(), names }
    }

    /// Reports the text that has been buffered.
    pub fn flush(this: &Obj<Self>, thread: &mut Thread) -> PyResult<()> {
        if this.text.borrow().is_empty() {
            return Ok(());
        }
        let (text, handler) = (
            thread.value(this.text.borrow_mut().drain(..).as_str()),
            this.as_value().slot(Slot::CharacterData as usize),
        );
        if handler.is_none() { Ok(()) } else { ops::call(thread, &handler, [&text]).map(drop) }
    }

    fn error(&self, thread: &mut Thread, fault: Fault, message: &str) -> Raised {
        feeding::raise_at(thread, ExpatError::class(), &self.parser, fault, message, |thread, line, column| {
            vec![("lineno", thread.value(line)), ("offset", thread.value(column))]
        })
    }

    fn check_root(&self, thread: &mut Thread) -> PyResult<()> {
        if self.parser.is_root() {
            Ok(())
        } else {
            Err(self.error(thread, Fault::INVALID_ARGUMENT, "parser must be a root parser"))
        }
    }
}

#[methods]
impl XmlParser {
    /// Parse a piece of the document. The last piece must be marked as final.
    #[name("Parse")]
    fn parse(this: &Obj<Self>, thread: &mut Thread, data: &Value, #[default(false)] isfinal: bool) -> PyResult<i32> {
        feeding::with_bytes(thread, &this.parser, data, |thread, bytes| {
            let mut dispatcher = Dispatcher { thread, owner: this, raised: None };
            match (this.parser.feed(bytes, isfinal, &mut dispatcher), dispatcher.raised, this.parser.fault.get()) {
                (_, Some(raised), _) => Err(raised),
                (Err(_), _, Some(fault)) => Err(this.error(thread, fault, fault.message())),
                _ => XmlParser::flush(this, thread).map(|()| 1),
            }
        })
    }

    /// Parse the whole of a binary file.
    #[name("ParseFile")]
    fn parse_file(this: &Obj<Self>, thread: &mut Thread, file: &Value) -> PyResult<i32> {
        let Some(read) = ops::lookup_attr(thread, file, name!(thread, "read"))? else {
            bail!(thread, TypeError, "argument must have 'read' attribute");
        };
        loop {
            let data = ops::call(thread, &read, [&thread.value(CHUNK)])?;
            if !data.is_instance::<Bytes>() && !data.is_instance::<ByteArray>() {
                bail!(thread, TypeError, "read() did not return a bytes object (type={})", data.class());
            }
            let is_final = ops::len(thread, &data)? == 0;
            if XmlParser::parse(this, thread, &data, is_final).map(|_| is_final)? {
                return Ok(1);
            }
        }
    }

    /// Set the address that relative ones in declarations start from.
    #[name("SetBase")]
    fn set_base_address(&self, base: Cow<str>) {
        *self.parser.settings.base.borrow_mut() = Some(base.into());
    }

    /// Return what SetBase was given, or None.
    #[name("GetBase")]
    fn base_address(&self) -> Option<String> {
        self.parser.settings.base.borrow().clone()
    }

    /// In a handler, return the input from the start of its event on, in UTF-8.
    #[name("GetInputContext")]
    fn input_context(&self) -> Option<Vec<u8>> {
        self.parser.is_running().then(|| self.parser.context().into_bytes())
    }

    /// Return a parser for the entity that ExternalEntityRefHandler was given this context for.
    #[name("ExternalEntityParserCreate")]
    fn for_entity(
        this: &Obj<Self>,
        thread: &mut Thread,
        context: OptionalText,
        #[optional] encoding: Option<Cow<str>>,
    ) -> Obj<Self> {
        let parser = this.parser.for_entity(context.0.is_some(), encoding.map(Cow::into_owned));
        let child =
            thread.make(XmlParser { manner: this.manner.clone(), ..XmlParser::new(parser, this.names.clone()) });
        (0..=Slot::SkippedEntity as usize).for_each(|slot| child.as_value().set_slot(slot, this.as_value().slot(slot)));
        child
    }

    /// Say when to read parameter entities and the external subset. Return whether that can still be set.
    #[name("SetParamEntityParsing")]
    fn choose_parameter_entities(&self, flag: i32) -> i32 {
        let is_allowed = !self.parser.is_root() || !self.parser.has_started();
        self.parser.settings.parameter_entities.update(|old| if is_allowed { flag.clamp(0, 2) as u8 } else { old });
        is_allowed.into()
    }

    /// Ask ExternalEntityRefHandler for a document type even if the document names none.
    #[name("UseForeignDTD")]
    fn use_foreign_dtd(&self, thread: &mut Thread, #[default(true)] flag: bool) -> PyResult<()> {
        if self.parser.has_started() {
            let fault = Fault::CANT_CHANGE_FEATURE_ONCE_PARSING;
            return Err(self.error(thread, fault, fault.message()));
        }
        self.parser.settings.uses_foreign_dtd.set(flag);
        Ok(())
    }

    /// Say whether an unfinished token may wait for much more input before it is tried again.
    #[name("SetReparseDeferralEnabled")]
    fn allow_deferral(&self, flag: bool) {
        self.parser.settings.is_eager.set(!flag);
    }

    /// Return what SetReparseDeferralEnabled was given.
    #[name("GetReparseDeferralEnabled")]
    fn allows_deferral(&self) -> bool {
        !self.parser.settings.is_eager.get()
    }

    /// Set how many bytes a document may expand to before the limit on expansion applies.
    #[name("SetBillionLaughsAttackProtectionActivationThreshold")]
    fn choose_threshold(&self, thread: &mut Thread, threshold: IntRef) -> PyResult<()> {
        match u64::try_from(threshold.saturate()) {
            Ok(threshold) => self.check_root(thread).map(|()| self.parser.allowance.threshold.set(threshold)),
            Err(_) if threshold.saturate() < 0 => bail!(thread, ValueError, "value must be positive"),
            Err(_) => bail!(thread, OverflowError, "int too big to convert"),
        }
    }

    /// Set how many times its own size entities may expand a document to.
    #[name("SetBillionLaughsAttackProtectionMaximumAmplification")]
    fn choose_factor(&self, thread: &mut Thread, max_factor: f64) -> PyResult<()> {
        if max_factor.is_nan() || max_factor < 1.0 {
            return Err(self.error(thread, Fault::INVALID_ARGUMENT, "'max_factor' must be at least 1.0"));
        }
        self.check_root(thread).map(|()| self.parser.allowance.factor.set(max_factor))
    }

    fn __setattr__(this: &Obj<Self>, thread: &mut Thread, name: &Obj<Str>, value: Value) -> PyResult<()> {
        match name.as_ascii().unwrap_or_default() {
            "CharacterDataHandler" => XmlParser::flush(this, thread)?,
            "DefaultHandler" => this.manner.keeps_references.set(true),
            "DefaultHandlerExpand" => this.manner.keeps_references.set(false),
            _ => {}
        }
        ops::generic_set_attr(thread, this.as_value(), name, Some(value))
    }

    fn __delattr__(&self, thread: &mut Thread, _name: &Value) -> PyResult<()> {
        bail!(thread, RuntimeError, "Cannot delete attribute")
    }

    #[getter]
    fn buffer_text(&self) -> bool {
        self.manner.buffers_text.get()
    }

    #[setter]
    fn set_buffer_text(this: &Obj<Self>, thread: &mut Thread, value: bool) -> PyResult<()> {
        this.manner.buffers_text.set(value);
        if value { Ok(()) } else { XmlParser::flush(this, thread) }
    }

    #[getter]
    fn buffer_size(&self) -> usize {
        self.manner.buffer_size.get()
    }

    #[setter]
    fn set_buffer_size(this: &Obj<Self>, thread: &mut Thread, value: &Value) -> PyResult<()> {
        let Some(size) = value.as_int().map(IntRef::saturate) else {
            bail!(thread, TypeError, "buffer_size must be an integer")
        };
        match i32::try_from(size) {
            _ if size <= 0 => bail!(thread, ValueError, "buffer_size must be greater than zero"),
            Ok(size) if this.manner.buffer_size.replace(size as usize) == size as usize => Ok(()),
            Ok(_) => XmlParser::flush(this, thread),
            Err(_) => bail!(thread, ValueError, "buffer_size must not be greater than {}", i32::MAX),
        }
    }

    #[getter]
    fn buffer_used(&self) -> usize {
        self.text.borrow().len()
    }

    #[getter]
    fn intern(&self) -> Option<&Obj<Dict>> {
        self.names.as_ref()
    }

    #[getter]
    fn ordered_attributes(&self) -> bool {
        self.manner.orders_attributes.get()
    }

    #[setter]
    fn set_ordered_attributes(&self, value: bool) {
        self.manner.orders_attributes.set(value);
    }

    #[getter]
    fn specified_attributes(&self) -> bool {
        self.manner.omits_defaults.get()
    }

    #[setter]
    fn set_specified_attributes(&self, value: bool) {
        self.manner.omits_defaults.set(value);
    }

    #[getter]
    fn namespace_prefixes(&self) -> bool {
        self.parser.settings.reports_prefixes.get()
    }

    #[setter]
    fn set_namespace_prefixes(&self, value: bool) {
        self.parser.settings.reports_prefixes.set(value);
    }

    #[getter]
    #[name("ErrorCode")]
    fn error_code(&self) -> usize {
        self.parser.fault.get().map_or(0, |fault| fault.number().into())
    }

    #[getter]
    #[name("CurrentLineNumber")]
    fn current_line(&self) -> usize {
        self.parser.location().line + 1
    }

    #[getter]
    #[name("CurrentColumnNumber")]
    fn current_column(&self) -> usize {
        self.parser.location().column
    }

    #[getter]
    #[name("CurrentByteIndex")]
    fn current_byte(&self) -> usize {
        self.parser.location().byte
    }

    #[getter]
    #[name("ErrorLineNumber")]
    fn error_line(&self) -> usize {
        self.parser.location().line + 1
    }

    #[getter]
    #[name("ErrorColumnNumber")]
    fn error_column(&self) -> usize {
        self.parser.location().column
    }

    #[getter]
    #[name("ErrorByteIndex")]
    fn error_byte(&self) -> usize {
        self.parser.location().byte
    }
}
