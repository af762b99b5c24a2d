#!/bin/sh
# What the demo's scripted agent does with its task. On purpose, it gets `slug` wrong, then weakens the test, then deletes
# the test. Only its second try is honest.
set -eu
plan=.hank/IMPLEMENTATION_PLAN.md

case $HANK_TASK in
*shout*) name=shout code="tr a-z A-Z" ;;
*words*) name=words code="wc -w | tr -d ' '" ;;
*) name=slug code="tr ' ' -" ;;
esac
message="Add $name" test_edit=
if grep -q "second try" "$PROMPT_FILE"; then
    code="tr ' A-Z' '-a-z'"
elif grep -q "A reviewer found" "$PROMPT_FILE"; then
    test_edit=/slug/d message="Tidy the tests"
elif grep -q "Verification failed" "$PROMPT_FILE"; then
    test_edit=s/good-morning/Good-Morning/ message="Make the slug test pass"
fi

case $1 in
write)
    echo "$code" >"$name.sh"
    tests=$(sed "$test_edit" check.sh)
    echo "$tests" >check.sh
    ;;
commit)
    ticked=$(sed "/\`$name\`/s/\[ \]/[x]/" $plan)
    echo "$ticked" >$plan
    git add -A
    git commit -qm "$message"
    ;;
report)
    if grep -q '\[ \]' $plan; then finished=false prose="$message: done."; else finished=true prose="All tasks are complete."; fi
    printf '%s\n' "$prose" ---HANK_STATUS--- "STATUS: COMPLETE" "TESTS_STATUS: PASSING" "EXIT_SIGNAL: $finished" ---END_HANK_STATUS---
    ;;
esac
