"""A small version store: it keeps edited files by their digests, shows what changed, and says who wrote each line."""

import difflib
import fnmatch
import hashlib
import json
import posixpath
import random
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

WORDS = "total count index value result item name size left right open close read write retry limit".split()
IGNORED = ["*.tmp", "build/*", "*/.cache"]


class Store:
    def __init__(self) -> None:
        self.objects: dict[str, bytes] = {}
        self.head: str | None = None

    def put(self, text: str) -> str:
        data = text.encode()
        digest = hashlib.sha1(data).hexdigest()
        if digest not in self.objects:
            self.objects[digest] = zlib.compress(data)
        return digest

    def get(self, digest: str | None) -> str:
        return zlib.decompress(self.objects[digest]).decode() if digest else ""

    def commit(self, author: str, files: dict[str, list[str]]) -> None:
        kept = (path for path in files if not any(fnmatch.fnmatch(path, pattern) for pattern in IGNORED))
        tree = {path: self.put("\n".join(files[path])) for path in kept}
        self.head = self.put(json.dumps({"parent": self.head, "author": author, "tree": tree}, sort_keys=True))

    def history(self) -> Iterator[dict[str, Any]]:
        digest = self.head
        while digest:
            commit = json.loads(self.get(digest))
            yield commit
            digest = commit["parent"]


def new_line(dice: random.Random) -> str:
    return "    " * dice.randrange(3) + "{} = {}({}, {})".format(*dice.sample(WORDS, 3), dice.randrange(100))


def main() -> None:
    dice, store = random.Random(9), Store()
    paths = [posixpath.join(folder, word + ".py") for folder in ("app", "lib/core", "build") for word in WORDS[:8]]
    files = {path: [new_line(dice) for _ in range(120)] for path in [*paths, "notes.tmp"]}
    for _ in range(2800):
        for path in dice.sample(paths, 3):
            start = dice.randrange(len(files[path]))
            files[path][start : start + dice.randrange(4)] = [new_line(dice) for _ in range(dice.randrange(4))]
        store.commit(f"author {dice.randint(1, 4)}", files)

    blame: dict[str, list[str]] = {}
    before: dict[str, str] = {}
    churn = Counter[str]()
    for commit in reversed(list(store.history())):
        for path, digest in commit["tree"].items():
            if before.get(path) == digest:
                continue
            old, new = store.get(before.get(path)).splitlines(), store.get(digest).splitlines()
            authors = []
            for action, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
                if action == "equal":
                    authors += blame[path][old_start:old_end]
                else:
                    authors += [commit["author"]] * (new_end - new_start)
                    churn[posixpath.dirname(path)] += old_end - old_start + new_end - new_start
            blame[path] = authors
        before = commit["tree"]
    print(store.head, len(store.objects), sorted(churn.items()))
    print(Counter(author for authors in blame.values() for author in authors).most_common())


main()
