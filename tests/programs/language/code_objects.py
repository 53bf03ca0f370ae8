import dis
import marshal
import types

FIELDS = """argcount posonlyargcount kwonlyargcount nlocals stacksize flags code consts names varnames filename name
qualname firstlineno linetable exceptiontable freevars cellvars""".split()


def rebuilt(code):
    constants = tuple(rebuilt(each) if isinstance(each, types.CodeType) else each for each in code.co_consts)
    return types.CodeType(*(constants if name == "consts" else getattr(code, "co_" + name) for name in FIELDS))


def sample(a, *, b=2):
    try:
        return [(lambda: a + item)() for item in range(b)], 1 / a
    except ZeroDivisionError as error:
        return error.__traceback__.tb_lineno - sample.__code__.co_firstlineno


for code in rebuilt(sample.__code__), marshal.loads(marshal.dumps(sample.__code__)):
    function = types.FunctionType(code, globals())
    print(code == sample.__code__, function(1, b=2), function(0, b=0))
print(types.FunctionType(sample.__code__.replace(co_firstlineno=sample.__code__.co_firstlineno + 5), globals())(0, b=0))

print([each.argval for each in dis.get_instructions(sample) if each.opname == "LOAD_GLOBAL"])
print(list(dis._find_imports(compile("import a.b\nfrom ..c import d", "", "exec"))))
print(dis.code_info(sample).splitlines()[2], t"{ sample.__name__ = }".interpolations[0].expression)

loop = ([], {})
loop[0].append(loop)
loop[1]["key"] = loop
copy = marshal.loads(marshal.dumps(loop))
print(copy[0][0] is copy, copy[1]["key"] is copy)
