// What the engine has learned.

import { get, isLive } from "./api.js";
import { bar, curves, rule } from "./charts.js";
import { html } from "./dom.js";
import { count, nats, percent } from "./format.js";
import { address, breakable, card, note, table } from "./parts.js";

export async function model(query) {
  const shard = query.get("shard");
  const [learned, { shards }] = await Promise.all([get("model", shard ? { shard } : {}), get("summary")]);
  return [
    html(".heading", html("h1", "Model"), isLive && shards > 1 && chooser(shards, Number(shard))),
    card("Field weights", weights(learned.attributes)),
    card("Decay", decay(learned.decay)),
    html(".columns",
      card("Filler values", fillers(learned.fillers)),
      card("Schema mappings", mappings(learned.fields))),
  ];
}

function chooser(shards, shown) {
  const onchange = ({ target }) => (location.hash = address("model", { shard: target.value }));
  return html("select", { onchange, "aria-label": "Shard" },
    Array.from({ length: shards }, (_, k) => html("option", { value: k, selected: k === shown }, `Shard ${k}`)));
}

function weights(attributes) {
  if (!attributes.length) return note("There are no records yet.");
  const reach = Math.max(1, ...attributes.flatMap((one) => [one.agreement ?? 0, -(one.disagreement ?? 0)]));
  const side = (kind, weight) => weight !== null && bar(kind, 0.5, 0.5 + weight / reach / 2);
  const figure = (weight) => (weight === null ? "" : nats(weight));
  const ordered = attributes.toSorted((a, b) => (b.agreement ?? 0) - (a.agreement ?? 0));
  return [
    note("What a field typically takes from a match when it differs, and adds when it agrees, in nats; and in how many matches it agrees."),
    html(".weights", ordered.map((one) => [
      html(".name", html("b", one.name), html(".note", one.pairs ? `${percent(one.agreeing / one.pairs)} agree` : "in no match yet")),
      html("span.number.differ", figure(one.disagreement)),
      html(".track", rule(0.5), side("against", one.disagreement), side("for", one.agreement)),
      html("span.agree", figure(one.agreement)),
    ])),
    html("details", html("summary", "The model's own coefficients"), table(
      ["Attribute", "Per nat of rarity#", "Near#", "Different#", "Clash#"],
      ordered.map(({ name, weights }) => [name, ...Object.values(weights).map((weight) => weight.toFixed(2))]))),
  ];
}

function decay(attributes) {
  const drawn = Object.entries(attributes).filter(([, { seconds }]) => seconds.some((gap) => gap > 0));
  if (!drawn.length) return note("None: decay needs records with times, from a time field.");
  return [
    note("As the gap in time grows: ", html("i.swatch.against"), "the chance that an entity's value has changed, and ",
      html("i.swatch.for"), "the chance that two entities share one."),
    html(".multiples", drawn.map(([name, { seconds, disagreement, agreement }]) =>
      html("figure", html("figcaption", name), curves(seconds, { against: disagreement, for: agreement })))),
  ];
}

function fillers(values) {
  if (!values.length) return note("None found: no value is shared by suspiciously many entities.");
  return [
    note("So many entities share these that they count for nothing."),
    html(".tall", table(["Value", "Attribute", "Entities#"], values.map((one) => [one.value, one.attribute, count(one.entities)]))),
  ];
}

function mappings(fields) {
  const ordered = fields.toSorted((a, b) => a.label.localeCompare(b.label));
  return [
    note("Fields with one label are compared, and so are all parts of names and of addresses."),
    html(".tall", table(["Label", "Field", "Kind"], ordered.map((one) =>
      [breakable(one.label), breakable(`${one.source}/${one.field}`), one.kind]))),
  ];
}
