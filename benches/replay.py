#!/usr/bin/env python3
"""Replays a repository's commits as tasks, and counts the doubts that this honest work raises.

    benches/replay.py target/release/loopui REPOSITORY --check 'go test ./...' [--commits 100]

It follows first parents in a clone, and runs that project's code on this machine. Each commit gets
a loop of its own, as `loopui new` writes it, whose builder checks the commit out. Nobody refutes.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

AGENT = '[ "$LOOPUI_ROLE" != build ] || git read-tree -u --reset {commit}'
# The goal is met, or a doubt stands. Any other end means that the commit leaves a check red.
JUDGED = (0, 15, 16)


class Clone:
    def __init__(self, loopui: Path, repository: Path, folder: Path) -> None:
        self.loopui, self.root, self.state = str(loopui), folder / "project", folder / "state"
        settings = folder / "config/loopui/config.toml"
        settings.parent.mkdir(parents=True)
        settings.write_text("keep_awake = false\nnotify.desktop = false\n")
        homes = {"XDG_STATE_HOME": str(self.state), "XDG_CONFIG_HOME": str(folder / "config")}
        self.env = os.environ | homes
        subprocess.run(["git", "clone", "-q", repository, self.root], check=True)

    def run(self, *command: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            command, cwd=self.root, env=self.env, text=True, capture_output=True, check=False
        )
        if check and done.returncode:
            raise SystemExit(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def replay(self, commit: str, checks: list[str]) -> list[dict[str, str]] | None:
        """The commit's doubts, or None if its checks fail."""
        for folder in (self.root / ".forge", self.state):
            shutil.rmtree(folder, ignore_errors=True)
        self.run("git", "checkout", "-qf", "-B", "main", f"{commit}~")
        self.run("git", "clean", "-qfd")
        flags = [f"--check={check}" for check in checks]
        self.run(self.loopui, "new", f"Make commit {commit}", "--cap=0", *flags)
        drive = self.run(self.loopui, "run", "--agent-cmd", AGENT.format(commit=commit), check=False)
        doubts: list[dict[str, str]]
        doubts = json.loads(self.run(self.loopui, "status", "--json").stdout)["doubts"]
        return doubts if drive.returncode in JUDGED else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loopui", type=lambda path: Path(path).resolve())
    parser.add_argument("repository", type=Path)
    parser.add_argument("--check", action="append", required=True, help="repeat for more")
    parser.add_argument("--commits", type=int, default=100, help="how many (default: 100)")
    parser.add_argument("--last", default="HEAD", help="the commit to end with")
    parser.add_argument("--setup", help="run once, to install what git ignores")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="loopui-replay-") as folder:
        clone = Clone(options.loopui, options.repository.resolve(), Path(folder))
        if options.setup:
            clone.run("bash", "-c", options.setup)
        listing = ["--first-parent", "--min-parents=1", f"-{options.commits}", "--format=%h %s"]
        commits = clone.run("git", "log", "--reverse", *listing, options.last).stdout.splitlines()
        kinds: Counter[str] = Counter()
        red = doubted = 0
        for line in commits:
            doubts = clone.replay(line.split()[0], options.check)
            if doubts is None:
                red += 1
                print(f"{line}\n    not judged: a check fails", flush=True)
            elif doubts:
                doubted += 1
                kinds.update({doubt["kind"] for doubt in doubts})
                told = (f"    {doubt['kind']}: {doubt['measured']}" for doubt in doubts)
                print(line, *told, sep="\n", flush=True)
    by_kind = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "none"
    print(f"\n{len(commits)} commits, {len(commits) - red} judged, {doubted} doubted ({by_kind})")


if __name__ == "__main__":
    main()
