"""One expansion by SymPy."""

import sympy

x, y = sympy.symbols("x y")
print(sympy.expand((x + y) ** 3))
