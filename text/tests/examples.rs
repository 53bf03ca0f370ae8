//! Each part of the crate by example, with the results that Python 3.14 gives.

use num_bigint::BigInt;
use pyvm_text::case::{Conversion, Predicate};
use pyvm_text::codec::{Codec, Fault, Policy, Stop};
use pyvm_text::format::{Context, Locale, Spec, printf, template};
use pyvm_text::number::{self, Int, ParsedInt};
use pyvm_text::split::{self, Flavor};
use pyvm_text::{Error, Text, TextBuf, quote, search, unicode};

fn text(string: &str) -> Text<'static> {
    Box::leak(Box::new(TextBuf::from(string))).as_text()
}

fn written<T>(write: impl FnOnce(&mut TextBuf) -> T) -> String {
    let mut out = TextBuf::new();
    write(&mut out);
    out.to_string()
}

fn format_float(value: f64, spec: &str) -> Result<String, Error> {
    let mut out = TextBuf::new();
    Spec::parse(text(spec), "float")?.format_float(value, &Context::new("float"), &mut out)?;
    Ok(out.to_string())
}

#[test]
fn widths_compare_by_code_point() {
    assert_eq!(Text::Ucs4(&[0x61, 0xe9]), text("aé"));
    assert_eq!(Text::Ucs4(&[0x61, 0xe9]).max_char_bound(), 0xff);
    assert!(text("é") < text("я"));
}

#[test]
fn surrogates_survive_wtf8_unpaired() {
    let surrogates = Text::Ucs2(&[0xd83d, 0xde00]);
    let mut bytes = Vec::new();
    surrogates.to_wtf8(&mut bytes);
    assert_eq!(TextBuf::from_wtf8(&bytes).unwrap().as_text(), surrogates);
    assert!(TextBuf::from_wtf8(b"\xff").is_none());
}

#[test]
fn search_copes_with_long_partial_matches() {
    let run = "я".repeat(100_000);
    let (haystack, needle) = (text(&format!("{run}{run}!{run}{run}")), text(&format!("{run}!{run}")));
    assert_eq!((haystack.find(needle), haystack.rfind(needle)), (Some(100_000), Some(100_000)));
}

#[test]
fn replace_and_split() {
    assert_eq!(search::replace(text("ab"), text(""), text("→"), 2).unwrap().unwrap().to_string(), "→a→b");
    for (flavor, expected) in [(Flavor::Str, 3), (Flavor::Bytes, 2)] {
        let mut words = 0;
        split::split_whitespace(text(" a\x1cb c "), flavor, usize::MAX, |_| words += 1);
        assert_eq!(words, expected);
    }
}

#[test]
fn case_follows_unicode_16() {
    assert_eq!(Conversion::Lower.apply(text("ΟΔΟΣ Σ")).to_string(), "οδος σ");
    assert_eq!(Conversion::Title.apply(text("ßa ǆb")).to_string(), "Ssa ǅb");
    assert!(Predicate::Identifier.test(text("_é1")));
    assert_eq!((unicode::category(0x1c89), unicode::category(0x20c1)), ("Lu", "Cn"));
    assert_eq!(unicode::numeric_value('½'.into()), Some(0.5));
}

#[test]
fn reprs() {
    assert_eq!(written(|out| quote::repr_str(text("it's é\u{ad}\n"), out)), r#""it's é\xad\n""#);
    for (value, expected) in [(0.1, "0.1"), (1e15, "1000000000000000.0"), (1e16, "1e+16"), (-1e-5, "-1e-05")] {
        assert_eq!(written(|out| number::float_repr(value, out)), expected);
    }
    assert_eq!(written(|out| number::complex_repr(-0.0, 2.0, out)), "(-0+2j)");
}

#[test]
fn numbers_parse_and_round_exactly() {
    assert_eq!(number::parse_int(text(" -0x_ff "), Flavor::Str, 0, 0), Ok(ParsedInt::Small(-255)));
    assert!(number::parse_int(text("010"), Flavor::Str, 0, 0).is_err());
    assert_eq!(number::parse_float(text("1_0.٥"), Flavor::Str), Ok(10.5));
    assert_eq!(number::parse_complex(text("(1e+2-j)")), Ok((100.0, -1.0)));
    assert_eq!(number::float_from_hex(text("0x1.8p-1075")), Ok(5e-324));
    assert_eq!((number::round_float(2.675, 2), number::round_float(25.0, -1)), (Ok(2.67), Ok(20.0)));
    let huge = BigInt::from(10).pow(400);
    assert_eq!(number::true_divide(&huge, &(&huge * 3)), Ok(1.0 / 3.0));
    assert_eq!(number::hash_f64(2f64.powi(100)), Some(number::hash_bigint(&(BigInt::from(1) << 100))));
}

#[test]
fn format_specs() {
    assert_eq!(format_float(1234.56789, "020,._f").unwrap(), "0,000,001,234.567_890");
    assert_eq!(format_float(-0.001, "*^z8.1f").unwrap(), "**0.0***");
    assert_eq!(format_float(0.5, ".70000f").unwrap().len(), 70_002);
    assert_eq!(format_float(0.5, "09223372036854775807,"), Err(Error::Memory));
    let locale = &Locale { separator: text(","), grouping: &[3, 2], ..Locale::C };
    let (spec, context) = (Spec::parse(text("n"), "int").unwrap(), Context { locale, ..Context::new("int") });
    assert_eq!(written(|out| spec.format_int(Int::Small(12_345_678), &context, out)), "1,23,45,678");
}

#[test]
fn templates_and_directives() {
    let field = template::Parser::new(text("{a[}]!r:{w}}")).next().unwrap().unwrap().field.unwrap();
    assert_eq!((field.name, field.conversion, field.spec), (text("a[}]"), Some('r'.into()), text("{w}")));
    let (mut parser, mut directive) = (printf::Parser::new(text("a%#8.3x"), Flavor::Str), Default::default());
    assert_eq!((parser.literal(), parser.directive(&mut directive)), ((text("a"), true), Ok(())));
    assert_eq!(written(|out| directive.write_int(Int::Small(-10), 0, out)), "  -0x00a");
}

#[test]
fn decoding_reports_faults_and_waits_for_more() {
    let decode = |input: &[u8], policy: Policy, is_final| {
        let mut out = TextBuf::new();
        let handler = &mut |fault, out: &mut TextBuf| policy.on_decode(Codec::Utf8, input, fault, out);
        Codec::Utf8.decode(input, is_final, handler, &mut out).map(|used| (out.to_string(), used))
    };
    let truncated = Fault { start: 1, end: 3, reason: "unexpected end of data" };
    assert_eq!(decode(b"a\xe2\x82", Policy::Strict, false), Ok(("a".into(), 1)));
    assert_eq!(decode(b"a\xe2\x82", Policy::Strict, true), Err(Stop::Unhandled(truncated)));
    assert_eq!(decode(b"\xffa", Policy::SurrogateEscape, true), Ok(("\\udcffa".into(), 2)));
}
