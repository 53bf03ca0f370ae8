//! The embedded files, read in place. `build/main.rs` describes the format.

use pyvm_compiler::{Mode, Options};
use pyvm_vm::prelude::*;
use pyvm_vm::types::Code;
use pyvm_vm::types::code::Image;

/// An array, so that it has a section of its own name, by which the root `build.rs` places it.
static ARCHIVE: [u8; include_bytes!(concat!(env!("OUT_DIR"), "/library.bin")).len()] =
    *include_bytes!(concat!(env!("OUT_DIR"), "/library.bin"));

fn number(index: usize) -> usize {
    u32::from_le_bytes(ARCHIVE.as_chunks().0[index]) as usize
}

/// One file, by its place in the order of names.
#[derive(Clone, Copy)]
pub struct File(usize);

impl File {
    /// The files whose names are `name` or sort after it.
    pub fn starting_at(name: &str) -> impl Iterator<Item = File> + use<> {
        let (mut low, mut high) = (0, number(0));
        while low < high {
            let middle = low.midpoint(high);
            if File(middle).part(0) < name.as_bytes() { low = middle + 1 } else { high = middle }
        }
        (low..number(0)).map(File)
    }

    pub fn find(name: &str) -> Option<File> {
        File::starting_at(name).next().filter(|file| file.part(0) == name.as_bytes())
    }

    fn part(self, table: usize) -> &'static [u8] {
        let entry = 1 + table * (number(0) + 1) + self.0;
        &ARCHIVE[number(entry)..number(entry + 1)]
    }

    /// Its path within the library.
    pub fn name(self) -> &'static str {
        str::from_utf8(self.part(0)).expect("the build wrote the names as UTF-8")
    }

    /// A module's code, which is compiled now if the build has not done that.
    pub fn code(self, thread: &mut Thread, filename: &Obj<Str>) -> PyResult<Obj<Code>> {
        match self.part(1) {
            [] => thread.compile(&thread.value(self.contents()), filename, Mode::Exec, &Options::default()),
            image => Code::from_image(thread, Image::Static(image), filename),
        }
    }

    pub fn is_module(self) -> bool {
        self.part(0).ends_with(b".py")
    }

    pub fn contents(self) -> Vec<u8> {
        miniz_oxide::inflate::decompress_to_vec(self.part(2)).expect("the build compressed this")
    }
}
