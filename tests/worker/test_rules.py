from hypothesis import given, settings
from rule_cases import RULES, batches, check_rules

from stream_er.ingest.config_file import settings_from


def test_rules_hold_in_what_is_published(stream, people, start):
    ruled, held = settings_from({"rules": RULES}), {}

    @settings(max_examples=4)
    @given(batches)
    def change(changes):
        for batch in changes:
            stream.send(people, [(key, row and {"id": key} | row) for key, row in batch.items()])
            held.update(batch)
        stream.wait_until_resolved()
        entities = {key.partition("/")[2]: entity for key, entity in stream.assignments().items()}
        check_rules({key: row for key, row in held.items() if row}, entities)

    worker = start(settings=ruled).ready()
    change()
    worker.stop()
    start("b", settings=ruled).ready()  # from the changelog
    change()
