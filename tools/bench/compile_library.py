"""Prints the seconds that compile() takes over every module under a folder. Reading them is not timed."""

import os
import sys
from time import perf_counter

SKIPPED_FOLDERS = {"test", "tests", "idle_test", "site-packages"}


def read_sources(root: str) -> list[tuple[str, bytes]]:
    sources = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(set(subfolders) - SKIPPED_FOLDERS)
        for name in sorted(names):
            if name.endswith(".py"):
                path = os.path.join(folder, name)
                with open(path, "rb") as file:
                    sources.append((path, file.read()))
    return sources


def main(root: str) -> None:
    sources = read_sources(root)
    if not sources:
        sys.exit(f"no Python files under {root}")
    start = perf_counter()
    for path, source in sources:
        compile(source, path, "exec", dont_inherit=True)
    print(perf_counter() - start)


if __name__ == "__main__":
    main(sys.argv[1])
