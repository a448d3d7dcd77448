"""In words, what keeps apart two records that have much in common."""

from typing import Any

_FIELDS_NAMED = 3


def obstacle(explanation: dict[str, Any]) -> str:
    against = sorted(
        (term for term in explanation["evidence"] if term["weight"] < 0),
        key=lambda term: term["weight"],
    )
    rules = [term["name"] for term in against if term["kind"] == "constraint"]
    fields = [term["title"] for term in against if term["kind"] == "field"][:_FIELDS_NAMED]
    if link := explanation["conflict"]:
        pair = f"their entities hold {link['a']} and {link['b']}, which"
        if link["judgement"] is False:
            return f"{pair} were decided to be different"
        return (
            f"{pair} differ in {', '.join(link['differ'])}"
            if link["differ"]
            else f"{pair} do not match"
        )
    if "same source" in rules:
        rules.remove("same source")
        # It counts a little against most pairs, so it is the cause only where it decides.
        weight = next(term["weight"] for term in against if term["name"] == "same source")
        if explanation["score"] > weight or against[0]["name"] == "same source":
            return "they are of one source, which holds few duplicates or none"
    if rules:
        return f"they have a {rules[0]}"
    if fields and explanation["score"] <= 0:
        return f"they differ in {', '.join(fields)}"
    return "each fits better where it is"
