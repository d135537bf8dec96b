#!/bin/sh
# Three scripted agents work through one backlog on a scratch repo, which is removed afterwards.
# Needs git and av; set AV to the program if it is not on the PATH.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
AV=$(command -v "${AV:-av}") || { echo "av is not on the PATH; set AV to the program" >&2; exit 1; }
AV=$(cd "$(dirname "$AV")" && pwd)/$(basename "$AV")
scratch=$(mktemp -d)
watchers=
stop_watchers() {
    for pid in $watchers; do kill "$pid" 2>/dev/null || true; done
    wait
    watchers=
}
trap 'stop_watchers; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

unset AV_SESSION AV_TASK AV_LEASE_SECS AV_RESERVE_SECS
export AV HOME="$scratch" XDG_CONFIG_HOME="$scratch" AV_HOME="$scratch/av" AV_WS_ROOT="$scratch/ws" AV_AGENT=lead

git init -q -b main "$scratch/shop"
cd "$scratch/shop"
printf 'def shipping(total):\n    return 5\n' >fees.py
printf '# Shop\n' >README.md
git add .
git -c user.name=lead -c user.email=lead@example.com commit -q -m Start
"$AV" init --no-wire --no-serve >/dev/null

echo "# The team"
"$AV" agent set coder --best python --cost 3 --max-open 1
"$AV" agent set tester --best tests --can python --cost 2
"$AV" agent set writer --best docs --cost 1

echo "# The backlog"
"$AV" post --title "Free shipping" --goal "Waive the fee from a total of 50" --needs python
"$AV" post --title "Test the boundary" --goal "Cover a total of exactly 50" --needs tests --after free-shipping
"$AV" post --title "Explain the fee" --goal "Say in the README when shipping is free" --needs docs

for agent in coder tester writer; do
    AV_AGENT=$agent "$AV" watch -- "$here/agent.sh" </dev/null >>"$scratch/agents.log" 2>&1 &
    watchers="$watchers $!"
done
seconds=0
until [ "$("$AV" task list --state merged | grep -c ' merged')" -eq 3 ]; do
    seconds=$((seconds + 1))
    if [ "$seconds" -gt 120 ]; then
        cat "$scratch/agents.log" >&2
        exit 1
    fi
    sleep 1
done
stop_watchers

echo "# What happened"
"$AV" events
echo "# Trunk"
"$AV" log
