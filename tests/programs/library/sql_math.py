"""SQL's mathematical functions, on arguments of each kind, and where a schema uses them."""

import sqlite3

database = sqlite3.connect(":memory:")


def results(call, rows):
    found = (database.execute(f"select {call}", row).fetchone()[0] for row in rows)
    return [float(f"{value:.12g}") if isinstance(value, float) else value for value in found]


ONE = [(0,), (1,), (-2.5,), (0.5,), (2**62 + 1,), ("8",), ("2.5",), ("x",), (b"1",), (None,)]
for name in """ceil ceiling floor trunc sqrt exp degrees radians sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh ln log log10 log2""".split():
    print(name, results(f"{name}(?)", ONE))

TWO = [(2, 8), (1, 8), (0.5, 8), (2, 0), (0, -1), (-7, 2), (-8, 0.5), ("3", "9"), (2, "x"), (None, 1)]
for name in ["log", "atan2", "mod", "pow", "power"]:
    print(name, results(f"{name}(?, ?)", TWO))

database.executescript("""
    pragma trusted_schema = off;
    create table circles(radius, area as (pi() * pow(radius, 2)));
    create index by_size on circles(floor(radius));
    insert into circles values(2);
""")
print(results("area from circles", [()]))
database.create_function("sqrt", 1, lambda x: "replaced")
print(results("sqrt(4)", [()]))
