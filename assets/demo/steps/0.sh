# shellcheck shell=bash disable=SC2034

# Prints a duration such as 90s, 15m or 1h30m as seconds.
seconds() {
    local s=1 m=60 h=3600
    [[ $1 =~ ^([0-9]+)([hms])$ ]] || return 1
    echo $((BASH_REMATCH[1] * ${!BASH_REMATCH[2]}))
}
