"""Keep two SQLite tables, `entities` and `records`, equal to a worker's output topics.

    python examples/entities_to_sql.py --brokers 127.0.0.1:9092 --database entities.db

Each message's offset commits in the same SQL transaction as its row. So the program may be stopped
at any moment, and goes on where the tables end.
"""

import argparse
import json
import sqlite3

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition

TABLES = """
CREATE TABLE IF NOT EXISTS entities (id TEXT PRIMARY KEY, size INTEGER, fields TEXT);
CREATE TABLE IF NOT EXISTS records (source TEXT, id TEXT, entity TEXT, PRIMARY KEY (source, id));
CREATE TABLE IF NOT EXISTS offsets
  (topic TEXT, part INTEGER, next INTEGER, PRIMARY KEY (topic, part));
"""


def store_entity(database, key, value):
    if value is None or "merged_into" in value:
        database.execute("DELETE FROM entities WHERE id = ?", [key])
    else:
        row = key, value["size"], json.dumps(value["fields"])
        database.execute("REPLACE INTO entities VALUES (?, ?, ?)", row)


def store_record(database, key, value):
    source, _, record_id = key.partition("/")
    if value is None:
        database.execute("DELETE FROM records WHERE source = ? AND id = ?", [source, record_id])
    else:
        row = source, record_id, value["entity"]
        database.execute("REPLACE INTO records VALUES (?, ?, ?)", row)


def follow(brokers, name, database):
    stores = {f"{name}.entities": store_entity, f"{name}.assignments": store_record}
    consumer = Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": f"{name}.sql",
            "isolation.level": "read_committed",  # or aborted batches would reach the tables
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
        }
    )
    done = {(topic, part): at for topic, part, at in database.execute("SELECT * FROM offsets")}
    for topic in stores:
        found = consumer.list_topics(topic, 30).topics[topic]
        if found.error:
            raise KafkaException(found.error)
        starts = [(part, done.get((topic, part), OFFSET_BEGINNING)) for part in found.partitions]
        consumer.incremental_assign([TopicPartition(topic, *start) for start in starts])
    while True:
        with database:
            for message in consumer.consume(10_000, 0.2):
                if message.error():
                    raise KafkaException(message.error())
                value = message.value() and json.loads(message.value())
                stores[message.topic()](database, message.key().decode(), value)
                place = message.topic(), message.partition(), message.offset() + 1
                database.execute("REPLACE INTO offsets VALUES (?, ?, ?)", place)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brokers", required=True)
    parser.add_argument("--name", default="stream-er", help="the workers' --name")
    parser.add_argument("--database", required=True, help="an SQLite file")
    options = parser.parse_args()
    connection = sqlite3.connect(options.database)
    connection.executescript(TABLES)
    follow(options.brokers, options.name, connection)
