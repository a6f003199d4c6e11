#!/usr/bin/env python3
"""Measures many loops in one repository, from outside, with a scripted agent.

    benches/fleet.py target/release/loopui [PART…]

Prints the rows of a Markdown table. Linux only.
"""

import json
import subprocess
from pathlib import Path

from loop import Project, Rows, main, project

LOOPS = 50
NO_PROGRESS = 10
# Each loop is to write the file `done`. One in five never does, and so ends at a wall.
PLAN = '{"plans": [{"title": "Again", "checks": ["C1"], "steps": ["Try again"]}]}'
AGENT = f"""case $LOOPUI_ROLE-$PWD in
plan-*) echo '{PLAN}' >"$LOOPUI_REPLY" ;;
build-*[05]) ;;
build-*) sleep "${{THINK:-0}}"; basename "$PWD" >done ;;
esac"""


def queue(p: Project, loops: int) -> None:
    for n in range(loops):
        p.seconds(p.loopui, "new", f"Goal {n}", "--check", "test -s done", "--worktree", f"w{n}")


def drive(p: Project, jobs: int) -> float:
    return p.seconds(
        p.loopui, "run", "--all", f"--jobs={jobs}", "--agent-cmd", AGENT, code=NO_PROGRESS
    )


def printed(p: Project, *arguments: str) -> str:
    return subprocess.check_output([p.loopui, *arguments], cwd=p.root, env=p.env, text=True)


def fifty(loopui: Path) -> Rows:
    with project(loopui) as p:
        p.contract.unlink()
        queue(p, LOOPS)
        drive(p, jobs=2)
        if len(json.loads(printed(p, "list", "--json"))) != LOOPS:
            raise SystemExit("the list lacks a loop")
        yield f"`list --json`, {LOOPS} loops", f"{p.median_ms(p.loopui, 'list', '--json'):.0f} ms"


def eight(loopui: Path) -> Rows:
    seconds, endings = {}, {}
    for jobs in (1, 8):
        with project(loopui) as p:
            p.contract.unlink()
            p.env["THINK"] = "2"
            queue(p, 8)
            seconds[jobs] = drive(p, jobs)
            endings[jobs] = [
                (
                    [loop[field] for field in ("name", "state", "round", "turns", "tasks")],
                    [check["result"] for check in loop["checks"]],
                    printed(p, "diff", "--loop", loop["name"]) if loop["state"] == "done" else "",
                )
                for loop in json.loads(printed(p, "list", "--json"))
            ]
    same = sum(one == other for one, other in zip(endings[1], endings[8], strict=True))
    yield "Eight loops side by side that end as they do one by one", f"{same} of 8"
    yield "Their time, one by one → side by side", f"{seconds[1]:.1f} → {seconds[8]:.1f} s"


if __name__ == "__main__":
    main(__doc__, fifty, eight)
