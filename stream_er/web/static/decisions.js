// The decisions that stand, from which any can be undone.

import { get } from "./api.js";
import { inWords, undo } from "./decide.js";
import { html } from "./dom.js";
import { count } from "./format.js";
import { action, address, card, note, redraw } from "./parts.js";

const PAGE = 20; // the API's own default

export async function decisions(query) {
  const asked = { ...Object.fromEntries(query), offset: Number(query.get("offset") ?? 0) };
  const { size, decisions } = await get("decisions", asked);
  const turn = (label, offset) => html("a", { href: address("decisions", { ...asked, offset }) }, label);
  return [
    html("h1", "Decisions"),
    card(asked.entity ? `About entity ${asked.entity}` : "Newest first",
      size ? decisionList(decisions) : note("None yet. Joins, splits and answers in the review are listed here."),
      size > decisions.length && html("p.buttons.note",
        decisions.length > 0 && `${count(asked.offset + 1)} to ${count(asked.offset + decisions.length)} of ${count(size)}`,
        asked.offset > 0 && turn("Newer", Math.max(0, asked.offset - PAGE)),
        asked.offset + PAGE < size && turn("Older", asked.offset + PAGE))),
  ];
}

export function decisionList(decisions) {
  return html("ul.links", decisions.map((one) =>
    html("li", inWords(one), action("", "Undo", () => undo(one.id).finally(redraw)))));
}
