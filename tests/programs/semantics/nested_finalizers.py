"""What a finalized object releases is finalized before its neighbours, and at once."""


class Noisy:
    def __init__(self, name, *children):
        self.name, self.children = name, children

    def __del__(self):
        print("finalized", self.name)


class Tidy(Noisy):
    def __del__(self):
        self.children = None
        print("tidied", self.name)


class Link:
    finalized = 0

    def __init__(self, rest):
        self.rest = rest

    def __del__(self):
        Link.finalized += 1


pair = [Noisy("first"), Noisy("second", Noisy("child", Noisy("grandchild")))]
del pair
pair = [Noisy("first"), Tidy("second", Noisy("child"))]
del pair

chain = None
for _ in range(20_000):
    chain = Link(chain)
del chain
print(Link.finalized)
