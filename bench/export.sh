#!/bin/sh
# usage: bench/export.sh RECORDING
# Times each export and, if samply is on the PATH, its conversion for the Firefox Profiler.
set -eu
perfline=${PERFLINE:-$(dirname "$0")/../build/perfline}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

measure() {
	label=$1 output=$scratch/$2
	shift 2
	/usr/bin/time -o "$scratch/time" -f '%e s wall, %U s user, %S s system, %M KiB' \
		"$@" -o "$output" >/dev/null 2>&1
	echo "$label to ${output##*/}: $(cat "$scratch/time"), $(wc -c <"$output") bytes"
	rm "$output"
}

for name in out.folded out.pb.gz out.csv out.json out.json.gz; do
	measure perfline "$name" "$perfline" export -i "$1"
done
if command -v samply >/dev/null; then
	measure samply out.json samply import "$1" --save-only
	measure samply out.json.gz samply import "$1" --save-only
fi
