# shellcheck shell=bash
# Runs the tests of the program in $suite, and accounts for every one that it lists.

declare -A left_out=() # The reason, by a regular expression over the tests' names.
listed=0
verdicts=$(mktemp)
trap 'rm -f "$verdicts"' EXIT

# Prints one test's output, and adds exactly one line to $verdicts, however its process ends.
run_test() {
    local suite=$1 verdicts=$2 name=$3 output verdict status=0
    output=$("$suite" "$name") || status=$?
    verdict=$(grep -F -e "ok $name (" -e "skipped $name: " -e "FAILED $name: " <<<"$output" | tail -n 1)
    if [[ $verdict != FAILED* && ($status != 0 || -z $verdict) ]]; then
        verdict="FAILED $name: its process ended with status $status"
        output+=${output:+$'\n'}$verdict
    fi
    echo "$output"
    echo "$verdict" >>"$verdicts"
}
export -f run_test

# Runs the tests that match the patterns, side by side.
run_tests() {
    local names name pattern chosen=()
    names=$("${suite:?}" --list "$@")
    [ -n "$names" ] || return 0
    while IFS= read -r name; do
        listed=$((listed + 1))
        for pattern in "${!left_out[@]}"; do
            if [[ $name =~ $pattern ]]; then
                echo "skipped $name: ${left_out[$pattern]}" | tee -a "$verdicts"
                continue 2
            fi
        done
        chosen+=("$name")
    done <<<"$names"
    [ ${#chosen[@]} = 0 ] || printf '%s\n' "${chosen[@]}" |
        xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'run_test "$@"' - "$suite" "$verdicts" || true
}

# Prints the totals. A listed test that neither passed nor was skipped has failed.
report_tests() {
    local passed skipped failed
    passed=$(grep -c '^ok ' "$verdicts" || true)
    skipped=$(grep -c '^skipped ' "$verdicts" || true)
    failed=$((listed - passed - skipped))
    grep '^FAILED ' "$verdicts" || true
    echo "$passed passed, $failed failed, $skipped skipped"
    [ "$failed" = 0 ] && [ "$passed" -gt 0 ]
}
