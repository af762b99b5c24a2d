#!/bin/sh
# Fuzzes hank's own parsers, one after another. Needs a C++ compiler and `cargo install cargo-fuzz`.
#
#   fuzz/run.sh                     each target for 60 seconds
#   fuzz/run.sh 600 plan command    these, for 600 seconds each
set -eu
cd "$(dirname "$0")/.."

seconds=${1:-60}
[ $# -eq 0 ] || shift
# The versions that hank is built with.
cp Cargo.lock fuzz/Cargo.lock
targets=${*:-$(cargo fuzz list)}
for target in $targets; do
    case $target in
        agent_output) seeds=tests/fixtures/claude ;;
        journal) seeds=tests/it/reports/version1 ;;
        test_output) seeds=src/policy/failure/samples ;;
        short_texts) seeds=templates/hplan ;;
        *) seeds=fuzz/seeds/$target ;;
    esac
    mkdir -p "fuzz/corpus/$target"
    # hank has no unsafe code for a sanitizer to watch, and without one stable Rust will do.
    cargo fuzz run --sanitizer none "$target" "fuzz/corpus/$target" "$seeds" -- \
        -max_total_time="$seconds" -max_len=8192 -timeout=10
done
