"""Messages in Confluent's framing: a zero byte, a schema's id, and Avro, Protobuf or JSON."""
