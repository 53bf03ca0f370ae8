"""A pattern means the same whether it is compiled from its text or from the tree that `re._parser` makes of that."""

import random
import re
import sys
import warnings

PIECES = r"""
    a b A k s ß é É σ ς Σ ſ ı İ € 𐐀 1 _ - , ] } { # . ^ $ | | ( ( ) ) ) (?: (?: (?P<n> (?P<m> (?P=n) (?= (?! (?<=
    (?<! (?> (?#c) (?i) (?x) (?a) (?u) (?s) (?i: (?-i: (?a: (?u: (?ms-x: (?x: (?(1) * * + + ? ? *? ++ {2} {1,2} {,1}
    {2,} {,} {} {2,1} \d \D \w \W \s \S \b \B \A \Z \z \1 \2 \0 \07 \101 \8 \777 \n \t \. \\ \x61 \x6 \u20ac
    \U00010400 \q \ [ [^ [ab] [^a] [a-c] [^a-z] [A-Z_] []a] [a-] [-a] [\w-] [\d\s] [\s\S] [^\s\S] [\b] [\1] [b-a]
    [\w-a] [a--] [a&&] [[a] [À-ſ] [α-ω€] [k-s]
""".split() + [" ", "\n"]
FLAGS = [0, 0, 0, re.I, re.I, re.M | re.S, re.X, re.A, re.A | re.I, re.U, re.A | re.U]
LETTERS = "aaabbABkKsSßéÉσςΣſıİi€𐐀𐐨\u212a1_-,{}] \n\b\1"


def outcome(prepare, source, flags, subjects):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            pattern = re._compiler.compile(prepare(source, flags), flags)
        except (re.PatternError, ValueError) as error:
            return str(error)
    found = [[match.regs for match in pattern.finditer(subject)] for subject in subjects]
    return pattern.flags, pattern.groups, dict(pattern.groupindex), len(warned), found


rolls, valid, count = random.Random(1), 0, int(sys.argv[1]) if sys.argv[1:] else 1500
for _ in range(count):
    source, flags = "".join(rolls.choices(PIECES, k=rolls.randint(1, 6))), int(rolls.choice(FLAGS))
    source += ")" * (source.count("(") - source.count(")"))
    subjects = ["".join(rolls.choices(LETTERS, k=12)) for _ in range(3)] + [source]
    if rolls.random() < 0.2:
        source, subjects = source.encode(), [subject.encode() for subject in subjects]
    expected = outcome(re._parser.parse, source, flags, subjects)
    assert outcome(lambda text, _: text, source, flags, subjects) == expected, (source, flags)
    valid += not isinstance(expected, str)
print(valid)
print(re.compile(r"(?P<word>\w+)(x)?(?P<rest>.*)").match("ab cd").groupdict(), re.compile("(?ia)a", re.M))
