//! Chains of filters, which programs describe with dicts.
#![allow(unsafe_code)]

use super::{LzmaError, check_code};
use liblzma_sys::*;
use pyvm_vm::prelude::*;
use std::ptr;

const MOST_FILTERS: usize = 4;

/// As liblzma declares it.
#[repr(C)]
#[derive(Default)]
struct DeltaOptions {
    kind: u32,
    distance: u32,
    reserved: [usize; 4],
}

enum Options {
    Lzma(lzma_options_lzma),
    Delta(DeltaOptions),
    Branch(lzma_options_bcj),
}

pub struct Filter {
    id: u64,
    options: Box<Options>,
}

/// The number of the preset that a program gave, or of the usual one.
pub fn level(thread: &mut Thread, given: Option<&Value>) -> PyResult<u32> {
    match given {
        Some(level) if level.as_int().is_some_and(|level| level.saturate() < 0) => {
            bail!(thread, ValueError, "Cannot convert negative int")
        }
        Some(level) => level.to(thread),
        None => Ok(LZMA_PRESET_DEFAULT),
    }
}

pub fn preset(thread: &Thread, preset: u32) -> PyResult<lzma_options_lzma> {
    // SAFETY: zeros make valid options, which are valid to write.
    unsafe {
        let mut options = std::mem::zeroed();
        if lzma_lzma_preset(&mut options, preset) != 0 {
            return Err(thread.raise(LzmaError::class(), format_args!("Invalid compression preset: {preset}")));
        }
        Ok(options)
    }
}

/// Fills `fields` from `spec`, which must name nothing else.
fn fill(thread: &mut Thread, spec: &Value, kind: &str, fields: &mut [(&str, &mut u32)]) -> PyResult<()> {
    for key in ops::collect(thread, spec)? {
        let name = key.downcast::<Str>().map(Obj::to_string).unwrap_or_default();
        let value = ops::get_item(thread, spec, &key)?;
        match (
            fields.iter_mut().find(|field| field.0 == name),
            value.as_small_int().and_then(|value| value.try_into().ok()),
        ) {
            (Some(field), Some(value)) => *field.1 = value,
            _ if name == "id" || name == "preset" && kind == "LZMA" => {}
            _ => bail!(thread, ValueError, "Invalid filter specifier for {kind} filter"),
        }
    }
    Ok(())
}

fn is_branch(id: u64) -> bool {
    (LZMA_FILTER_X86..=LZMA_FILTER_RISCV).contains(&id)
}

impl Filter {
    pub fn of(thread: &mut Thread, spec: &Value) -> PyResult<Filter> {
        if !spec.class().has_special(thread, Special::GetItem) {
            bail!(thread, TypeError, "Filter specifier must be a dict or dict-like object");
        }
        let Some(id) = ops::lookup_item(thread, spec, &thread.value("id"))? else {
            bail!(thread, ValueError, "Filter specifier must have an \"id\" entry");
        };
        let id: u64 = id.to(thread)?;
        let options = match id {
            LZMA_FILTER_LZMA1 | LZMA_FILTER_LZMA2 => {
                let given = ops::lookup_item(thread, spec, &thread.value("preset"))?;
                let level = level(thread, given.as_ref())?;
                let mut options = preset(thread, level)?;
                let lzma_options_lzma { dict_size, lc, lp, pb, mode, nice_len, mf, depth, .. } = &mut options;
                let fields = [dict_size, lc, lp, pb, mode, nice_len, mf, depth];
                fill(
                    thread,
                    spec,
                    "LZMA",
                    &mut Vec::from_iter("dict_size lc lp pb mode nice_len mf depth".split(' ').zip(fields)),
                )?;
                Options::Lzma(options)
            }
            LZMA_FILTER_DELTA => {
                let mut options = DeltaOptions { distance: 1, ..DeltaOptions::default() };
                fill(thread, spec, "delta", &mut [("dist", &mut options.distance)]).map(|()| Options::Delta(options))?
            }
            _ if is_branch(id) => {
                let mut start_offset = 0;
                fill(thread, spec, "BCJ", &mut [("start_offset", &mut start_offset)])?;
                Options::Branch(lzma_options_bcj { start_offset })
            }
            _ => bail!(thread, ValueError, "Invalid filter ID: {id}"),
        };
        Ok(Filter { id, options: Box::new(options) })
    }

    pub fn lzma1_options(&self) -> Option<&lzma_options_lzma> {
        if let (LZMA_FILTER_LZMA1, Options::Lzma(options)) = (self.id, &*self.options) { Some(options) } else { None }
    }

    /// Valid while this filter is.
    fn raw(&self) -> lzma_filter {
        let options: *const libc::c_void = match &*self.options {
            Options::Lzma(options) => ptr::from_ref(options).cast(),
            Options::Delta(options) => ptr::from_ref(options).cast(),
            Options::Branch(options) => ptr::from_ref(options).cast(),
        };
        lzma_filter { id: self.id, options: options.cast_mut() }
    }

    pub fn encode(&self, thread: &mut Thread) -> PyResult<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the filter is valid, and the properties have the size that the library asked for.
        unsafe {
            check_code(thread, lzma_properties_size(&mut size, &self.raw()))?;
            let mut properties = vec![0; size as usize];
            check_code(thread, lzma_properties_encode(&self.raw(), properties.as_mut_ptr())).map(|()| properties)
        }
    }
}

pub fn decode(thread: &mut Thread, id: u64, properties: &[u8]) -> PyResult<Obj<Dict>> {
    let mut filter = lzma_filter { id, options: ptr::null_mut() };
    // SAFETY: the options that the library makes are null or of the kind that the id says, and came from `malloc`.
    let fields = unsafe {
        check_code(thread, lzma_properties_decode(&mut filter, ptr::null(), properties.as_ptr(), properties.len()))?;
        let lzma = || &*filter.options.cast::<lzma_options_lzma>();
        let fields = match id {
            _ if filter.options.is_null() => Vec::new(),
            LZMA_FILTER_LZMA1 => {
                vec![("lc", lzma().lc), ("lp", lzma().lp), ("pb", lzma().pb), ("dict_size", lzma().dict_size)]
            }
            LZMA_FILTER_LZMA2 => vec![("dict_size", lzma().dict_size)],
            LZMA_FILTER_DELTA => vec![("dist", (*filter.options.cast::<DeltaOptions>()).distance)],
            _ if is_branch(id) => vec![("start_offset", (*filter.options.cast::<lzma_options_bcj>()).start_offset)],
            _ => Vec::new(),
        };
        libc::free(filter.options);
        fields
    };
    let spec = Dict::new(thread);
    spec.define(thread, "id", id);
    fields.into_iter().for_each(|(name, value)| spec.define(thread, name, value));
    Ok(spec)
}

pub struct Chain(pub Vec<Filter>);

impl Chain {
    pub fn of(thread: &mut Thread, specs: &Value) -> PyResult<Chain> {
        if !pyvm_vm::types::sequence::is_sequence(thread, specs) {
            bail!(thread, TypeError, "filters must be a sequence, not {}", specs.class());
        } else if ops::len(thread, specs)? > MOST_FILTERS {
            return Err(thread.raise(
                LzmaError::class(),
                format_args!("Too many filters - liblzma supports a maximum of {MOST_FILTERS}"),
            ));
        }
        ops::collect(thread, specs)?.iter().map(|spec| Filter::of(thread, spec)).collect::<PyResult<_>>().map(Chain)
    }

    /// Valid while this chain is.
    pub fn raw(&self) -> Vec<lzma_filter> {
        self.0.iter().map(Filter::raw).chain([lzma_filter { id: LZMA_VLI_UNKNOWN, options: ptr::null_mut() }]).collect()
    }
}
