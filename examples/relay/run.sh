#!/usr/bin/env bash
# Two tasks in a standalone store: a pickup, a stale successor, an ambiguous match, and a backup that is restored.
# Set AV to run another build than the `av` on the PATH.
set -euo pipefail

scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
store=$scratch/store
now=$(date -u +%Y-%m-%dT%H:%M:%SZ)

relay() { "${AV:-av}" relay --store "$store" "$@"; }

# Takes the task, its predecessor as JSON, when it was observed, and the next step. Prints the new record's id.
record() {
    relay record --input - <<EOF | sed -n 's/^record_id: //p'
{"record_version": 1, "task_key": "$1", "predecessor": $2, "project_key": "shop", "title": "Work on $1",
 "status": "active", "actor": "claude", "request_id": null, "context_as_of": "$3",
 "last_observed_outcome": "The tests pass", "unfinished_step": null, "recorded_next_step": "$4",
 "remaining_authority": null, "evidence": [], "body": "",
 "acceptance_claims": [{"baseline": "3e5e25f5", "reference": "review 12", "accepted_at": "$3"}]}
EOF
}

# Takes a heading, the exit code to expect, and the command.
expect() {
    local heading=$1 expected=$2 code=0
    shift 2
    printf '\n== %s\n$ av relay %s\n' "$heading" "$*"
    relay "$@" || code=$?
    [ "$code" = "$expected" ] || { echo "It exited with $code, not $expected" >&2; exit 1; }
}

expect "A new store" 0 init
first=$(record fees null "$now" "Test a total of exactly 50")
record cart null "$now" "Round per line" >/dev/null
expect "The exact task, though another is newer" 0 pickup --task fees
expect "The project has two tasks, so neither is shown" 11 pickup --project shop --resume

record fees "\"$first\"" 2020-01-01T00:00:00Z "Deploy it" >/dev/null
expect "Saved a moment ago and observed long before; the older revision is no fallback" 10 pickup --task fees

expect "A backup" 0 backup "$scratch/backup.json"
expect "It never overwrites a store" 73 restore "$scratch/backup.json"
store=$scratch/restored
expect "Into a new folder" 0 restore "$scratch/backup.json"
diff -r "$scratch/store" "$store"
printf '\nThe restored store holds the same records\n'
