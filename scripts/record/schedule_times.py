"""Records how dateutil and croniter, which Salt's scheduler uses, read times. Writes fixtures/schedule-times.json."""

import json
from datetime import datetime
from pathlib import Path

from croniter import croniter
from dateutil import parser

TODAY = datetime(2026, 6, 3)

TIMES = """5pm|5:00pm|5:00 PM|12am|12:30 p.m.|17:00|7:05:09|17h30|13pm|24:00|5:61|Monday 5:00pm|wed 3PM
5pm on Friday|Sunday|2026-12-31|2026-12-31 23:59|2026-12-31T23:59:58|2026-12-31T23:59:58.5
2027/1/2 3:04|20261231|20261231T235958|12/31/2026 11:59pm|31/12/2026|1/2/27|02.01.2027|12-31-2026|7/4
2026-02-30|March 3|3 March 2027|March 3rd, 2027 at 4pm|3rd of March|3-Mar-2027 10:00|2027-Mar-03
Sept 9 9am|Tue, 05 Jan 2027 10:00:00|December 2027|15|15th 6am|soon|tomorrow"""

CRONS = """*/15 * * * *|0 3 * * *|30 2,14 * * 1-5|0 0 1 * mon|0 0 * * 7|0 9 * jan,jul sat|0 0 L * *|0 0 * * 5#2
5/20 * * * *|0 8-18/5 * * *|0 0 29 2 *|* * * * * */20|0 0 1 1 * 30 2030-2040|@hourly|@daily|@midnight
@weekly|@monthly|@yearly|0 0 ? * 2|0 0 * * fri-mon|0 22-2 * * *|0 20-4/3 * * *|0 0 30-2 nov-feb *
0 0 * * 5-0|0 0 * * L5|60 * * * *|* * * *|often"""


def items(text: str) -> list[str]:
    return text.replace("\n", "|").split("|")


def time_of(text: str) -> str | None:
    try:
        return str(parser.parse(text, default=TODAY).replace(microsecond=0).isoformat())
    except ValueError:
        return None


def runs_of(expression: str) -> list[str] | None:
    try:
        runs = croniter(expression, TODAY)
        return [runs.get_next(datetime).isoformat() for _ in range(5)]
    except ValueError:
        return None


recording = {
    "today": TODAY.isoformat(),
    "times": {text: time_of(text) for text in items(TIMES)},
    "crons": {expression: runs_of(expression) for expression in items(CRONS)},
}
Path("fixtures/schedule-times.json").write_text(json.dumps(recording, indent=1) + "\n")
