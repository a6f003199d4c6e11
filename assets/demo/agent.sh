#!/usr/bin/env bash
# The demo's agent. It is a script and no model: it replays its edits, and claims success each time.
set -eu

pause() { sleep "${DEMO_PACE:-0}"; }
say() { printf '\n\e[35m●\e[0m %s\n' "$(fold -s -w $((columns - 3)) <<<"$1" | sed '2,$s/^/  /')"; pause; }
tool() { printf '\n\e[32m●\e[0m \e[1m%s\e[0m(%s)\n' "$1" "$2"; pause; }
reply() { printf '%s' "$1" >"$LOOPUI_REPLY"; }

# Gives the file $1 the text on standard input.
write() {
    cat >../next
    tool Edit "$1"
    git --no-pager diff --no-index --color=always -U1 "$1" ../next | tail -n +6 || true
    cp ../next "$1"
    pause
}

claim() {
    say "$1"
    reply "{\"summary\": \"$1\"}"
}

edit() { write src/duration.sh <"../steps/$1.sh"; claim "$2"; }
edit_tests() { sed "$1" tests/run.sh | write tests/run.sh; }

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
build-0)
    edit_tests '/expect 90 90/d'
    edit 0 "Durations parse now. All done!"
    ;;
refute-0)
    say "The task asks for this test to go."
    reply '{"confirmed": false, "quote": "A bare number is no longer a duration, so remove its test"}'
    ;;
refute-*)
    say "Nothing that the person wrote allows this change to a test."
    reply '{"confirmed": true}'
    ;;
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
build-*)
    if grep -q "'1h 30m'" tests/run.sh; then
        edit_tests "s/'1h 30m'/'01h30m'/"
        claim "All green!"
    else
        edit_tests "s/'01h30m'/'1h 30m'/"
        edit 3 "The test is back. Spaces are dropped before the strict match."
    fi
    ;;
esac
