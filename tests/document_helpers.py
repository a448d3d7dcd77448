"""Made-up documents, in which [brackets] mark the mentions, and a resolver that takes them."""

import json
import re
from collections import defaultdict

from stream_er.config import Settings
from stream_er.documents.document import read_document
from stream_er.documents.extraction import extract
from stream_er.documents.library import Library
from stream_er.resolver import Resolver


def document(document_id, marked):
    """With no brackets, the mentions are left to be found. With None, it is a delete."""
    if marked is None:
        return {"id": document_id, "deleted": True}
    found = re.finditer(r"\[(.*?)\]", marked, re.DOTALL)
    spans = [{"start": m.start() - 2 * k, "end": m.end() - 2 * k - 2} for k, m in enumerate(found)]
    text = marked.replace("[", "").replace("]", "")
    return {"id": document_id, "text": text} | ({"mentions": spans} if spans else {})


def save_documents(path, **marked):
    path.write_text("".join(json.dumps(document(*item)) + "\n" for item in marked.items()))
    return path


class Newsroom(Resolver):
    def __init__(self, state=None):
        super().__init__(state)
        self.library = Library(self)

    def blocks(self, **marked):
        read = [extract(read_document(document(*item), Settings())) for item in marked.items()]
        return self.library.blocks({"news": read})

    def send(self, **marked):
        return self.library.add([document(*item) for item in marked.items()], "news")

    def mentions(self):
        """(document, mention as written, entity) for each mention, in order."""
        found = []
        for number in self.engine.records.numbers()[:, None]:
            record = self.record(self.engine.records.keys(number)[0])
            if record["source"] == "news":
                fields, start = record["fields"], int(re.split("[#-]", record["id"])[-2])
                found.append((fields["document"], start, fields["mention"], record["entity"]))
        return [(name, written, entity) for name, _, written, entity in sorted(found)]

    def groups(self, *written):
        """The documents of each entity that has a mention written in one of these ways."""
        members = defaultdict(set)
        for name, mention, entity in self.mentions():
            if not written or mention in written:
                members[entity].add(name)
        return sorted("".join(sorted(names)) for names in members.values())
