"""Runs cases one after another in this process, and writes a line of JSON with what each one logged.

Usage: worker.py JOB RESULTS FIRST. A crash or a hang ends the process, and shows as a missing line.
"""

import json
import re
import resource
import signal
import sys
from typing import Any

job_path, results_path, first = sys.argv[1:]
with open(job_path, encoding="utf-8") as file:
    job = json.load(file)
prelude = compile(job["prelude"], "<prelude>", "exec")
resource.setrlimit(resource.RLIMIT_AS, (job["memory"], job["memory"]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

with open(results_path, "a", encoding="utf-8") as results:
    for source in job["cases"][int(first) :]:
        # The timer counts processor time, so that a busy machine fails no case. The alarm is for one that sleeps.
        signal.setitimer(signal.ITIMER_PROF, job["seconds"])
        signal.alarm(job["seconds"] * 10)
        log: list[str] = []
        namespace: dict[str, Any] = {"__name__": "case", "log": log}
        exec(prelude, namespace)
        try:
            exec(compile(source, "<case>", "exec"), namespace)
        except Exception as error:
            log.append(f"uncaught {type(error).__name__}")
        print(re.sub(" ?at ?0x[0-9a-f]+", "", json.dumps(log)), file=results, flush=True)
