"""Gathers the licences and notices of all that is linked into pyvm or embedded in it.

Usage: notices.py CARGO PLATFORM FOLDER
"""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[2]
LIBRARY = "rustpython-pylib"
NOTICE = re.compile(r"(?i)((psf-|un)?licen[cs]e|copying|copyright|notice)\b(?!.*\.(sh|py|rs)$)")
# These cover a crate's build tools and commands, or are an alternative that pyvm does not take.
NOT_LINKED = re.compile(r"GPL|BUILDTOOLS|^zstd/COPYING$")
PREFACE = """\
pyvm contains the works below. Each one's licence and notices are in the folder of its name.
Its tables of characters derive from the Unicode Character Database, (c) Unicode, Inc., under the Unicode License v3.

"""


def output(*command: str) -> str:
    return subprocess.run(command, cwd=PROJECT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def shipped_crates(cargo: str, platform: str) -> list[dict[str, Any]]:
    options = f"--locked --target {platform} -p pyvm -p pyvm-capi --edges normal,no-proc-macro --prefix none"
    linked = {tuple(line.split()[:2]) for line in output(cargo, "tree", *options.split()).splitlines()}
    metadata = json.loads(output(cargo, "metadata", "--locked", "--format-version=1", "--filter-platform", platform))
    return [
        crate
        for crate in metadata["packages"]
        if crate["source"] and (crate["name"] == LIBRARY or (crate["name"], "v" + crate["version"]) in linked)
    ]


def notices_in(crate: dict[str, Any]) -> dict[str, bytes]:
    root, found = Path(crate["manifest_path"]).parent, {}
    for path in sorted(root.rglob("*")):
        name = path.relative_to(root).as_posix()
        if path.is_file() and NOTICE.match(path.name) and not NOT_LINKED.search(name):
            found[name] = path.read_bytes()
        elif path.suffix == ".whl" and path.parent.name == "_bundled":
            with zipfile.ZipFile(path) as wheel:
                found |= {entry: wheel.read(entry) for entry in wheel.namelist() if ".dist-info/licenses/" in entry}
    if found:
        return found
    # A crate that was published without its licence's text names the licence and the authors.
    if "MIT" not in (crate["license"] or "").split(" OR ") or not crate["authors"]:
        sys.exit(f"{crate['name']} comes with no licence text")
    holders = ", ".join(author.partition(" <")[0] for author in crate["authors"])
    return {"LICENSE": re.sub(r"Copyright .*", f"Copyright (c) {holders}", (PROJECT / "LICENSE").read_text()).encode()}


def main(cargo: str, platform: str, folder: Path) -> None:
    index = []
    for crate in shipped_crates(cargo, platform):
        work = f"{crate['name']}-{crate['version']}"
        for name, text in notices_in(crate).items():
            (folder / work / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / work / name).write_bytes(text)
        terms = "CPython's library, PSF-2.0, with pip, MIT" if crate["name"] == LIBRARY else crate["license"]
        index.append(f"{work}: {terms} {crate['repository'] or ''}".rstrip())
    (folder / "rust").mkdir()
    shutil.copy(
        Path(output("rustc", "--print=sysroot").strip(), "share/doc/rust/COPYRIGHT-library.html"), folder / "rust"
    )
    index.append("rust: Rust's standard library, MIT OR Apache-2.0 https://github.com/rust-lang/rust")
    (folder / "README.txt").write_text(PREFACE + "\n".join(sorted(index)) + "\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
