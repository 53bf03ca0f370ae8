import ast
import copy
import io
import symtable
import tokenize


class Rewrite(ast.NodeTransformer):
    def visit_Assert(self, node):
        call = ast.Call(ast.Name("print"), [ast.Constant((ast.unparse(node.test), frozenset({1}))), node.test])
        return ast.copy_location(ast.Expr(call), node)


source = "def f(a, /, *b, c=2):\n    assert a < c\n    return f'{a!r:>{c}}', 1 / a\nf(0)"
tree = ast.fix_missing_locations(ast.increment_lineno(Rewrite().visit(ast.parse(source)), 10))
try:
    exec(compile(tree, "<tree>", "exec"))
except ZeroDivisionError as error:
    print(error.__traceback__.tb_next.tb_next.tb_lineno)

for node in [
    ast.BoolOp(ast.And(), []),
    ast.Name("None"),
    ast.Name("x", ast.Store()),
    ast.Constant([]),
    ast.List([None]),
    ast.Call(ast.Pass()),
]:
    try:
        compile(ast.fix_missing_locations(ast.Expression(node)), "", "eval")
    except (TypeError, ValueError) as error:
        print(repr(error))

print(ast.dump(ast.parse("'%s!' % (__debug__,)", mode="eval", optimize=1)))
print(ast.dump(ast.parse("x = 1  # type: int\ny = 2  # type: ignore[z]", type_comments=True)))
print(ast.dump(ast.parse("(int, *str) -> None", mode="func_type")))
print(ast.dump(ast.parse("f'a{b = :c}'").body[0].value, include_attributes=True))
print(copy.replace(ast.Name("a"), id="b"), ast.Name.__doc__)

table = symtable.symtable("def f(a):\n    return lambda: a + b", "", "exec").lookup("f").get_namespace()
print(table.get_parameters(), table.get_children()[0].get_frees(), table.get_children()[0].get_globals())
print([(each.string, each.start) for each in tokenize.generate_tokens(io.StringIO("if é:\n  f'{a}'  # b").readline)])
