#!/bin/sh
# sh examples/shell/shipping.sh, with taps on your PATH
set -eu

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
export TAPS_DB="$folder/recording.db"

# Keep one good run as the expectations,
taps run --run good --agent demo --prompt 'Quote 2 kg'
taps snapshot --run good "$folder/shipping.yaml"

# and hold a later one against them.
taps run --run later --agent demo --prompt 'Please quote 2 kg, zone local'
taps expect --run later "$folder/shipping.yaml"
taps expect --run later --tool shipping_quote --text '9.00 USD' --count 1
taps check --run later
