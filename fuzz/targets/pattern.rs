//! The programs that `_sre.compile` takes, and matching by those that it accepts.
#![no_main]

use pyvm_sre::{Matcher, Mode, Program, Request};
use pyvm_text::Text;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let code: Vec<u32> = data.iter().map(|&byte| if byte == u8::MAX { u32::MAX } else { byte.into() }).collect();
    let Ok(program) = Program::new(&code, 2) else { return };
    for subject in [data, b"", b"\x01\x01a\n"] {
        // It is interrupted at its first chance.
        let mut matcher = Matcher::default();
        if let Ok(Some(captures)) =
            matcher.run(&program, Request::new(Mode::Search, Text::Latin1(subject)), &mut || true)
        {
            assert!((0..=2).filter_map(|group| captures.span(group)).all(|span| span.end <= subject.len()));
        }
    }
});
