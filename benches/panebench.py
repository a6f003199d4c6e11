#!/usr/bin/env python3
"""Black-box benchmark for any terminal pane host (Linux, stdlib only).

    panebench.py '{cmd}'                                  # no host: the physical limit
    panebench.py 'tmux -L bench -f /dev/null new {cmd}'

The template runs under /bin/sh on a PTY, 160x48 by default. `{cmd}` becomes the path of a
generated child script and `{dir}` a scratch directory. Prints one JSON line.
Markers are single rare characters, which a diffing renderer cannot split, and
none is used twice, so a repaint cannot pass for an answer.
"""

import argparse
import contextlib
import fcntl
import json
import os
import pty
import random
import re
import select
import shlex
import signal
import struct
import sys
import tempfile
import termios
import time
from pathlib import Path

COLS, ROWS = 160, 48
TAG = "PANEBENCH_TAG"
READY, DONE, FIRST_ECHO, MAX_SAMPLES = "Ж", "Ф", 0x1401, 300  # echoes: Canadian syllabics
WORKLOADS = ("plain", "sgr", "cjk", "redraw")
QUERY = re.compile(rb"\x1b(?:\[(?:[>=]?0?c|[56]n|>0?q|1[468]t|\?\d+\$p)|\]1[01];\?(?:\x07|\x1b\\))")
ANSWERS = {  # The kitty keyboard query gets silence, as on xterm; DA1 ends the wait for it.
    b"[c": b"[?62;22c", b"[0c": b"[?62;22c", b"[>c": b"[>1;10;0c", b"[>0c": b"[>1;10;0c",
    b"[5n": b"[0n", b"[6n": b"[1;1R", b"[>q": b"P>|bench\x1b\\", b"[>0q": b"P>|bench\x1b\\",
    b"[16t": b"[6;16;8t",
    b"]10;?": b"]10;rgb:ffff/ffff/ffff\x1b\\", b"]11;?": b"]11;rgb:0000/0000/0000\x1b\\",
}  # fmt: skip

# Keys: e = echo the next marker, f = flood once, g = flood until s. Row 1 holds the
# echo marker and lies outside the scroll region of `g`, so the flood cannot hide it.
# `g` starts on the last row: some emulators let cursor-up leave the region.
CHILD = r"""
import os, select, tty
def put(data):
    view = memoryview(data.encode() if isinstance(data, str) else data)
    while view:
        view = view[os.write(1, view):]
tty.setraw(0)
with open(f"{DIR}/pid", "w") as info:
    info.write(str(os.getpid()))
put(READY)
with open(f"{DIR}/load", "rb") as source:
    units = source.read().split(b"\0")
block, echo, turn, flooding = b"".join(units), FIRST_ECHO, 0, False
while True:
    if flooding and not select.select([0], [], [], 0)[0]:
        put(units[turn % len(units)])
        turn += 1
        continue
    key = os.read(0, 1)
    if key == b"e":
        put(f"\x1b7\x1b[1;1H{chr(echo)}\x1b8")
        echo += 1
    elif key == b"f":
        for _ in range(MB):
            put(block)
        put(f"\x1b[0m\r\n{DONE}")
    elif key == b"g":
        cols, rows = os.get_terminal_size()
        with open(f"{DIR}/pane", "w") as info:
            info.write(f"{cols}x{rows}")
        put(f"\x1b[2J\x1b[2;{rows}r\x1b[{rows};1H")
        flooding = True
    elif key in (b"s", b""):
        break
"""


def workload(name: str) -> list[bytes]:
    """About 1 MB of seeded output, in units of about 2 KB that end between sequences."""
    rng = random.Random(1)
    words = [
        "fn",
        "let",
        "match",
        "agent",
        "loop",
        "test",
        "passed",
        "src/main.rs",
        "Result",
        "compile",
        "ok",
        "42",
    ]
    if name == "cjk":
        words = ["日本語", "終端", "你好", "世界", "한국어", "🚀", "✅", "🎉", "テスト", "ok"]

    def line() -> str:
        picks = rng.choices(words, k=12)
        if name in ("sgr", "redraw"):
            picks = [f"\x1b[38;2;{rng.randrange(256)};120;200m{w}\x1b[0m" for w in picks]
        return " ".join(picks)

    units: list[bytes] = []
    while sum(map(len, units)) < 1_000_000:
        if name == "redraw":  # Ink erases its last frame line by line, then paints again.
            text = "\x1b[2K\x1b[1A" * 30 + "\x1b[G" + "".join(line() + "\r\n" for _ in range(30))
        else:
            text = "".join(line() + "\r\n" for _ in range(6 if name == "sgr" else 30))
        units.append(text.encode())
    return units


class Terminal:
    """The outer terminal: starts the host, drains it and answers its queries."""

    def __init__(self, command: str, tag: str, size: tuple[int, int] = (COLS, ROWS)) -> None:
        env = {k: v for k, v in os.environ.items() if not k.startswith(("TMUX", "ZELLIJ", "STY"))}
        env |= {TAG: tag, "TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
        self.tail, self.received = b"", 0
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
            os.execve("/bin/sh", ["sh", "-c", f"exec {command}"], env)

    def drain(self, seconds: float, marker: str = "") -> bool:
        """Read for `seconds`, or until `marker` shows; return whether it did."""
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            if not select.select([self.fd], [], [], left)[0]:
                break
            chunk = os.read(self.fd, 1 << 16)
            if not chunk:
                raise OSError("the host closed its terminal")
            data, old = self.tail + chunk, len(self.tail)
            self.tail, self.received = data[-24:], self.received + len(chunk)
            # Hosts ask while starting; scanning a whole flood would time this script instead.
            for query in QUERY.finditer(data) if self.received < 200_000 else ():
                body = query[0][1:].rstrip(b"\x07\x1b\\")
                answer = body[:-2] + b";0$y" if body.endswith(b"$p") else ANSWERS.get(body)
                if answer and query.end() > old:
                    os.write(self.fd, b"\x1b" + answer)
            if marker and marker.encode() in data:
                return True
        return False

    def ask(self, keys: bytes, marker: str, timeout: float) -> float:
        """Send `keys` and return the seconds until `marker` shows."""
        start = time.perf_counter()
        os.write(self.fd, keys)
        if not self.drain(timeout, marker):
            raise TimeoutError(f"no marker {marker!r} within {timeout} s of keys {keys!r}")
        return time.perf_counter() - start


def tagged(tag: str) -> list[int]:
    """Processes that inherited this run's tag, daemons included."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"{TAG}={tag}\0".encode() in (entry / "environ").read_bytes():
                found.append(int(entry.name))
    return found


def cpu_seconds(pids: list[int]) -> float:
    """Total CPU time, read from each process's CPU clock (see clock_getcpuclockid)."""
    total = 0.0
    for pid in pids:
        with contextlib.suppress(OSError):
            total += time.clock_gettime(~pid << 3 | 2)
    return total


def megabytes(pids: list[int], file: str, field: str) -> float:
    """Sum one kB field of a /proc file over `pids`."""
    total = 0
    for pid in pids:
        with contextlib.suppress(OSError):
            match = re.search(
                rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE
            )
            total += int(match[1]) if match else 0
    return total / 1024


def echo(term: Terminal, name: str, first: int, count: int, timeout: float) -> dict[str, float]:
    """Echo percentiles, with uneven pauses so that keys do not lock to a frame timer."""
    times = []
    for code in range(first, first + count):
        term.drain(random.uniform(0.02, 0.04))
        times.append(term.ask(b"e", chr(code), timeout) * 1000)
    times.sort()
    return {f"{name}_p{p}_ms": times[(count * p + 99) // 100 - 1] for p in (50, 99)}


def measure(args: argparse.Namespace, work: Path, out: dict[str, object]) -> None:
    """Run every phase against one host, filling `out` along the way."""
    units = workload(args.workload)
    (work / "load").write_bytes(b"\0".join(units))
    consts = {
        "DIR": str(work),
        "MB": args.mb,
        "READY": READY,
        "DONE": DONE,
        "FIRST_ECHO": FIRST_ECHO,
    }
    child = work / "child.py"
    header = "".join(f"{key} = {value!a}\n" for key, value in consts.items())
    child.write_text(f"#!{sys.executable} -IS\n{header}{CHILD}")
    child.chmod(0o700)
    command = args.template.replace("{cmd}", shlex.quote(str(child))).replace("{dir}", str(work))
    start = time.perf_counter()
    term = Terminal(command, work.name, (args.cols, args.rows))
    try:
        term.ask(b"", READY, args.timeout)
        out["first_output_ms"] = (time.perf_counter() - start) * 1000
        term.drain(1)
        os.write(term.fd, args.keys.encode().decode("unicode_escape").encode("latin-1"))
        term.drain(0.5)
        host = list(set(tagged(work.name)) - {int((work / "pid").read_text())})
        out["host_processes"], idle_pss = len(host), megabytes(host, "smaps_rollup", "Pss")
        cpu = cpu_seconds(host)
        term.drain(args.idle)
        out |= {"idle_s": args.idle, "idle_cpu_s": cpu_seconds(host) - cpu, "idle_pss_mb": idle_pss}
        out |= echo(term, "echo_idle", FIRST_ECHO, args.samples, args.timeout)
        cpu, received = cpu_seconds(host), term.received
        seconds = term.ask(b"f", DONE, args.timeout)
        out["flood_mb_s"] = args.mb * sum(map(len, units)) / 1e6 / seconds
        out["flood_cpu_s"] = cpu_seconds(host) - cpu
        out["flood_outer_mb"] = (term.received - received) / 1e6
        pss = megabytes(host, "smaps_rollup", "Pss")
        os.write(term.fd, b"g")
        term.drain(0.3)
        out |= echo(term, "echo_flood", FIRST_ECHO + args.samples, args.samples, args.timeout)
        # The kernel keeps a high-water mark for RSS only; PSS is sampled after each flood.
        out["peak_pss_mb"] = max(idle_pss, pss, megabytes(host, "smaps_rollup", "Pss"))
        out["peak_rss_mb"] = megabytes(host, "status", "VmHWM")
        out["pane"] = (work / "pane").read_text()
    finally:
        with contextlib.suppress(OSError):
            os.write(term.fd, b"s")
            term.drain(0.5)
        for pid in {term.pid, *tagged(work.name)}:  # only what this run started
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        os.close(term.fd)
        os.waitpid(term.pid, 0)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("template", help="host command, containing {cmd}")
    parser.add_argument("--name", help="label for the result")
    parser.add_argument("--workload", choices=WORKLOADS, default="plain")
    parser.add_argument("--cols", type=int, default=COLS)
    parser.add_argument("--rows", type=int, default=ROWS)
    parser.add_argument("--mb", type=int, default=20, help="flood size")
    parser.add_argument("--samples", type=int, default=200, help="keystrokes per echo phase")
    parser.add_argument("--idle", type=float, default=10, help="seconds of idle")
    parser.add_argument("--keys", default="", help=r"sent once the child shows, e.g. '\x01'")
    parser.add_argument("--timeout", type=float, default=60, help="seconds to wait for a marker")
    args = parser.parse_args()
    if "{cmd}" not in args.template or args.mb < 1 or not 0 < args.samples <= MAX_SAMPLES:
        parser.error(f"need {{cmd}} in the template, --mb >= 1 and --samples 1..{MAX_SAMPLES}")
    out: dict[str, object] = {
        "name": args.name or args.template,
        "workload": args.workload,
        "mb": args.mb,
    }
    with tempfile.TemporaryDirectory(prefix="panebench-") as work:
        try:
            measure(args, Path(work), out)
        except OSError as error:  # a timeout, or the host has gone
            out["error"] = str(error)
    print(json.dumps({k: round(v, 4) if isinstance(v, float) else v for k, v in out.items()}))
    return int("error" in out)


if __name__ == "__main__":
    sys.exit(main())
