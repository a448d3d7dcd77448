// How good the result is likely to be, and what looks wrong.

import { html } from "./dom.js";
import { percent } from "./format.js";
import { card, note, pairAddress } from "./parts.js";

export function qualityCard(found) {
  return card("Estimated quality",
    html(".tiles",
      figure(found.precision, found.precision_range, "of joined pairs are right"),
      figure(found.recall, found.recall_range, "of true pairs are found")),
    found.warnings.length
      ? html("ul.links", found.warnings.map(warning))
      : note("Nothing looks wrong. These are estimates made without labels; `stream-er evaluate` measures."));
}

function figure(share, [low, high], words) {
  return html(".tile", html("strong", percent(share)), html("span", `${words}; likely ${percent(low)} to ${percent(high)}`));
}

function warning({ message, fix, examples }) {
  return html("li", html("div", html(".problem", message), examples.map(example), html("div", fix)));
}

function example({ records: [a, b], values }) {
  const href = pairAddress({ a, b });
  return html(".note", html(href ? "a.key" : "span.key", { href }, `${a} and ${b}`), values.length > 0 && `: ${values.join(" / ")}`);
}
