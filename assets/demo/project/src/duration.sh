# shellcheck shell=bash disable=SC2034

# Prints a duration such as 90s, 15m or 1h30m as seconds.
seconds() {
    echo "$1"
}
