import gc
import sys


def make_cycle():
    cycle = []
    cycle.append(cycle)


phases = set()
gc.callbacks.append(lambda phase, facts: phases.add(phase))
for _ in range(200_000):
    make_cycle()
gc.callbacks.clear()
print("automatic collections are announced:", sorted(phases))


class Unlinking:
    def __init__(self):
        self.links = [[self]]

    def __del__(self):
        del self.links


gc.collect()
gc.set_debug(gc.DEBUG_SAVEALL)
make_cycle()
Unlinking()
gc.collect()
gc.set_debug(0)
print(gc.garbage)
gc.garbage.clear()

gc.freeze()
print(gc.get_freeze_count() > 0)
gc.unfreeze()
print(gc.get_freeze_count())

events = []
sys.addaudithook(lambda event, args: events.append(event))
open(__file__).close()
eval("1")
gc.get_referents(events)
print(events)
