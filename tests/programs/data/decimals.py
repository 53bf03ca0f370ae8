import decimal
from decimal import Decimal, localcontext
from fractions import Fraction

price = Decimal(" 1_234.565 ")
print(price.quantize(Decimal("0.01")), price.quantize(Decimal("0.01"), decimal.ROUND_HALF_UP), f"{price:>+14,.2f}")
print(Decimal(1) / 7, Decimal(10) ** 40 + Decimal("1E-999"), divmod(Decimal("-7.5"), 2), Decimal("1.10") * 3)
print(Decimal(2).sqrt(), Decimal(2).ln(), Decimal(1).exp(), Decimal(4) ** Decimal("0.5"), Decimal("1.1") ** -3)
print(Decimal(0.1), hash(Decimal("2.5")) == hash(2.5), Decimal("0.75") == Fraction(3, 4), round(Decimal("2.5")))
print(Decimal("123E+5").to_eng_string(), Decimal("-sNaN7").as_tuple(), Decimal("1.50").as_integer_ratio())
with localcontext(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX) as context:
    print(Decimal(1) / 1024, Decimal(3) ** 100, context.flags is context.flags)
with localcontext(prec=3, Emin=-5, flags=[]) as context:
    print(Decimal("1.234E-6") * 1, context)
for action in (lambda: Decimal(1) / 0, lambda: Decimal("x"), lambda: Decimal("1E+999999") * 10):
    try:
        action()
    except ArithmeticError as error:
        print(repr(error))
