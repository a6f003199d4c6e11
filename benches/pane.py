#!/usr/bin/env python3
"""Compares loopui's pane with tmux, and with no host, all at one size: interleaved runs of
panebench.py, and their medians.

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
    *((f"Peak memory, {name} (MB)", name, "peak_pss_mb", 1) for name in WORKLOADS),
]
# Each host's command, and the outer terminal in which it gives the command PANE.
PANE, WIDE_PANE = "105x44", "500x44"
HOSTS = {
    "loopui": ("{loopui} watch -- {{cmd}}", 160, 48),
    "tmux": ("tmux -S {{dir}}/tmux -f tmux.conf new {{cmd}}", 105, 45),
    "none": ("{{cmd}}", 105, 44),
}
WIDE_TERMINAL = 566


def measure(
    host: str, workload: str, options: argparse.Namespace, wide: bool = False
) -> dict[str, float]:
    """One run in an empty folder and home. Only the plain one spends time on keys and idling."""
    full = workload == "plain" and not wide
    with tempfile.TemporaryDirectory(prefix="loopui-bench-") as home:
        Path(home, "tmux.conf").write_text("set -g history-limit 10000\n")
        template, cols, rows = HOSTS[host]
        template = template.format(loopui=shlex.quote(str(options.loopui)))
        command = [sys.executable, str(Path(__file__).resolve().with_name("panebench.py"))]
        command += [template, "--name", host, "--workload", workload, "--mb", str(options.mb)]
        command += ["--cols", str(WIDE_TERMINAL if wide else cols), "--rows", str(rows)]
        command += ["--idle", str(options.idle if full else 0)]
        command += ["--samples", str(options.samples if full else 1)]
        env = {"HOME": home, "PATH": os.environ["PATH"]}
        done = subprocess.run(command, cwd=home, env=env, stdout=subprocess.PIPE, check=False)
    print(done.stdout.decode().strip(), file=sys.stderr)
    if done.returncode:
        sys.exit(f"{host} failed on the {workload} workload")
    result = json.loads(done.stdout)
    if result["pane"] != (WIDE_PANE if wide else PANE):
        sys.exit(f"{host} gave the command {result['pane']}")
    figures: dict[str, float] = result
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
            for host in sorted(HOSTS, reverse=number % 2 == 1):
                runs[host, workload].append(measure(host, workload, options))
            runs["wide", workload].append(measure("loopui", workload, options, wide=True))

    def median(host: str, workload: str, field: str) -> float:
        return statistics.median(run[field] for run in runs[host, workload])

    print("| Measure | loopui | tmux | No host | ÷ tmux | ÷ no host |\n" + "| --- " * 6 + "|")
    for name, workload, field, factor in ROWS:
        if workload in options.workloads:
            figures = [median(host, workload, field) * factor for host in HOSTS]
            ratios = [f"{figures[0] / other:.2f}" if other else "-" for other in figures[1:]]
            cells = [name.format(idle=options.idle), *(f"{it:.3g}" for it in figures), *ratios]
            print(f"| {' | '.join(cells)} |")
    widest = max(median("wide", workload, "peak_pss_mb") for workload in options.workloads)
    print(f"| Peak memory at {WIDE_PANE}, the highest (MB) | {widest:.3g} | | | | |")


if __name__ == "__main__":
    main()
