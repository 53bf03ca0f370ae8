"""A small scripting language: its scanner, parser and tree-walking evaluator."""

from typing import NamedTuple

SOURCE = """
let gold = 0 let day = 0
while day < 40 { let price = (day * 7 + 3) / 2
    if gold > price { let gold = gold - price / 3 } let gold = gold + day let day = day + 1 }
"""
PRECEDENCE = {"<": 1, ">": 1, "+": 2, "-": 2, "*": 3, "/": 3}


class Token(NamedTuple):
    kind: str
    text: str


def scan(source: str) -> list[Token]:
    tokens, position = [], 0
    while position < len(source):
        character, start = source[position], position
        position += 1
        if character == " " or character == "\n":
            continue
        if character in "{}()=<>+-*/":
            tokens.append(Token("mark", character))
            continue
        while position < len(source) and source[position].isalnum():
            position += 1
        tokens.append(Token("number" if "0" <= character <= "9" else "name", source[start:position]))
    return [*tokens, Token("end", "")]


class Node:
    def run(self, scope: dict[str, int]) -> int:
        raise NotImplementedError


class Atom(Node):
    def __init__(self, token: Token) -> None:
        self.name = token.text
        self.value = int(token.text) if token.kind == "number" else None

    def run(self, scope: dict[str, int]) -> int:
        return scope[self.name] if self.value is None else self.value


class Binary(Node):
    def __init__(self, operator: str, left: Node, right: Node) -> None:
        self.operator = operator
        self.left = left
        self.right = right

    def run(self, scope: dict[str, int]) -> int:
        left, right = self.left.run(scope), self.right.run(scope)
        match self.operator:
            case "+":
                return left + right
            case "-":
                return left - right
            case "*":
                return left * right
            case "/":
                return left // right
        return left < right if self.operator == "<" else left > right


class Let(Node):
    def __init__(self, name: str, value: Node) -> None:
        self.name = name
        self.value = value

    def run(self, scope: dict[str, int]) -> int:
        scope[self.name] = self.value.run(scope)
        return 0


class Guarded(Node):
    def __init__(self, test: Node, body: list[Node], repeats: bool) -> None:
        self.test = test
        self.body = body
        self.repeats = repeats

    def run(self, scope: dict[str, int]) -> int:
        while self.test.run(scope):
            for statement in self.body:
                statement.run(scope)
            if not self.repeats:
                break
        return 0


class Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.position = 0

    def peek(self) -> Token:
        return self.tokens[self.position]

    def take(self, expected: str | None = None) -> Token:
        token = self.peek()
        if expected is not None and token.text != expected:
            raise SyntaxError(f"expected {expected}, not {token.text}")
        self.position += 1
        return token

    def expression(self, floor: int = 0) -> Node:
        token = self.take()
        left = self.expression() if token.text == "(" else Atom(token)
        if token.text == "(":
            self.take(")")
        while PRECEDENCE.get(self.peek().text, 0) > floor:
            operator = self.take().text
            left = Binary(operator, left, self.expression(PRECEDENCE[operator]))
        return left

    def block(self) -> list[Node]:
        statements: list[Node] = []
        while (word := self.take().text) not in ("}", ""):
            if word == "let":
                name = self.take().text
                self.take("=")
                statements.append(Let(name, self.expression()))
            else:
                test = self.expression()
                self.take("{")
                statements.append(Guarded(test, self.block(), word == "while"))
        return statements


def main() -> None:
    scope: dict[str, int] = {}
    for _ in range(4000):
        for statement in Parser(scan(SOURCE)).block():
            statement.run(scope)
    print(scope)


main()
