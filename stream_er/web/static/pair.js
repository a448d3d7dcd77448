// Why two records are, or are not, one entity.

import { get, isLive, judge } from "./api.js";
import { twoRecords } from "./compare.js";
import { html } from "./dom.js";
import { action, card, linkList, redraw } from "./parts.js";
import { waterfall } from "./waterfall.js";

export async function pair(query) {
  const [a, b] = [query.get("a"), query.get("b")];
  const explanation = await get("explain", { a, b });
  const answer = (label, same) =>
    explanation.judgement !== same && action("", label, () => judge(a, b, same).then(redraw));
  return [
    html(".heading",
      html("h1", explanation.same ? "One entity" : "Two entities"),
      isLive && a !== b && html(".buttons",
        answer("They are the same", true), answer("They are different", false), answer("Withdraw the judgement", null))),
    html("p.summary", explanation.summary),
    evidence(explanation),
  ];
}

export function evidence(explanation) {
  const { a, b, path, conflict } = explanation;
  return html(".columns",
    html(".stack",
      card("The records", twoRecords(a, b)),
      path.length > 0 && card("The chain between them", linkList(path)),
      conflict && card("What keeps their entities apart", linkList([conflict]))),
    explanation.score !== null && card("The evidence", waterfall(explanation)));
}
