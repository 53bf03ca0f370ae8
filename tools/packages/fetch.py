"""Fills a folder with one package's source, and with a site folder that holds it and what its tests need.

Usage: CPYTHON fetch.py NAME FOLDER. Binary extensions are deleted, so that every interpreter runs the same code.
"""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PYTEST = "iniconfig==2.3.1 packaging==26.4 pluggy==1.7.0 pygments==2.21.1 pytest==9.2.0"
PIP = [sys.executable, "-m", "pip", "--quiet"]


def from_pypi(name: str, version: str, folder: Path) -> Path:
    subprocess.run([*PIP, "download", "--no-deps", "--no-binary", name, f"{name}=={version}"], cwd=folder, check=True)
    return next(folder.glob("*.tar.gz"))


def from_debian(name: str, version: str, release: str, folder: Path) -> Path:
    """The package lists are kept apart, so the machine's own apt state is left as it is."""
    for part in ("lists/partial", "cache", "none"):
        (folder / part).mkdir(parents=True)
    keys = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (folder / "sources.list").write_text(f"deb-src [signed-by={keys}] http://deb.debian.org/debian {release} main\n")
    places = {"Etc::sourcelist": "sources.list", "Etc::sourceparts": "none", "State::lists": "lists", "Cache": "cache"}
    apt = [
        "apt-get",
        "-qq",
        "-oAPT::Sandbox::User=root",
        *(f"-oDir::{key}={folder / to}" for key, to in places.items()),
    ]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "source", "--download-only", name], cwd=folder, check=True)
    return next(folder.glob(f"{name}_{version}.orig.tar.*z"), None) or sys.exit(f"{release} has no {name} {version}")


def main(name: str, folder: Path) -> None:
    package = tomllib.loads(Path(__file__).with_name("packages.toml").read_text())[name]
    version, release = package["version"], package.get("debian")
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        archive = from_debian(name, version, release, work) if release else from_pypi(name, version, work)
        shutil.unpack_archive(archive, work / "unpacked", filter="data")
        shutil.move(next((work / "unpacked").iterdir()), folder / "source")

    # Of two versions of one package, the later is taken.
    wanted = {
        each.partition("==")[0]: each for each in f"{PYTEST} {package.get('needs', '')} {name}=={version}".split()
    }
    options = ["--no-deps", "--no-compile", "--root-user-action=ignore", f"--target={folder / 'site'}"]
    subprocess.run([*PIP, "install", *options, *wanted.values()], cwd=folder / "source", check=True)
    for extension in (folder / "site").rglob("*.so"):
        extension.unlink()
    for module in package.get("empty", []):
        (folder / "site" / f"{module}.py").touch()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
