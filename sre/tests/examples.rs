//! Examples of matching. Each list is what Python 3.14's `re._compiler` makes of the pattern above it.

use pyvm_sre::{InvalidProgram, Locale, MAX_REPEAT as MAX, MatchError, Matcher, Mode, Program, Request};
use pyvm_text::Text;

/// Every match, as `finditer` finds them: its groups joined by `|`, with `-` for one that took no part.
/// The subject is tried in each width that can hold it.
fn find_all(program: &Program, subject: &str) -> Vec<String> {
    let chars: Vec<char> = subject.chars().collect();
    let find_in = |text| {
        let (mut matcher, mut request, mut found) = (Matcher::default(), Request::new(Mode::Search, text), Vec::new());
        while let Some(captures) = matcher.run(program, request, &mut || false).unwrap() {
            let group = |index| captures.span(index).map_or("-".to_owned(), |span| chars[span].iter().collect());
            found.push((0..=program.groups()).map(group).collect::<Vec<_>>().join("|"));
            (request.pos, request.must_advance) = (captures.whole().end, captures.whole().is_empty());
        }
        found
    };
    let ucs4: Vec<u32> = chars.iter().map(|&char| char.into()).collect();
    let ucs2: Option<Vec<u16>> = chars.iter().map(|&char| char.try_into().ok()).collect();
    let latin1: Option<Vec<u8>> = chars.iter().map(|&char| char.try_into().ok()).collect();
    let found = find_in(Text::Ucs4(&ucs4));
    for text in [ucs2.as_deref().map(Text::Ucs2), latin1.as_deref().map(Text::Latin1)].into_iter().flatten() {
        assert_eq!(find_in(text), found);
    }
    found
}

#[test]
fn runs_give_back_and_take_more() {
    // (\w+)(\d)
    let code = [14, 4, 0, 2, MAX, 17, 0, 24, 9, 1, MAX, 13, 4, 8, 14, 0, 1, 17, 1, 17, 2, 13, 4, 8, 10, 0, 17, 3, 1];
    let program = Program::new(&code, 2).unwrap();
    assert_eq!(find_all(&program, "abc a12 é٣"), ["a12|a1|2", "é٣|é|٣"]);
    // <.+?>
    let code = [14, 8, 1, 3, MAX, 1, 1, 60, 0, 16, 60, 26, 5, 1, MAX, 2, 1, 16, 62, 1];
    let program = Program::new(&code, 0).unwrap();
    assert_eq!(find_all(&program, "<a><>b> <\n>"), ["<a>", "<>b>"]);
}

#[test]
fn an_empty_match_is_followed_by_a_longer_one() {
    // |a
    let code = [14, 4, 0, 0, 1, 7, 3, 15, 7, 5, 16, 97, 15, 2, 0, 1];
    let program = Program::new(&code, 0).unwrap();
    assert_eq!(find_all(&program, "ab"), ["", "a", "", ""]);
}

#[test]
fn a_loop_ends_after_one_empty_turn() {
    // (a|)*b
    let code = [14, 4, 0, 1, MAX, 23, 17, 0, MAX, 17, 0, 7, 5, 16, 97, 15, 5, 3, 15, 2, 0, 17, 1, 18, 16, 98, 1];
    let program = Program::new(&code, 1).unwrap();
    assert_eq!(find_all(&program, "aab"), ["aab|"]);
}

#[test]
fn backtracking_undoes_captures() {
    // (?:(a)x|(?>(a))y|(a))z
    let code = [
        14, 4, 0, 2, 3, 7, 11, 17, 0, 16, 97, 17, 1, 16, 120, 15, 25, 14, 27, 8, 17, 2, 16, 97, 17, 3, 1, 16, 121, 15,
        11, 9, 17, 4, 16, 97, 17, 5, 15, 2, 0, 16, 122, 1,
    ];
    let program = Program::new(&code, 3).unwrap();
    assert_eq!(find_all(&program, "az ayz"), ["az|-|-|a", "ayz|-|a|-"]);
}

#[test]
fn possessive_repeats_give_nothing_back() {
    // (?:ab)++(?:ab|c)
    let code =
        [14, 4, 0, 3, MAX, 28, 7, 1, MAX, 16, 97, 16, 98, 1, 7, 7, 16, 97, 16, 98, 15, 7, 5, 16, 99, 15, 2, 0, 1];
    let program = Program::new(&code, 0).unwrap();
    assert_eq!(find_all(&program, "abab ababc"), ["ababc"]);
}

#[test]
fn lookaround_and_conditions() {
    // (?<!x)(<)?a(?(1)>|(?=;))
    let code = [
        14, 4, 0, 1, 3, 5, 5, 1, 16, 120, 1, 23, 9, 0, 1, 17, 0, 16, 60, 17, 1, 18, 16, 97, 12, 0, 6, 16, 62, 15, 7, 4,
        5, 0, 16, 59, 1, 1,
    ];
    let program = Program::new(&code, 1).unwrap();
    assert_eq!(find_all(&program, "<a> xa; a; <a"), ["<a>|<", "a|-"]);
}

#[test]
fn ignoring_case_follows_the_flags() {
    // (?i)(k)\1
    let code = [14, 4, 0, 2, 2, 17, 0, 40, 107, 17, 1, 38, 0, 1];
    let program = Program::new(&code, 1).unwrap();
    assert_eq!(find_all(&program, "kK \u{212a}k"), ["kK|k", "\u{212a}k|\u{212a}"]);
    // (?ia)(k)\1
    let code = [14, 4, 0, 2, 2, 17, 0, 32, 107, 17, 1, 30, 0, 1];
    let program = Program::new(&code, 1).unwrap();
    assert_eq!(find_all(&program, "kK \u{212a}k"), ["kK|k"]);
}

#[test]
fn a_locale_is_built_in() {
    // (?iL)[^\xe9b]
    let code = [14, 4, 0, 1, 1, 35, 7, 21, 16, 233, 16, 98, 0, 1];
    let program = Program::new(&code, 0).unwrap();
    assert_eq!(find_all(&program, "bBéÉa"), ["É", "a"]);
    assert_eq!(program.locale(), Some(&Locale::c()));

    let lower = |byte: u8| if byte == 0xc9 { 0xe9 } else { byte.to_ascii_lowercase() };
    let french = || Locale::new(|byte| char::from(byte).is_alphanumeric(), lower, |byte| byte.to_ascii_uppercase());
    assert_eq!(find_all(&Program::with_locale(&code, 0, &french).unwrap(), "bBéÉa"), ["a"]);
}

#[test]
fn an_empty_subject_has_no_word_boundary() {
    // \B
    let code = [14, 4, 0, 0, 0, 6, 11, 1];
    let program = Program::new(&code, 0).unwrap();
    assert_eq!(find_all(&program, ""), [""]);
}

#[test]
fn modes_and_positions() {
    // (a)|((a)b)$
    let code = [
        14, 4, 0, 1, 2, 7, 9, 17, 0, 16, 97, 17, 1, 15, 19, 17, 17, 2, 17, 4, 16, 97, 17, 5, 16, 98, 17, 3, 6, 5, 15,
        2, 0, 1,
    ];
    let program = Program::new(&code, 3).unwrap();
    let run = |mode, pos, endpos| {
        let request = Request { pos, endpos, ..Request::new(mode, Text::Latin1(b"xabx")) };
        Matcher::default()
            .run(&program, request, &mut || false)
            .unwrap()
            .map(|found| (found.whole(), found.last_index()))
    };
    assert_eq!(run(Mode::Match, 0, 4), None);
    assert_eq!(run(Mode::Search, 0, 99), Some((1..2, Some(1))));
    assert_eq!(run(Mode::FullMatch, 1, 3), Some((1..3, Some(2))));
    assert_eq!(run(Mode::Search, 3, 1), None);
}

#[test]
fn a_long_subject_needs_no_native_stack() {
    // (?:(a)|b)*.c
    let code =
        [14, 4, 0, 2, MAX, 23, 19, 0, MAX, 7, 9, 17, 0, 16, 97, 17, 1, 15, 7, 5, 16, 98, 15, 2, 0, 18, 2, 16, 99, 1];
    let program = Program::new(&code, 1).unwrap();
    let subject = "ab".repeat(200_000) + "c";
    assert_eq!(find_all(&program, &subject), [subject + "|a"]);
}

#[test]
fn deep_nesting_needs_no_native_stack() {
    const DEPTH: u32 = 100_000;
    let atomic_groups = (1..=DEPTH).rev().flat_map(|level| [27, level * 3 + 1]);
    let code: Vec<u32> = atomic_groups.chain([16, 97]).chain((0..=DEPTH).map(|_| 1)).collect();
    assert_eq!(find_all(&Program::new(&code, 0).unwrap(), "ba"), ["a"]);
}

#[test]
fn exponential_backtracking_can_be_interrupted() {
    // (a+)+b
    let code = [14, 4, 0, 2, MAX, 23, 14, 1, MAX, 17, 0, 24, 6, 1, MAX, 16, 97, 1, 17, 1, 18, 16, 98, 1];
    let program = Program::new(&code, 1).unwrap();
    let mut matcher = Matcher::default();
    let outcome = matcher.run(&program, Request::new(Mode::Match, Text::Latin1(&[b'a'; 100])), &mut || true);
    assert_eq!(outcome.unwrap_err(), MatchError::Interrupted);

    let outcome = matcher.run(&program, Request::new(Mode::Match, Text::Latin1(b"ab")), &mut || true);
    assert_eq!(outcome.unwrap().unwrap().span(1), Some(0..1));
}

#[test]
fn malformed_code_is_refused() {
    let programs: [&[u32]; 7] = [&[], &[16, 1], &[99, 1], &[17, 2, 1], &[15, 1, 1], &[7, MAX, 1], &[11, 1, 1]];
    for code in programs {
        assert_eq!(Program::new(code, 1).unwrap_err(), InvalidProgram, "{code:?}");
    }
}

#[test]
fn damaged_code_is_refused_or_runs_safely() {
    // (a|bc){1,3}?(?<=[^x-z])(?(1)\1|b*+)(?:c?d)*+
    let code = [
        14, 4, 0, 1, MAX, 23, 21, 1, 3, 17, 0, 7, 5, 16, 97, 15, 9, 7, 16, 98, 16, 99, 15, 2, 0, 17, 1, 19, 4, 10, 1,
        13, 6, 21, 22, 120, 122, 0, 1, 12, 0, 6, 11, 0, 15, 8, 29, 6, 0, MAX, 16, 98, 1, 28, 12, 0, MAX, 24, 6, 0, 1,
        16, 99, 1, 16, 100, 1, 1,
    ];
    let program = Program::new(&code, 1).unwrap();
    assert_eq!(find_all(&program, "abcbcd"), ["abcbcd|bc"]);
    let mut matcher = Matcher::default();
    for index in 0..code.len() {
        for word in (0..44).chain([256, MAX - 1, MAX]) {
            let mut damaged = code;
            damaged[index] = word;
            let Ok(program) = Program::new(&damaged, 1) else { continue };
            let request = Request::new(Mode::Search, Text::Latin1(b"abcbcd"));
            if let Ok(Some(found)) = matcher.run(&program, request, &mut || true) {
                assert!(found.whole().start <= found.whole().end && found.whole().end <= 6);
            }
        }
    }
}
