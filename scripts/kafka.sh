#!/usr/bin/env bash
# Run one Apache Kafka node on loopback, for demos and tests. Needs Java 17 or later and Maven.
#
#   start   start the broker, wait until it answers and print HOST:PORT as the last line
#   stop    stop it; the next start has the same data and address
#   kill    the same, as a crash would
#   wipe    stop it and delete its data
#
#   KAFKA_DIR       the broker's folder (default: .kafka in the checkout); one folder, one broker
#   KAFKA_PORT      the port of a new broker (default: a free one)
#   KAFKA_SETTINGS  further server.properties lines for a new broker
#   KAFKA_QUORUM    for a node of a new cluster: every node's controller port, separated by spaces
#   KAFKA_NODE      and its place among them, from 1. Start the nodes at the same time
set -euo pipefail

VERSION=4.3.2
DIR=${KAFKA_DIR:-$(cd "$(dirname "$0")/.." && pwd)/.kafka}
[[ $DIR == /* ]] || DIR=$PWD/$DIR
CONFIG=$DIR/server.properties

fail() {
  echo "kafka.sh: $*" >&2
  exit 1
}

answers() { (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

free_port() {
  # Below the range that the system gives to outgoing connections, so a restart finds it free.
  local port
  while port=$((20000 + RANDOM % 12000)) && answers "$port"; do :; done
  echo "$port"
}

configure() {
  local port=${KAFKA_PORT:-$(free_port)} controller_port
  local node=${KAFKA_NODE:-1} quorum voters=() copies=1 cluster_id formatting=()
  if [[ -n ${KAFKA_QUORUM:-} ]]; then
    for controller_port in $KAFKA_QUORUM; do
      voters+=("$((${#voters[@]} + 1))@127.0.0.1:$controller_port")
    done
    controller_port=${voters[node - 1]##*:} copies=${#voters[@]}
    quorum=controller.quorum.voters=$(IFS=, && echo "${voters[*]}")
    cluster_id=$(printf 'A%020dA' "${KAFKA_QUORUM%% *}")
  else
    controller_port=$(free_port) formatting=(--standalone)
    quorum=controller.quorum.bootstrap.servers=127.0.0.1:$controller_port
    cluster_id=A$(head -c 64 /dev/urandom | base64 | tr -dc 'A-Za-z0-9' | cut -c 1-20)A
  fi
  mkdir -p "$DIR"
  echo '*' >"$DIR/.gitignore"
  echo "127.0.0.1:$port" >"$DIR/address"
  cat >"$CONFIG" <<PROPERTIES
process.roles=broker,controller
node.id=$node
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$controller_port
controller.listener.names=CONTROLLER
$quorum
log.dirs=$DIR/data
offsets.topic.replication.factor=$copies
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=$copies
transaction.state.log.min.isr=$((copies / 2 + 1))
transaction.state.log.num.partitions=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
log.cleaner.dedupe.buffer.size=16777216
${KAFKA_SETTINGS:-}
PROPERTIES
  java -XX:TieredStopAtLevel=1 -cp "$JARS/*" kafka.tools.StorageTool format ${formatting[@]+"${formatting[@]}"} \
    --cluster-id "$cluster_id" --config "$CONFIG" >"$DIR/broker.log" 2>&1 ||
    fail "could not format $DIR/data; see $DIR/broker.log"
}

running() {
  # The command line is checked because a process id can be reused.
  [[ -f $DIR/pid ]] && ps -ww -o args= -p "$(cat "$DIR/pid")" | grep -qF "$CONFIG"
}

start() {
  command -v java >/dev/null || fail "Java 17 or later is needed to run Kafka"
  if ! running; then
    JARS=$("$(dirname "$0")/jars.sh" "kafka-$VERSION" \
      "org.apache.kafka:kafka_2.13:$VERSION" org.slf4j:slf4j-simple:1.7.36)
    [[ -f $DIR/data/meta.properties ]] || configure
    : >"$DIR/broker.log"
    nohup java -Xms256m -Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$JARS/*" \
      kafka.Kafka "$CONFIG" >>"$DIR/broker.log" 2>&1 </dev/null &
    echo $! >"$DIR/pid"
  fi
  for _ in $(seq 600); do
    sleep 0.2
    running || fail "the broker stopped; see $DIR/broker.log"
    if grep -q 'Kafka Server started' "$DIR/broker.log"; then
      cat "$DIR/address"
      return
    fi
  done
  fail "the broker did not answer in two minutes; see $DIR/broker.log"
}

stop() {
  running || return 0
  kill "-${1:-TERM}" "$(cat "$DIR/pid")"
  for _ in $(seq 150); do
    running || return 0
    sleep 0.2
  done
  kill -9 "$(cat "$DIR/pid")"
}

case ${1:-} in
start) start ;;
stop) stop ;;
kill) stop KILL ;;
wipe)
  stop
  rm -rf "$DIR/data" "$CONFIG" "$DIR/address" "$DIR/pid" "$DIR/broker.log"
  ;;
*)
  echo "usage: $0 start|stop|kill|wipe" >&2
  exit 2
  ;;
esac
