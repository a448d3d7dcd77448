"""Real PostgreSQL, Kafka Connect and Debezium, with their default settings."""

import os
import random
import shutil
import string
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from rig.processes import KAFKA_SCRIPT, free_port

TABLES = """
CREATE TABLE customers (
  customer_id serial PRIMARY KEY, name text, email text, born date, credit numeric(10, 2),
  balance numeric, seen timestamp, paid timestamptz, calls time, until date, notes text,
  scan bytea, visits int[], tags text[]);
CREATE TABLE members (tenant text, id int, name text, city text, PRIMARY KEY (tenant, id));
CREATE TABLE orders (number uuid PRIMARY KEY, customer_id int, item text);
INSERT INTO customers VALUES
  (1, 'Margaret Okonedo', 'mo@example.com', '1984-03-14', 1500.50, -0.125, '2024-03-14 09:30:00.25',
   '2024-03-14 09:30:00+01', '17:45', 'infinity', :'notes', convert_to(:'notes', 'UTF8'),
   array(SELECT hashtext(n::text) FROM generate_series(1, 2000) n), array[:'notes', 'b']);
INSERT INTO customers (customer_id, name, born) VALUES
  (2, 'Robert Ashgrove', '1961-04-09'), (3, 'Ana Pereira', NULL), (4, 'David Jones', NULL);
INSERT INTO members VALUES ('a', 1, 'Ada Lovelace', 'Leeds'), ('b', 1, 'Alan Turing', 'York');
INSERT INTO orders VALUES (md5('1')::uuid, 1, 'Teapot'), (md5('2')::uuid, 1, 'Lamp');
"""
CHANGES = """
UPDATE customers SET email = 'margaret@example.org' WHERE customer_id = 1;
UPDATE customers SET customer_id = 10 WHERE customer_id = 1;
ALTER TABLE customers ALTER COLUMN customer_id TYPE bigint;
UPDATE customers SET name = 'Bob Ashgrove' WHERE customer_id = 2;
DELETE FROM customers WHERE customer_id = 3;
INSERT INTO members VALUES ('c', 1, 'Grace Hopper', 'Hull'), ('a', 2, 'Mary Somerville', 'Bath');
ALTER TABLE members ALTER COLUMN id TYPE bigint;
UPDATE members SET city = 'Derby' WHERE tenant = 'b';
UPDATE members SET tenant = 'd' WHERE tenant = 'c';
DELETE FROM members WHERE tenant = 'a' AND id = 1;
DELETE FROM orders WHERE item = 'Lamp';
INSERT INTO orders VALUES (md5('3')::uuid, 1, 'Rug');
UPDATE orders SET customer_id = 10;
"""
KEYS = """
SELECT 'customers/' || customer_id FROM customers UNION ALL
SELECT 'members/' || tenant || ':' || id FROM members UNION ALL
SELECT 'orders/' || number FROM orders;
"""
NOTES = "".join(random.Random(0).choices(string.ascii_letters, k=9000))  # too long for its row


@pytest.fixture
def debezium():
    if not (shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
        pytest.skip("this test needs PostgreSQL's server")
    # Not under pytest's folder, which the server's user may not enter.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        environment = os.environ | {"DEBEZIUM_DIR": folder, "DEBEZIUM_PORT": str(free_port())}

        def script(*arguments):
            command = [KAFKA_SCRIPT.with_name("debezium.sh"), *arguments]
            return subprocess.check_output(command, env=environment, text=True).strip()

        yield script
        script("stop")


def test_the_outputs_follow_three_tables(debezium, stream, start):
    url, prefix = debezium("database"), f"{stream.prefix}-crm"

    def sql(text):
        command = ["psql", url, "-qAtX", "-v", "ON_ERROR_STOP=1", "-v", f"notes={NOTES}"]
        return subprocess.check_output(command, input=text, text=True).split()

    def published(record):
        entity = stream.assignments().get(f"{prefix}.public.{record}")
        return stream.history(stream.topics.entities)[entity][-1]["fields"] if entity else {}

    def stored(table):
        with running.worker.reading(0) as resolver:
            keys = [key for key in stream.assignments() if f".{table}/" in key]
            return {key.split("/")[1]: resolver.record(key)["fields"] for key in keys}

    def wait_for_the_tables():
        keys = {f"{prefix}.public.{key}" for key in sql(KEYS)}
        with suppress(TimeoutError):
            running.until(lambda: stream.assignments().keys() == keys, "the tables' keys")
        assert (stream.assignments().keys(), stream.dead_letters()) == (keys, [])

    sql(TABLES)
    visits = sql("SELECT unnest(visits) FROM customers")
    stream.inputs += [f"{prefix}.public.{table}" for table in ("customers", "members", "orders")]
    debezium("connect", stream.cluster.brokers, prefix)
    running = start().ready()
    wait_for_the_tables()
    sql(CHANGES)
    wait_for_the_tables()
    sql("INSERT INTO orders VALUES (md5('last')::uuid, 2, 'Clock')")  # behind every change
    wait_for_the_tables()
    stream.wait_until_resolved()

    assert stored("customers") == {
        "10": {
            "name": "Margaret Okonedo",
            "email": "margaret@example.org",
            "born": "1984-03-14",
            "credit": "1500.50",
            "balance": "-0.125",
            "seen": "2024-03-14T09:30:00.250000",
            "paid": "2024-03-14T08:30:00.000000Z",
            "calls": "17:45:00",
            "notes": NOTES,
            "scan": NOTES.encode().hex(),
            "visits": visits,
            "tags": [NOTES, "b"],
        },
        "2": {"name": "Bob Ashgrove", "born": "1961-04-09"},
        "4": {"name": "David Jones"},
    }
    assert {key: row["city"] for key, row in stored("members").items()} == {
        "a:2": "Bath",
        "b:1": "Derby",
        "d:1": "Hull",
    }
    orders = sorted((row["item"], row["customer_id"]) for row in stored("orders").values())
    assert orders == [("Clock", "2"), ("Rug", "10"), ("Teapot", "10")]
    assert {"1984-03-14", "1500.50", NOTES} <= {*map(str, published("customers/10").values())}
    assert stream.dead_letters() == []
    stream.audit()
