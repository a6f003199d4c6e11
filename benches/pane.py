#!/usr/bin/env python3
"""Compares loopui's pane with tmux: interleaved runs of panebench.py, and their medians.

    benches/pane.py target/release/loopui

Prints a Markdown table. Each run's own figures go to standard error. Linux only.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from panebench import WORKLOADS

Runs = dict[tuple[str, str], list[dict[str, float]]]

# What a row is called, its workload, panebench's field, and a factor for the unit.
ROWS = [
    ("Flood, plain (MB/s)", "plain", "flood_mb_s", 1),
    ("Flood, colours (MB/s)", "sgr", "flood_mb_s", 1),
    ("Flood, CJK (MB/s)", "cjk", "flood_mb_s", 1),
    ("Flood, redraws (MB/s)", "redraw", "flood_mb_s", 1),
    ("CPU for the plain flood (s)", "plain", "flood_cpu_s", 1),
    ("Key echo when idle, p50 (ms)", "plain", "echo_idle_p50_ms", 1),
    ("Key echo during a flood, p99 (ms)", "plain", "echo_flood_p99_ms", 1),
    ("Start to first output (ms)", "plain", "first_output_ms", 1),
    ("CPU when idle (ms in {idle:g} s)", "plain", "idle_cpu_s", 1000),
    ("Peak memory, all processes (MB)", "plain", "peak_rss_mb", 1),
]


def measure(host: str, workload: str, options: argparse.Namespace) -> dict[str, float]:
    """One run in an empty folder and home. Only the plain one spends time on keys and idling."""
    full = workload == "plain"
    with tempfile.TemporaryDirectory(prefix="loopui-bench-") as home:
        Path(home, "tmux.conf").write_text("set -g history-limit 10000\n")
        template = {
            "loopui": f"{shlex.quote(str(options.loopui))} watch -- {{cmd}}",
            "tmux": "tmux -S {dir}/tmux -f tmux.conf new {cmd}",
        }[host]
        command = [sys.executable, str(Path(__file__).resolve().with_name("panebench.py"))]
        command += [template, "--name", host, "--workload", workload, "--mb", str(options.mb)]
        command += ["--idle", str(options.idle if full else 0)]
        command += ["--samples", str(options.samples if full else 1)]
        env = {"HOME": home, "PATH": os.environ["PATH"]}
        done = subprocess.run(command, cwd=home, env=env, stdout=subprocess.PIPE, check=False)
    print(done.stdout.decode().strip(), file=sys.stderr)
    if done.returncode:
        sys.exit(f"{host} failed on the {workload} workload")
    figures: dict[str, float] = json.loads(done.stdout)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loopui", type=lambda path: Path(path).resolve(), help="a release build")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--mb", type=int, default=20, help="the size of a flood")
    parser.add_argument("--samples", type=int, default=200, help="keys for each echo figure")
    parser.add_argument("--idle", type=float, default=10, help="seconds of idling")
    options = parser.parse_args()

    runs: Runs = defaultdict(list)
    for number in range(options.rounds):
        for workload in options.workloads:
            for host in ("tmux", "loopui") if number % 2 else ("loopui", "tmux"):
                runs[host, workload].append(measure(host, workload, options))

    print("| Measure | loopui | tmux | loopui ÷ tmux |\n| --- | --- | --- | --- |")
    for name, workload, field, factor in ROWS:
        if workload in options.workloads:
            ours, theirs = (
                statistics.median(run[field] for run in runs[host, workload]) * factor
                for host in ("loopui", "tmux")
            )
            ratio = f"{ours / theirs:.2f}" if theirs else "-"
            print(f"| {name.format(idle=options.idle)} | {ours:.3g} | {theirs:.3g} | {ratio} |")


if __name__ == "__main__":
    main()
