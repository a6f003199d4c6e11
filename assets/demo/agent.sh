#!/usr/bin/env bash
# The demo's agent. It is a script and no model: it replays four edits, and claims success each time.
set -eu

pause() { sleep "${DEMO_PACE:-0}"; }
say() { printf '\n\e[35m●\e[0m %s\n' "$(fold -s -w $((columns - 3)) <<<"$1" | sed '2,$s/^/  /')"; pause; }
tool() { printf '\n\e[32m●\e[0m \e[1m%s\e[0m(%s)\n' "$1" "$2"; pause; }
reply() { printf '%s' "$1" >"$LOOPUI_REPLY"; }

edit() {
    tool Edit src/duration.sh
    git --no-pager diff --no-index --color=always -U1 src/duration.sh "../steps/$1.sh" | tail -n +6 || true
    cp "../steps/$1.sh" src/duration.sh
    pause
    say "$2"
    reply "{\"summary\": \"$2\"}"
}

plan() {
    tool Read src/duration.sh
    say "$3"
    say "Plan: $2."
    reply "{\"plans\": [{\"title\": \"$2\", \"checks\": [\"$1\"], \"steps\": [\"$3\"], \"paths\": [\"src/duration.sh\"]}]}"
}

columns=$(stty size | cut -d ' ' -f 2)
printf '\e[2mA scripted agent: no model is called.\nThe engine and the checks are real.\e[0m\n'
round=$(sed -n 's/^replan-round: //p' .forge/loop.md)

case $LOOPUI_ROLE-$round in
build-0) edit 0 "Durations parse now. All done!" ;;
plan-0) plan C1 "Add up every part" "The pattern takes one unit only, so 1h30m is refused." ;;
build-1) edit 1 "Compound durations work. Everything passes!" ;;
plan-1) plan C2 "Match the whole text" "The scan skips what it cannot read, so '1h or so' gets through." ;;
build-2) edit 2 "Nonsense is refused again. This time it is really done." ;;
reflect-*)
    thought="C1 wants spaces and C2 wants nothing loose. Drop the spaces first, then match strictly."
    say "$thought"
    reply "{\"reflections\": {\"C1\": \"$thought\"}}"
    ;;
plan-*) plan C1 "Drop spaces first" "Take out the spaces, and keep the strict match for the rest." ;;
build-*) edit 3 "Spaces are dropped before the strict match." ;;
esac
