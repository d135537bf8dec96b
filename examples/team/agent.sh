#!/bin/sh
# Stands in for a model: takes one job with `av next` and does it.
set -eu

job=$("$AV" --json next)
field() { printf '%s' "$job" | grep -o "\"$1\":\"[^\"]*\"" | head -n 1 | cut -d '"' -f 4; }
task=$(field slug)

case $(field kind) in
merge)
    "$AV" merge "$task"
    ;;
review)
    if "$AV" diff "task:$task" | grep -q '^+.*total > 50'; then
        "$AV" review "$task" --request-changes --summary "A total of exactly 50 must ship free too"
    else
        "$AV" review "$task" --approve --summary "It meets the goal"
        "$AV" merge "$task"
    fi
    ;;
returned)
    cd "$(field workspace)"
    printf 'def shipping(total):\n    return 0 if total >= 50 else 5\n' >fees.py
    "$AV" submit --record "attempt: A strict comparison charges a total of exactly 50 @ fees.py:shipping"
    ;;
backlog)
    cd "$(field workspace)"
    case $task in
    free-shipping)
        printf 'def shipping(total):\n    return 0 if total > 50 else 5\n' >fees.py
        "$AV" submit --record "decision: Waive it in shipping, which every order goes through @ fees.py:shipping"
        ;;
    test-the-boundary)
        printf 'from fees import shipping\n\n\ndef test_fifty():\n    assert shipping(50) == 0\n' >test_fees.py
        "$AV" submit --record "note: Only the boundary has gone wrong before @ test_fees.py:test_fifty"
        ;;
    explain-the-fee)
        printf '\nShipping is free from a total of 50.\n' >>README.md
        "$AV" submit --record "note: One line is enough while there is one fee @ README.md"
        ;;
    esac
    ;;
esac
