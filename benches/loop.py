#!/usr/bin/env python3
"""Measures loopui's own cost in a loop, from outside, on scratch projects with a scripted agent.

    benches/loop.py target/release/loopui [PART…]

Prints the rows of a Markdown table. Linux only.
"""

import argparse
import contextlib
import itertools
import json
import os
import random
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from panebench import FIRST_ECHO, Terminal, cpu_seconds, megabytes, tagged

Rows = Iterator[tuple[str, str]]

BUILD = 'echo "$EPOCHREALTIME" >>"$HOME/turns"; echo "$LOOPUI_TASK" >last'
CHECK = "test -s last"


class Project:
    """A repository with a contract, in a home of its own."""

    def __init__(self, loopui: Path, home: Path, files: int, checks: int, tasks: int) -> None:
        self.loopui, self.home, self.root = str(loopui), home, home / "project"
        self.contract = self.root / ".forge/loop.md"
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
        for number in range(files):
            self.write(f"src/{number // 100}/{number}.txt", f"file {number}\n" * 20)
        self.write(".gitignore", ".forge/\n")
        self.write(".loopui.toml", "keep_awake = false\nnotify.desktop = false\n")
        identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        for step in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "start"]):
            self.seconds("git", "-c", "gc.auto=0", *identity, *step)
        lines = ["# LOOP — Goal", "wall: none", "doubts: hold", ""]
        lines += ["## Stop-condition checks (ALL must pass)"]
        lines += [f"- [ ] C{n + 1}. `{CHECK} -a {n} -ge 0`" for n in range(checks)]
        lines += ["", "## Tasks", *(f"- task-{n:04}" for n in range(tasks))]
        self.write(self.contract, "\n".join(lines) + "\n")
        for n in range(tasks):
            plan = f"<!-- forge-slug: task-{n:04} -->\n# Task {n}\n\n## Verify\n- C1\n"
            self.write(f".forge/backlog/task-{n:04}.md", plan)

    def write(self, path: str | Path, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def seconds(self, *command: str, code: int = 0, given: str = "") -> float:
        start = time.perf_counter()
        done = subprocess.run(
            command,
            cwd=self.root,
            env=self.env,
            input=given,
            text=True,
            capture_output=True,
            check=False,
        )
        if done.returncode != code:
            raise SystemExit(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return time.perf_counter() - start

    def median_ms(self, *command: str, times: int = 51, given: str = "") -> float:
        return 1000 * statistics.median(self.seconds(*command, given=given) for _ in range(times))

    def task_ms(self) -> float:
        """The median time from one turn's start to the next, less the agent's and the check's."""
        starts = [float(line) for line in (self.home / "turns").read_text().split()]
        gap = statistics.median(later - earlier for earlier, later in itertools.pairwise(starts))
        return 1000 * gap - sum(self.median_ms("bash", "-c", each) for each in (BUILD, CHECK))


@contextlib.contextmanager
def project(loopui: Path, files: int = 200, checks: int = 1, tasks: int = 1) -> Iterator[Project]:
    with tempfile.TemporaryDirectory(prefix="loopui-bench-") as home:
        yield Project(loopui, Path(home), files, checks, tasks)


def on_screen(p: Project, name: str, *flags: str) -> Rows:
    """With a screen open on a halted loop: its CPU, and how soon a save of its contract shows."""
    setting = [f"{key}={value}" for key, value in p.env.items()]
    unset = ["-u", "XDG_STATE_HOME", "-u", "XDG_CONFIG_HOME"]
    command = ["env", *unset, *setting, p.loopui, "-C", str(p.root), *flags]
    terminal = Terminal(shlex.join(command), p.home.name)
    try:
        terminal.ask(b"", "halted", 10)
        terminal.drain(1)
        processes = tagged(p.home.name)
        before = cpu_seconds(processes)
        terminal.drain(10)
        used = 1000 * (cpu_seconds(processes) - before)
        yield f"CPU at a wall, {name} open", f"{used:.2f} ms in 10 s"
        text, times = p.contract.read_text(), []
        for marker in map(chr, range(FIRST_ECHO, FIRST_ECHO + 200)):
            terminal.drain(random.uniform(0.02, 0.04))
            p.write("saved", text.replace("Goal", marker, 1))
            start = time.perf_counter()
            (p.root / "saved").rename(p.contract)
            terminal.ask(b"", marker, 10)
            times.append(1000 * (time.perf_counter() - start))
        yield f"A saved `loop.md` to the {name}, p99", f"{sorted(times)[197]:.1f} ms"
    finally:
        os.close(terminal.fd)
        os.waitpid(terminal.pid, 0)


def screen(loopui: Path) -> Rows:
    with project(loopui, checks=5, tasks=10) as p:
        p.seconds(p.loopui, "halt")
        yield from on_screen(p, "screen", "--agent-cmd", "true")


def overview(loopui: Path) -> Rows:
    with project(loopui, files=20) as p:
        for number in range(49):
            p.seconds(p.loopui, "new", "Other", "--check", CHECK, "--worktree", f"w{number}")
        p.seconds(p.loopui, "halt")
        yield from on_screen(p, "overview of 50 loops", "--all")


def task(loopui: Path) -> Rows:
    for files in (200, 50_000):
        with project(loopui, files=files, tasks=21) as p:
            status = p.median_ms("git", "status", "--porcelain", times=11)
            p.seconds(p.loopui, "run", "--agent-cmd", BUILD)
            yield (
                f"Own time for a task, {files:,} files",
                f"{p.task_ms():.0f} ms (`git status`: {status:.0f} ms)",
            )


def moved(loopui: Path) -> Rows:
    with project(loopui, files=100_000) as p:
        p.seconds(p.loopui, "run", "--agent-cmd", f"mv src lib; {BUILD}")
        report = p.median_ms(p.loopui, "report", times=5)
        yield "`report` after a turn that moved 100,000 files", f"{report / 1000:.1f} s"


def sandbox(loopui: Path) -> Rows:
    """A task is one turn and one check."""
    costs = []
    for enabled in ("false", "true"):
        with project(loopui, tasks=41) as p:
            (p.home / "turns").touch()
            settings = f"[sandbox]\nenabled = {enabled}\nwrite = ['~/turns']\n"
            p.write(p.home / ".config/loopui/config.toml", settings)
            p.seconds(p.loopui, "run", "--agent-cmd", BUILD)
            costs.append(p.task_ms())
    yield "What the sandbox adds to a turn or a check", f"{(costs[1] - costs[0]) / 2:.1f} ms"


def commands(loopui: Path) -> Rows:
    with project(loopui, checks=5, tasks=10) as p:
        p.seconds(p.loopui, "run", "--once", "--agent-cmd", BUILD, code=3)
        call = {"tool_name": "Bash", "tool_input": {"command": "cargo test && git status"}}
        given = json.dumps({"hook_event_name": "PreToolUse", **call})
        yield "`loopui status`", f"{p.median_ms(p.loopui, 'status'):.1f} ms"
        yield "`loopui hook`", f"{p.median_ms(p.loopui, 'hook', given=given):.1f} ms"
        yield "`true`, for the cost of starting anything", f"{p.median_ms('true'):.1f} ms"


def scale(loopui: Path) -> Rows:
    costs = []
    for checks, tasks in ((20, 200), (200, 2000)):
        with project(loopui, checks=checks, tasks=tasks) as p:
            once = (p.loopui, "run", "--once", "--agent-cmd", BUILD)
            step = 1000 * statistics.median(p.seconds(*once, code=3) for _ in range(5))
            costs.append((step, p.median_ms(p.loopui, "status")))
    for name, small, large in zip(("run --once", "status"), *costs, strict=True):
        figures = f"{small:.1f} → {large:.1f} ms ({large / small:.1f}×)"
        yield f"`{name}`, 20 → 200 checks and 200 → 2,000 tasks", figures


def night(loopui: Path) -> Rows:
    """2,000 turns of half a megabyte each. The agent waits at two of them, to be measured."""
    flood = "yes 'a line of output, about as long as those that an agent prints' | head -c 500000"
    wait = 'case $LOOPUI_TASK in task-0099 | task-1999) cat "$HOME/gate";; esac'
    with project(loopui, tasks=2000) as p:
        os.mkfifo(p.home / "gate")
        command = [p.loopui, "run", "--agent-cmd", f"{BUILD}; {flood}; {wait}"]
        with subprocess.Popen(command, cwd=p.root, env=p.env, stdout=subprocess.DEVNULL) as drive:
            for turn in (100, 2000):
                with (p.home / "gate").open("w"):
                    time.sleep(0.5)
                    memory = megabytes([drive.pid], "status", "VmRSS")
                    held = [len(os.listdir(f"/proc/{drive.pid}/{each}")) for each in ("fd", "task")]
                    state = (p.home / ".local/state").rglob("*")
                    disk = sum(each.lstat().st_blocks for each in state) / 2048
                figures = f"{memory:.1f} MB, {held[0]} descriptors, {held[1]} threads"
                yield f"At turn {turn:,}", f"{figures}, {disk:.1f} MB of state on disk"
                time.sleep(0.5)
        if drive.returncode:
            raise SystemExit(f"the night ended with {drive.returncode}")


def main(description: str | None, *known: Callable[[Path], Rows]) -> None:
    parts = {part.__name__: part for part in known}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("loopui", type=lambda path: Path(path).resolve(), help="a release build")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    print("| Measure | Figure |\n| --- | --- |")
    for name in options.parts or parts:
        for measure, figure in parts[name](options.loopui):
            print(f"| {measure} | {figure} |", flush=True)


if __name__ == "__main__":
    main(__doc__, screen, overview, task, moved, sandbox, commands, scale, night)
