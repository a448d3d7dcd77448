// A pair's evidence, term by term, from the prior to the score.

import { bar, rule } from "./charts.js";
import { html } from "./dom.js";
import { nats, oneIn, percent } from "./format.js";
import { breakable, note } from "./parts.js";

// A judgement or constraint outweighs everything. Drawn to scale, it would hide the other terms.
const OVERWHELMING = 500;
const MEANINGS = {
  prior: "two records taken at random",
  rival: "what else would explain the likeness",
  rule: "equal records that say enough",
  time: "how well their times fit",
};

export function waterfall({ evidence, score, probability }) {
  const ordinary = evidence.filter((term) => Math.abs(term.weight) < OVERWHELMING);
  const totals = [0];
  for (const term of ordinary) totals.push(totals.at(-1) + term.weight);
  const [least, most] = [Math.min(...totals) - 2, Math.max(...totals) + 2];
  const place = (total) => Math.min(1, Math.max(0, (total - least) / (most - least)));
  const row = (kind, name, detail, from, to) => html(`.term.${kind}`,
    html(".name", html("b", breakable(name)), detail && html(".note", detail)),
    html(".track", rule(place(0)), bar(to < from ? "against" : "for", place(from), place(to))),
    html("span.number", nats(to - from)));
  let total = 0;
  return [
    note("Each bar starts where the last one ended. Past the line, one entity is likelier than two."),
    html(".waterfall",
      evidence.map((term) => row(term.kind, term.title ?? term.name, detail(term), total, (total += term.weight))),
      row("total", "Score", `probability ${percent(probability)}`, 0, score)),
  ];
}

function detail(term) {
  if (term.kind !== "field") return MEANINGS[term.kind];
  const [one, other] = term.values.map((values) => values.join(", "));
  if (!one && !other) return term.fields.length ? "" : "their words, looked for in the other record";
  return [
    html(".values", { title: `${one}\n${other}` }, one === other ? one : `${one} | ${other}`),
    [
      term.weight > 0 && term.rarity >= 0.7 && `as rare as ${oneIn(term.rarity)}`,
      Math.abs(term.decay) >= 0.05 && `${nats(term.decay)} for the time between them`,
    ].filter(Boolean).join("; "),
  ];
}
