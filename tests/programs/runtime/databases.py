import sqlite3
import threading

connection = sqlite3.connect(":memory:", detect_types=sqlite3.PARSE_DECLTYPES, check_same_thread=False)
sqlite3.register_adapter(complex, str)
sqlite3.register_converter("complex", lambda text: complex(text.decode()))
connection.execute("create table points(name text unique, place complex)")
with connection:
    connection.executemany("insert into points values(?, ?)", [("a", 1j), ("é", 2 + 0j)])
try:
    with connection:
        connection.execute("insert into points values('b', null)")
        connection.execute("insert into points values(:name, null)", {"name": "a"})
except sqlite3.IntegrityError as error:
    print(error.sqlite_errorname, error)

connection.row_factory = sqlite3.Row
print([dict(row) for row in connection.execute("select * from points")])
connection.row_factory = None
print(connection.execute("pragma foreign_keys").fetchone(), connection.execute("select sqrt(16)").fetchone())


class Joined(list):
    step = list.append

    def finalize(self):
        return "+".join(self)


connection.create_aggregate("joined", 1, Joined)
connection.create_function("twice", 1, lambda value: value * 2)
answers = set()


def ask():
    for _ in range(200):
        answers.add(connection.execute("select joined(twice(name)) from points").fetchone())


threads = [threading.Thread(target=ask) for _ in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(answers)

connection.close()
try:
    connection.execute("select 1")
except sqlite3.ProgrammingError as error:
    print(error)
