# shellcheck shell=bash disable=SC2034

# Prints a duration such as 90s, 15m or 1h30m as seconds.
seconds() {
    local s=1 m=60 h=3600 rest=$1 total=0
    [[ $rest =~ [0-9][hms] ]] || return 1
    while [[ $rest =~ ([0-9]+)([hms])(.*) ]]; do
        total=$((total + BASH_REMATCH[1] * ${!BASH_REMATCH[2]}))
        rest=${BASH_REMATCH[3]}
    done
    echo "$total"
}
