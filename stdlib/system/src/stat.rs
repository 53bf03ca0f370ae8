//! `_stat`: reading a file's mode. The `stat` module has the constants.

use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_stat",
    doc: "Reading a file's mode.",
    functions: &[Modes::functions],
    ..NativeModule::EMPTY
};

macro_rules! kinds {
    ($($test:ident $kind:ident $letter:literal $doc:literal)+) => {
        const LETTERS: &[(u32, char)] = &[$((libc::$kind, $letter)),+];

        #[functions("_stat")]
        impl Modes {
            $(
                #[doc = $doc]
                fn $test(mode: u32) -> bool {
                    mode & libc::S_IFMT == libc::$kind
                }
            )+

            /// Return the part of a mode that chmod() can set.
            fn S_IMODE(mode: u32) -> u32 {
                mode & 0o7777
            }

            /// Return the part of a mode that gives the file's type.
            fn S_IFMT(mode: u32) -> u32 {
                mode & libc::S_IFMT
            }

            /// Return a mode as `ls -l` shows it.
            fn filemode(mode: u32) -> String {
                show(mode)
            }
        }
    };
}

struct Modes;

kinds! {
    S_ISDIR S_IFDIR 'd' "Return whether a mode is a folder's."
    S_ISCHR S_IFCHR 'c' "Return whether a mode is a character device's."
    S_ISBLK S_IFBLK 'b' "Return whether a mode is a block device's."
    S_ISREG S_IFREG '-' "Return whether a mode is a regular file's."
    S_ISFIFO S_IFIFO 'p' "Return whether a mode is a named pipe's."
    S_ISLNK S_IFLNK 'l' "Return whether a mode is a symbolic link's."
    S_ISSOCK S_IFSOCK 's' "Return whether a mode is a socket's."
}

fn show(mode: u32) -> String {
    let kind = LETTERS.iter().find(|(kind, _)| mode & libc::S_IFMT == *kind).map_or('?', |(_, letter)| *letter);
    let mut text = String::from(kind);
    for (shift, special, letters) in
        [(6, libc::S_ISUID, b"-xSs"), (3, libc::S_ISGID, b"-xSs"), (0, libc::S_ISVTX, b"-xTt")]
    {
        let rights = mode >> shift;
        text.push(if rights & 4 == 0 { '-' } else { 'r' });
        text.push(if rights & 2 == 0 { '-' } else { 'w' });
        text.push(letters[(rights & 1) as usize + 2 * usize::from(mode & special != 0)].into());
    }
    text
}
