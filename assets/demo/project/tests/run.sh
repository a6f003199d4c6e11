# shellcheck shell=bash
# Usage: bash tests/run.sh simple|compound|refuse

# shellcheck source=/dev/null
. src/duration.sh
passed=0 failed=0

expect() {
    local got
    got=$(seconds "$1") || got=refused
    if [[ $got == "$2" ]]; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAILED '$1' gave $got, not $2"
    fi
}

case $1 in
simple)
    expect 90 90
    expect 90s 90
    expect 15m 900
    expect 2h 7200
    ;;
compound)
    expect 1h30m 5400
    expect 2m5s 125
    expect '1h 30m' 5400
    ;;
refuse)
    expect soon refused
    expect 5x refused
    expect '1h or so' refused
    ;;
esac
echo "== $failed failed, $passed passed in ${SECONDS}s =="
((failed == 0))
