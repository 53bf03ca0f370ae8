import pickle
from datetime import UTC, date, datetime, time, timedelta, timezone


def attempt(action):
    try:
        print(repr(action()))
    except Exception as error:
        print(type(error).__name__, error)


print(date(2024, 2, 28) + timedelta(2), date(2021, 1, 3).isocalendar(), date.fromordinal(719163).ctime())
print(timedelta(weeks=1.5, microseconds=0.5), timedelta(microseconds=1.5), -timedelta(hours=1) / 7, timedelta(1) * 0.1)
moment = datetime.fromisoformat("2020-W53-5T23:59:59,25-03:30")
print(repr(moment), moment.astimezone(UTC), moment.timestamp(), f"{moment:%Y %j %b %f %:z %Z %%}")
print(moment == moment.astimezone(timezone(timedelta(hours=9))), len({moment, moment.astimezone(UTC)}))
print(pickle.loads(pickle.dumps(moment.replace(fold=1))).fold, time(1, 2, 3, 4000).isoformat("milliseconds"))
print(datetime.fromisoformat("1999-12-31 24:00"), datetime.fromtimestamp(-0.0000015, UTC))
attempt(lambda: date(2023, 2, 29))
attempt(lambda: date.max + timedelta(1))
attempt(lambda: timedelta.max * 2)
attempt(lambda: moment < moment.replace(tzinfo=None))
attempt(lambda: time.fromisoformat("12:3"))
attempt(lambda: date(2000, 1, 1) == datetime(2000, 1, 1))
