# shellcheck shell=bash
# Runs the tests of the program in $suite, and accounts for every one that it lists.

declare -A left_out=() # The reason, by a regular expression over the tests' names.

# The record has a line for each listed test, each verdict and each phase. A script that is run by
# run_part adds to its caller's record, and leaves the totals to the caller.
record=${GST_OCL_TEST_RECORD:-} is_part=${GST_OCL_TEST_RECORD:+1}
unset GST_OCL_TEST_RECORD
if [ -z "$is_part" ]; then
    record=$(mktemp)
    trap 'rm -f "$record"' EXIT
fi

count() { grep -c "^$1 " "$record" || true; }
note_time() { printf 'time %5d s  %s\n' $((SECONDS - $1)) "$2" >>"$record"; }

# Runs a command under a title, and notes how long it took: phase TITLE COMMAND...
phase() {
    local start=$SECONDS
    echo "$1"
    "${@:2}"
    note_time "$start" "${is_part:+  }$1"
}

# Runs another script and counts its tests here. If the script fails, that is one failed test.
run_part() {
    local start=$SECONDS
    GST_OCL_TEST_RECORD=$record "$@" ||
        printf 'listed %s\nFAILED %s: it ended with status %d\n' "$*" "$*" $? >>"$record"
    note_time "$start" "$*, in all"
}

# Prints one test's output, and adds exactly one line to $record, however its process ends.
run_test() {
    local suite=$1 record=$2 name=$3 output verdict status=0
    output=$("$suite" "$name") || status=$?
    verdict=$(grep -F -e "ok $name (" -e "skipped $name: " -e "FAILED $name: " <<<"$output" | tail -n 1)
    if [[ $verdict != FAILED* && ($status != 0 || -z $verdict) ]]; then
        verdict="FAILED $name: its process ended with status $status"
        output+=${output:+$'\n'}$verdict
    fi
    echo "$output"
    echo "$verdict" >>"$record"
}
export -f run_test

# Runs the tests that match the patterns, side by side.
run_tests() {
    local names name pattern chosen=()
    names=$("${suite:?}" --list "$@")
    [ -n "$names" ] || return 0
    while IFS= read -r name; do
        echo "listed $name" >>"$record"
        for pattern in "${!left_out[@]}"; do
            if [[ $name =~ $pattern ]]; then
                echo "skipped $name: ${left_out[$pattern]}" | tee -a "$record"
                continue 2
            fi
        done
        chosen+=("$name")
    done <<<"$names"
    [ ${#chosen[@]} = 0 ] || printf '%s\n' "${chosen[@]}" |
        xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'run_test "$@"' - "$suite" "$record" || true
}

# The same, with some variables set: run_tests_with NAME=VALUE... -- PATTERN...
run_tests_with() {
    while [ "$1" != -- ]; do
        local -x "${1?}"
        shift
    done
    run_tests "${@:2}"
}

# Prints the times and the totals. A listed test that neither passed nor was skipped has failed.
report_tests() {
    [ -z "$is_part" ] || return 0
    local passed skipped failed
    passed=$(count ok) skipped=$(count skipped)
    failed=$(($(count listed) - passed - skipped))
    sed -n 's/^time //p' "$record"
    grep '^FAILED ' "$record" || true
    echo "$passed passed, $failed failed, $skipped skipped"
    [ "$failed" = 0 ] && [ "$passed" -gt 0 ]
}
