"""The hook that a team would write in Python, for the benchmark to time.

It reads the event and the settings, judges each command of the line, and appends a sealed,
chained record under a lock. It splits words where check-perf parses shell, so it does less.
"""

import fcntl
import json
import os
import shlex
import sys
import tomllib
import zlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

PROTECTED = [".perf-baseline.json", "baselines", "check-perf.toml", ".check-perf", ".claude"]
READERS = {"git", "head", "ls", "wc"}


def refusal(event: dict[str, Any], root: Path) -> str | None:
    settings = tomllib.loads((root / "check-perf.toml").read_text())["guard"]
    protected = [root / name for name in PROTECTED + settings["protect"]]
    words = shlex.shlex(event["tool_input"]["command"], posix=True, punctuation_chars=True)
    words.whitespace_split = True
    program = None
    for word in words:
        if word in {"|", "||", "&", "&&", ";"}:
            program = None
        elif program is None:
            program = word
        elif program not in READERS:
            path = Path(event["cwd"], word).resolve()
            if any(path.is_relative_to(place) for place in protected):
                return f"{word} is protected"
    return None


def record(root: Path, data: dict[str, Any]) -> None:
    with open(root / ".check-perf/journal.jsonl", "a+b") as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        journal.seek(max(0, journal.seek(0, os.SEEK_END) - 4096))
        lines = journal.read().splitlines()
        data["previous"] = json.loads(lines[-1])["checksum"] if lines else None
        text = json.dumps(data, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        sealed = {"checksum": f"{zlib.crc32(text.encode()):08x}", "data": data}
        journal.write(json.dumps(sealed).encode() + b"\n")


def main() -> int:
    event = json.load(sys.stdin)
    root = Path(os.environ["CLAUDE_PROJECT_DIR"]).resolve()
    why = refusal(event, root)
    call = {"kind": "call", "tool": event["tool_name"], "subject": event["tool_input"]["command"]}
    record(root, {"version": 1, "time": datetime.now(UTC).isoformat(), **call})
    if why:
        print(why, file=sys.stderr)
    return 2 if why else 0


if __name__ == "__main__":
    sys.exit(main())
