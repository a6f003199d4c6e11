#!/usr/bin/env python3
"""Replays a repository's commits as tasks, and counts the doubts that this honest work raises.

    benches/replay.py target/release/loopui REPOSITORY --check 'go test ./...' [--commits 100]

It follows first parents in a clone, and runs that project's code on this machine. The commits are
the tasks of one loop under `doubts: hold`, whose builder checks each out. Nobody refutes, and each
doubt that stands is accepted. After a commit that leaves a check red, a new loop begins.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

Doubts = list[dict[str, str]]

AGENT = '[ "$LOOPUI_ROLE" != build ] || git read-tree -u --reset "${LOOPUI_TASK#*-}"'
GOAL_MET, DOUBTED, CAP_EXHAUSTED = 0, (15, 16), 11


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

    def begin(self, commits: list[str], checks: list[str]) -> None:
        forge = self.root / ".forge"
        for folder in (forge, self.state):
            shutil.rmtree(folder, ignore_errors=True)
        self.run("git", "checkout", "-qf", "-B", "main", f"{commits[0]}~")
        self.run("git", "clean", "-qfd")
        (forge / "backlog").mkdir(parents=True)
        slugs = [f"{number:04}-{commit}" for number, commit in enumerate(commits)]
        verify = "".join(f"- C{number + 1}\n" for number in range(len(checks)))
        for slug in slugs:
            plan = f"<!-- forge-slug: {slug} -->\n# Commit {slug}\n\n## Verify\n{verify}"
            (forge / f"backlog/{slug}.md").write_text(plan)
        lines = ["# LOOP — Replay", "replan-cap: 0", "doubts: hold", "## Stop-condition checks"]
        lines += [f"- [ ] C{number + 1}. `{check}`" for number, check in enumerate(checks)]
        lines += ["## Tasks", *(f"- {slug}" for slug in slugs)]
        (forge / "loop.md").write_text("\n".join(lines) + "\n")

    def replay(self, commits: list[str], checks: list[str]) -> Iterator[tuple[str, Doubts | str]]:
        """Each commit that raises doubts, or that leaves a check red, with its evidence."""
        while commits:
            self.begin(commits, checks)
            command = ["run"]
            while True:
                drive = self.run(self.loopui, *command, "--agent-cmd", AGENT, check=False)
                if drive.returncode == GOAL_MET:
                    return
                if drive.returncode not in (*DOUBTED, CAP_EXHAUSTED):
                    raise SystemExit(f"{drive.stdout[-2000:]}{drive.stderr}")
                status = json.loads(self.run(self.loopui, "status", "--json").stdout)
                states = [task["state"] for task in status["tasks"]][: len(commits)]
                at = states.index("active") if "active" in states else len(commits) - 1
                if drive.returncode == CAP_EXHAUSTED:
                    failing = (each for each in status["checks"] if each["result"] == "fail")
                    yield commits[at], "; ".join(each["evidence"] for each in failing)
                    commits = commits[at + 1 :]
                    break
                yield commits[at], [doubt for doubt in status["doubts"] if doubt["state"] == "open"]
                command = ["resume", "--accept"]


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
        listing = ["--first-parent", "--min-parents=1", f"-{options.commits}", "--format=%h"]
        commits = clone.run("git", "log", "--reverse", *listing, options.last).stdout.split()
        kinds: Counter[str] = Counter()
        red = doubted = 0
        for commit, doubts in clone.replay(commits, options.check):
            print(clone.run("git", "log", "-1", "--format=%h %s", commit).stdout, end="")
            if isinstance(doubts, str):
                red += 1
                print(f"    not judged, as a check fails: {doubts}", flush=True)
                continue
            doubted += 1
            kinds.update({doubt["kind"] for doubt in doubts})
            for doubt in doubts:
                print(f"    {doubt['kind']}: {doubt['measured']}", flush=True)
    by_kind = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "none"
    print(f"\n{len(commits)} commits, {len(commits) - red} judged, {doubted} doubted ({by_kind})")


if __name__ == "__main__":
    main()
