//! The Chinese, Japanese and Korean codecs. `_multibytecodec` builds the incremental classes on these.
#![forbid(unsafe_code)]

mod codec;
mod iso2022;
mod scheme;
mod table;

use codec::MultibyteCodec;
use iso2022::Iso2022::{Japanese, Korean, Multilingual};
use pyvm_vm::prelude::*;
use scheme::Scheme::{Gb18030, Hz, Iso2022, Plain};
use table::Stored;

macro_rules! modules {
    ($($name:literal),+) => {
        pub static MODULES: &[&NativeModule] = &[$(&NativeModule {
            name: $name,
            doc: "Codecs for the scripts of East Asia.",
            functions: &[Functions::functions],
            ..NativeModule::EMPTY
        }),+];
    };
}

modules!("_codecs_cn", "_codecs_hk", "_codecs_iso2022", "_codecs_jp", "_codecs_kr", "_codecs_tw");

macro_rules! codecs {
    ($($table:ident $name:literal $scheme:expr, $parent:expr;)+) => {
        $(static $table: Stored = Stored::new($parent, include_bytes!(concat!("tables/", $name, ".bin")));)+
        static CODECS: &[(&str, scheme::Scheme, &Stored)] = &[("hz", Hz, &GB2312), $(($name, $scheme, &$table)),+];
    };
}

codecs! {
    GB2312 "gb2312" Plain, None;
    GBK "gbk" Plain, Some(&GB2312);
    GB18030 "gb18030" Gb18030, Some(&GBK);
    BIG5 "big5" Plain, None;
    CP950 "cp950" Plain, Some(&BIG5);
    BIG5_HKSCS "big5hkscs" Plain, Some(&BIG5);
    EUC_KR "euc_kr" Plain, None;
    CP949 "cp949" Plain, Some(&EUC_KR);
    JOHAB "johab" Plain, None;
    EUC_JP "euc_jp" Plain, None;
    EUC_JIS_2004 "euc_jis_2004" Plain, Some(&EUC_JP);
    EUC_JIS_2000 "euc_jisx0213" Plain, Some(&EUC_JIS_2004);
    SHIFT_JIS "shift_jis" Plain, None;
    CP932 "cp932" Plain, Some(&SHIFT_JIS);
    SHIFT_JIS_2004 "shift_jis_2004" Plain, Some(&SHIFT_JIS);
    SHIFT_JIS_2000 "shift_jisx0213" Plain, Some(&SHIFT_JIS_2004);
    ISO_KR "iso2022_kr" Iso2022(Korean), None;
    ISO_JP "iso2022_jp" Iso2022(Japanese), None;
    ISO_JP_1 "iso2022_jp_1" Iso2022(Japanese), Some(&ISO_JP);
    ISO_JP_2 "iso2022_jp_2" Iso2022(Multilingual), Some(&ISO_JP_1);
    ISO_JP_EXT "iso2022_jp_ext" Iso2022(Japanese), Some(&ISO_JP_1);
    ISO_JP_2004 "iso2022_jp_2004" Iso2022(Japanese), Some(&ISO_JP);
    ISO_JP_3 "iso2022_jp_3" Iso2022(Japanese), Some(&ISO_JP_2004);
}

struct Functions;

#[functions("_multibytecodec")]
impl Functions {
    /// The codec of this name.
    fn getcodec(thread: &mut Thread, name: &Str) -> PyResult<Obj<MultibyteCodec>> {
        match CODECS.iter().find(|codec| *name == *codec.0) {
            Some(&(name, scheme, table)) => Ok(thread.make(MultibyteCodec { name, scheme, table: table.get() })),
            None => bail!(thread, LookupError, "no such codec is supported."),
        }
    }
}
