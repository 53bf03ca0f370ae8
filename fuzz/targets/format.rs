//! Format specifications, `str.format` and `%` templates, and numbers.
#![no_main]

use pyvm_text::format::{Context, Spec, printf, template};
use pyvm_text::number::{self, Int};
use pyvm_text::{Text, TextBuf, split::Flavor};

/// A larger width or precision only tests the allocator.
const WIDEST: usize = 10_000;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (text, context, out) = (Text::Latin1(data), Context::new("any"), &mut TextBuf::default());
    let is_modest = |spec: &Spec| spec.width().max(spec.presentation().1.unwrap_or(0)) < WIDEST;
    if let Some(spec) = Spec::parse(text, "any").ok().filter(is_modest) {
        _ = spec.format_text(text, &context, out);
        _ = spec.format_int(Int::Small(i64::MIN), &context, out);
        for float in [-0.0, 1234.5, 5e-324, f64::MAX, f64::NAN] {
            _ = spec.format_float(float, &context, out);
        }
    }
    template::Parser::new(text).map_while(Result::ok).count();
    _ = template::split_field_name(text).map(|(_, accessors)| accessors.map_while(Result::ok).count());
    for flavor in [Flavor::Str, Flavor::Bytes] {
        let mut parser = printf::Parser::new(text, flavor);
        while !parser.is_at_end() && (!parser.literal().1 || parser.directive(&mut Default::default()).is_ok()) {}
        _ = (number::parse_int(text, flavor, 0, 4300), number::parse_float(text, flavor));
    }
    _ = (number::parse_complex(text), number::float_from_hex(text));
});
