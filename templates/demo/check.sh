#!/bin/sh
# Tests each command that exists so far.
result=0

expect() {
    [ -f "$1.sh" ] || return 0
    got=$(echo "$2" | sh "$1.sh")
    if [ "$got" != "$3" ]; then
        echo "FAILED: $1 gave '$got', expected '$3'"
        result=1
    fi
}

expect shout "good morning" "GOOD MORNING"
expect words "one two three" "3"
expect slug "Good Morning" "good-morning"
exit $result
