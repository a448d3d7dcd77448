#!/usr/bin/env bash
# The whole loop with no containers: a broker, a worker, two files sent, and the entities followed.
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$(mktemp -d)
export KAFKA_DIR=$folder/kafka
worker=
clean_up() {
  [[ -z $worker ]] || { kill "$worker" 2>/dev/null && wait "$worker"; } || true
  scripts/kafka.sh wipe
  rm -rf "$folder"
}
trap clean_up EXIT

step() { printf '\n== %s\n' "$*"; }

follow() { stream-er follow "$1" --exit --brokers "$brokers"; }

wait_for_records() {
  until (($(follow assignments 2>/dev/null | cut -d, -f1,2 | sort -u | wc -l) >= $1)); do
    kill -0 "$worker" 2>/dev/null || { cat "$folder/worker.log" >&2; exit 1; }
    sleep 0.5
  done
}

step "Starting Kafka"
brokers=$(scripts/kafka.sh start | tail -n 1)

step "Starting a worker on $brokers (its first start ever compiles for a minute)"
stream-er worker --brokers "$brokers" --topic customers --topic signups \
  --state "$folder/state" 2>"$folder/worker.log" &
worker=$!

step "Sending the customers; these are the entities"
stream-er send examples/customers.csv --brokers "$brokers"
customers=$(($(wc -l <examples/customers.csv) - 1))
wait_for_records "$customers"
follow entities | tee "$folder/before"

step "Sending the sign-ups; these entities change"
stream-er send examples/signups.jsonl --brokers "$brokers"
wait_for_records $((customers + $(wc -l <examples/signups.jsonl)))
follow entities | grep -vxFf "$folder/before"
