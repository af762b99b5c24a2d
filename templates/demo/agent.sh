#!/bin/sh
# What the demo's scripted agent does with its task. Its first `slug` is wrong, on purpose.
set -eu
plan=.hank/IMPLEMENTATION_PLAN.md

case $HANK_TASK in
*shout*) name=shout code="tr a-z A-Z" ;;
*words*) name=words code="wc -w | tr -d ' '" ;;
*) name=slug code="tr ' ' -" ;;
esac
message="Add $name"
if grep -q "Verification failed" "$PROMPT_FILE"; then
    code="tr ' A-Z' '-a-z'" message="Make slugs lower case"
fi

case $1 in
write) echo "$code" >"$name.sh" ;;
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
