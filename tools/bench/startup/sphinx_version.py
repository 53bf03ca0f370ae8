"""What `sphinx-build --version` runs. With `-m sphinx`, the output would hold the interpreter's name."""

from sphinx.cmd.build import main

main(["--version"])
