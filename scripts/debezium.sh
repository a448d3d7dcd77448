#!/usr/bin/env bash
# Run PostgreSQL, and Kafka Connect with Debezium, on loopback, for demos and tests.
# Needs PostgreSQL's server, Java 17 or later and Maven.
#
#   database                 start PostgreSQL and print its URL as the last line
#   connect BROKERS PREFIX   stream every table to the topic PREFIX.public.TABLE
#   stop                     stop both and delete their data
#
#   DEBEZIUM_DIR       their folder (default: one under the system's temporary folder)
#   DEBEZIUM_PORT      PostgreSQL's port (default: 54329)
#   DEBEZIUM_SETTINGS  further lines for the connector, which otherwise has its defaults
set -euo pipefail

KAFKA_VERSION=4.3.2
DEBEZIUM_VERSION=3.7.1.Final
DIR=${DEBEZIUM_DIR:-${TMPDIR:-/tmp}/stream-er-debezium-$UID}
PORT=${DEBEZIUM_PORT:-54329}

fail() {
  echo "debezium.sh: $*" >&2
  exit 1
}

postgres_tool() {
  # Debian keeps the server's programs off the PATH, and they refuse to run as root.
  local tool
  tool=$(command -v "$1" || compgen -G "/usr/lib/postgresql/*/bin/$1" | tail -1) ||
    fail "PostgreSQL's server is needed"
  if ((EUID == 0)); then
    (cd / && runuser -u nobody -- "$tool" "${@:2}")
  else
    "$tool" "${@:2}"
  fi
}

database() {
  mkdir -p "$DIR/data"
  ((EUID != 0)) || chown nobody "$DIR/data"
  postgres_tool initdb -D "$DIR/data" -U postgres -A trust -E UTF8 --no-sync >"$DIR/initdb.log"
  postgres_tool pg_ctl -D "$DIR/data" -l "$DIR/data/log" -s -w start \
    -o "-h 127.0.0.1 -p $PORT -k '' -c wal_level=logical -c fsync=off"
  echo "postgresql://postgres@127.0.0.1:$PORT/postgres"
}

connecting() { [[ -f $DIR/pid ]] && ps -ww -o args= -p "$(cat "$DIR/pid")" | grep -qF "$DIR/"; }

connect() {
  local jars
  jars=$("$(dirname "$0")/jars.sh" "connect-$KAFKA_VERSION-debezium-$DEBEZIUM_VERSION" \
    "org.apache.kafka:connect-"{runtime,json}":$KAFKA_VERSION" \
    "io.debezium:debezium-connector-postgres:$DEBEZIUM_VERSION" org.slf4j:slf4j-simple:1.7.36)
  cat >"$DIR/connect.properties" <<PROPERTIES
bootstrap.servers=$1
listeners=http://127.0.0.1:0
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
offset.storage.file.filename=$DIR/offsets
plugin.discovery=service_load
PROPERTIES
  cat >"$DIR/connector.properties" <<PROPERTIES
name=$2
topic.prefix=$2
connector.class=io.debezium.connector.postgresql.PostgresConnector
plugin.name=pgoutput
database.hostname=127.0.0.1
database.port=$PORT
database.user=postgres
database.dbname=postgres
${DEBEZIUM_SETTINGS:-}
PROPERTIES
  nohup java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$jars/*" \
    org.apache.kafka.connect.cli.ConnectStandalone "$DIR"/{connect,connector}.properties \
    >"$DIR/connect.log" 2>&1 </dev/null &
  echo $! >"$DIR/pid"
  for _ in $(seq 900); do
    sleep 0.2
    connecting || fail "Kafka Connect stopped; see $DIR/connect.log"
    if grep -q 'Processing messages' "$DIR/connect.log"; then return; fi
  done
  fail "Debezium did not start streaming in three minutes; see $DIR/connect.log"
}

stop() {
  if connecting; then kill -9 "$(cat "$DIR/pid")"; fi
  [[ ! -f $DIR/data/postmaster.pid ]] || postgres_tool pg_ctl -D "$DIR/data" -s -m immediate stop
  rm -rf "$DIR"/{data,offsets,pid,initdb.log,connect.log,connect.properties,connector.properties}
}

case ${1:-}:$# in
database:1) database ;;
connect:3) connect "$2" "$3" ;;
stop:1) stop ;;
*)
  echo "usage: $0 database | connect BROKERS PREFIX | stop" >&2
  exit 2
  ;;
esac
