//! Dictionaries, which help to compress small, similar pieces of data.
#![allow(unsafe_code)]

use super::context::checked;
use crate::engine::{Failure, unpicklable};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use std::sync::Arc;
use zstd_sys::*;

#[derive(Clone, Copy)]
pub enum Use {
    Digested,
    Undigested,
    Prefix,
}

/// A dictionary, which threads may share.
#[class(name = "compression.zstd.ZstdDict", groups = [pickling])]
pub struct Dictionary(#[untraced] Arc<[u8]>);

impl Dictionary {
    /// The content of a `zstd_dict` argument, and how it is to be used.
    pub fn chosen(thread: &mut Thread, argument: &Value, default: Use) -> PyResult<(Arc<[u8]>, Use)> {
        let (dictionary, usage) = match argument.exact::<Tuple>().map(|pair| pair.items()) {
            Some([dictionary, usage]) if usage.as_int().is_some() => (
                dictionary,
                [Use::Digested, Use::Undigested, Use::Prefix].get(usage.to::<i32>(thread)? as usize).copied(),
            ),
            _ => (argument, Some(default)),
        };
        let content = dictionary.downcast::<Dictionary>().map(|dictionary| dictionary.0.clone());
        content.zip(usage).ok_or_else(|| raise!(thread, TypeError, "zstd_dict argument should be a ZstdDict object."))
    }
}

#[methods]
impl Dictionary {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        dict_content: Buffer,
        #[keyword]
        #[default(false)]
        is_raw: bool,
    ) -> PyResult<Obj<Dictionary>> {
        let dictionary = Dictionary(dict_content.bytes(thread).into());
        if dictionary.0.len() < 8 {
            bail!(thread, ValueError, "Zstandard dictionary content too short (must have at least eight bytes)");
        } else if !is_raw && dictionary.dict_id() == 0 {
            bail!(thread, ValueError, "invalid Zstandard dictionary");
        }
        Ok(thread.make(dictionary))
    }

    /// The dictionary's number, which is zero for raw content.
    #[getter]
    fn dict_id(&self) -> u32 {
        // SAFETY: there are that many bytes.
        unsafe { ZSTD_getDictID_fromDict(self.0.as_ptr().cast(), self.0.len()) }
    }

    #[getter]
    fn dict_content(&self, thread: &mut Thread) -> Obj<Bytes> {
        Bytes::new(thread, &self.0)
    }

    /// The argument that has this dictionary checked when it is loaded.
    #[getter]
    fn as_digested_dict(this: Obj<Self>) -> (Obj<Self>, i32) {
        (this, Use::Digested as i32)
    }

    /// The argument that has this dictionary loaded as it is.
    #[getter]
    fn as_undigested_dict(this: Obj<Self>) -> (Obj<Self>, i32) {
        (this, Use::Undigested as i32)
    }

    /// The argument that has the content stand before the first frame only.
    #[getter]
    fn as_prefix(this: Obj<Self>) -> (Obj<Self>, i32) {
        (this, Use::Prefix as i32)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        format!("<ZstdDict dict_id={} dict_size={}>", self.dict_id(), self.0.len())
    }
}

unpicklable!(Dictionary);

/// Builds a dictionary from samples that lie end to end, around the content and for the level in `base` if given.
fn build(
    thread: &mut Thread,
    samples: &Bytes,
    sizes: &Tuple,
    capacity: isize,
    base: Option<(&[u8], i32)>,
) -> PyResult<Vec<u8>> {
    let Ok(capacity @ 1..) = usize::try_from(capacity) else {
        bail!(thread, ValueError, "dict_size argument should be positive number.")
    };
    let sizes = sizes
        .iter()
        .map(|size| size.to::<usize>(thread).catch::<exc::OverflowError>(thread))
        .collect::<PyResult<Option<Vec<_>>>>()?;
    let fits =
        |sizes: &Vec<usize>| sizes.iter().try_fold(0_usize, |sum, &size| sum.checked_add(size)) == Some(samples.len());
    let Some((sizes, Ok(count))) = sizes.filter(fits).map(|sizes| (sizes.clone(), u32::try_from(sizes.len()))) else {
        bail!(thread, ValueError, "The samples size tuple doesn't match the concatenation's size.");
    };
    thread.check_size(capacity, 1)?;
    let (mut built, samples) = (vec![0_u8; capacity], samples.as_slice());
    // SAFETY: every buffer has the size that is given for it, and the sizes of the samples add up.
    let code = thread.unlocked(|| unsafe {
        let (target, samples) = (built.as_mut_ptr().cast(), samples.as_ptr().cast());
        let Some((content, level)) = base else {
            return ZDICT_trainFromBuffer(target, capacity, samples, sizes.as_ptr(), count);
        };
        let parameters = ZDICT_params_t { compressionLevel: level, notificationLevel: 0, dictID: 0 };
        ZDICT_finalizeDictionary(
            target,
            capacity,
            content.as_ptr().cast(),
            content.len(),
            samples,
            sizes.as_ptr(),
            count,
            parameters,
        )
    });
    built.truncate(checked(code, "build the Zstandard dictionary").map_err(|failure: Failure| failure.raise(thread))?);
    Ok(built)
}

pub struct Training;

#[functions("_zstd")]
impl Training {
    /// Return the content of a dictionary that suits the samples.
    fn train_dict(
        thread: &mut Thread,
        samples_bytes: &Bytes,
        samples_sizes: &Tuple,
        dict_size: isize,
    ) -> PyResult<Vec<u8>> {
        build(thread, samples_bytes, samples_sizes, dict_size, None)
    }

    /// Return the given content as a dictionary, with tables that suit the samples.
    fn finalize_dict(
        thread: &mut Thread,
        custom_dict_bytes: &Bytes,
        samples_bytes: &Bytes,
        samples_sizes: &Tuple,
        dict_size: isize,
        compression_level: i32,
    ) -> PyResult<Vec<u8>> {
        build(thread, samples_bytes, samples_sizes, dict_size, Some((custom_dict_bytes, compression_level)))
    }
}
