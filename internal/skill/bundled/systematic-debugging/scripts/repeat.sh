#!/bin/sh
# Runs a command COUNT times, shows its first failure, and says how often it failed.
case $#:${1-} in
[01]:* | *: | *:*[!0-9]*)
	echo "usage: repeat.sh COUNT COMMAND [ARGUMENT...]" >&2
	exit 2
	;;
esac
count=$1 run=0 failures=0
shift
while [ "$run" -lt "$count" ]; do
	run=$((run + 1))
	output=$("$@" 2>&1 </dev/null) && continue
	code=$?
	[ "$failures" -eq 0 ] && printf 'run %d failed with exit code %d:\n%s\n' "$run" "$code" "$output"
	failures=$((failures + 1))
done
echo "$failures of $count runs failed"
[ "$failures" -eq 0 ]
