"""A module whose body goes from making what lasts to making cycles does not let them pile up."""

import pathlib
import sys
import tempfile

BODY = """
class Cycle:
    alive = most = 0

    def __init__(self):
        self.own = self
        Cycle.alive += 1
        Cycle.most = max(Cycle.most, Cycle.alive)

    def __del__(self):
        Cycle.alive -= 1

kept = [[] for _ in range(40_000)]
for _ in range(600_000):
    Cycle()
"""

with tempfile.TemporaryDirectory() as folder:
    pathlib.Path(folder, "littering.py").write_text(BODY)
    sys.path.insert(0, folder)
    print(__import__("littering").Cycle.most < 300_000)
