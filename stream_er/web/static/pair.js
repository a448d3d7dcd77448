// Why two records are, or are not, one entity.

import { get, isLive } from "./api.js";
import { twoEntities, twoRecords } from "./compare.js";
import { decide } from "./decide.js";
import { html } from "./dom.js";
import { action, address, card, entityPath, linkList, note, redraw } from "./parts.js";
import { waterfall } from "./waterfall.js";

export async function pair(query) {
  const [a, b] = [query.get("a"), query.get("b")];
  const explanation = await explain(a, b);
  // Both buttons always keep their places, so that a redraw moves neither under the pointer.
  const answer = (label, kind) => {
    const button = action("", label, () => decide(kind, [a, b]).then(redraw));
    button.disabled = explanation.judgement === (kind === "join");
    return button;
  };
  return [
    html(".heading",
      html("h1", explanation.same ? "One entity" : "Two entities"),
      isLive && a !== b && html(".buttons", answer("They are the same", "join"), answer("They are different", "apart"))),
    html("p.summary", explanation.summary, isLive && explanation.judgement !== null &&
      [" ", html("a", { href: address("decisions", { entity: explanation.a.entity }) }, "See the decisions.")]),
    isLive && a !== b && note(reach(explanation)),
    evidence(explanation),
  ];
}

/** With the two entities, where they have other records, since an answer is about those too. */
export async function explain(a, b) {
  const explanation = await get("explain", { a, b });
  if (explanation.same || !isLive) return explanation;
  const entities = await Promise.all([explanation.a, explanation.b].map((record) => get(entityPath(record.entity))));
  return { ...explanation, entities: entities.some(({ size }) => size > 1) && entities };
}

/** What an answer about the two records will do to the others. */
export function reach({ same }) {
  return same ? "If they are different, each of the entity's other records goes with the one that it is more like."
    : "An answer holds for all the records of both entities.";
}

export function evidence(explanation) {
  const { a, b, path, conflict, entities } = explanation;
  return html(".columns",
    html(".stack",
      entities && card("Their entities", twoEntities(entities)),
      card("The records", twoRecords(a, b)),
      path.length > 0 && card("The chain between them", linkList(path)),
      conflict && card("What keeps their entities apart", linkList([conflict]))),
    explanation.score !== null && card("The evidence", waterfall(explanation)));
}
