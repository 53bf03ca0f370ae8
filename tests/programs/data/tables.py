import cmath
import csv
import io
import statistics
from collections import OrderedDict

lines = ['a,"b ""c""",\r\n', '"two\n', 'lines",é€\n', "\n"]
print(list(csv.reader(lines)), list(csv.reader(['1,"2",'], quoting=csv.QUOTE_STRINGS)))
out = io.StringIO()
csv.writer(out).writerows([["a,b", 'q"', None, 1.5], [""]])
csv.writer(out, quoting=csv.QUOTE_NONE, escapechar="\\", delimiter=";").writerow(["a;b", "c\\"])
print(repr(out.getvalue()))
try:
    next(csv.reader(['"a"b'], strict=True))
except csv.Error as error:
    print(error)

print(cmath.sqrt(-4), cmath.sqrt(complex(-4, -0.0)), cmath.exp(complex("-inf+infj")), cmath.polar(1j), cmath.acos(2))
print(statistics.NormalDist(1, 2).inv_cdf(0.975), statistics.NormalDist().inv_cdf(1e-20))

queue = OrderedDict.fromkeys(range(40))
for turn in range(500):
    queue.move_to_end(turn * 7 % 40, last=turn % 3 == 0)
    if turn % 50 == 0:
        key, _ = queue.popitem(last=False)
        queue[key] = turn
print(list(queue), next(reversed(queue.items())), queue == OrderedDict(reversed(queue.items())))
try:
    for key in queue:
        queue.move_to_end(key)
except RuntimeError as error:
    print(error)
