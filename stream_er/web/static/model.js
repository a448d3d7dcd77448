// What the engine has learned.

import { get, isLive } from "./api.js";
import { bar, curves, rule } from "./charts.js";
import { html } from "./dom.js";
import { count, counted, nats, percent, sentence } from "./format.js";
import { address, breakable, card, meter, note, table } from "./parts.js";

const ROLES = {
  names: "names the entity",
  lasts: "stays the same",
  drifts: "changes with time",
  "describes a group": "describes a group",
  supports: "supports a match",
  noise: "noise, not compared",
};

export async function model(query) {
  const shard = query.get("shard");
  const [learned, { shards }] = await Promise.all([get("model", shard ? { shard } : {}), get("summary")]);
  const titles = new Map(learned.attributes.map((one) => [one.name, one.title]));
  const titleOf = (attribute) => titles.get(attribute) ?? attribute;
  return [
    html(".heading", html("h1", "Model"), isLive && shards > 1 && chooser(shards, Number(shard))),
    html(".columns",
      learned.labels.length > 0 && card("Fields", fields(learned)),
      card("Field weights", weights(learned.attributes.filter((one) => one.fields.length)))),
    card("Decay", decay(learned.decay, titleOf)),
    html(".columns",
      card("Filler values", fillers(learned, titleOf)),
      card("Schema mappings", mappings(learned.fields))),
  ];
}

function chooser(shards, shown) {
  const onchange = ({ target }) => (location.hash = address("model", { shard: target.value }));
  return html("select", { onchange, "aria-label": "Shard" },
    Array.from({ length: shards }, (_, k) => html("option", { value: k, selected: k === shown }, `Shard ${k}`)));
}

function fields({ labels, matches, rarer_inside }) {
  const share = ({ equal, pairs }) => (pairs
    ? [meter(equal / pairs, 0), html(".note", `${count(equal)} of ${count(pairs)}`)]
    : html(".note", "no match has it twice"));
  return [
    note(`Counted in ${counted(matches, "pair")} of matched records, where both have the field. The fields that give most evidence come first.`),
    table(["Field", "Taken for", "Equal#"], labels.map((one) =>
      [html("b", breakable(one.fields.join(", "))), [one.kind, html(".note", ROLES[one.role])], share(one)])),
    Object.entries(rarer_inside).map(([source, times]) =>
      note(`Matches inside ${source} are ${count(times)} times rarer than between sources.`)),
  ];
}

function weights(attributes) {
  if (!attributes.length) return note("There are no records yet.");
  const reach = Math.max(1, ...attributes.flatMap((one) => [one.agreement ?? 0, -(one.disagreement ?? 0)]));
  const side = (kind, weight) => weight !== null && bar(kind, 0.5, 0.5 + weight / reach / 2);
  const figure = (weight) => (weight === null ? "" : nats(weight));
  return [
    note("What a field typically takes from a match when it differs, and adds when it agrees, in nats. Fields in one row are weighed together."),
    html(".weights", attributes.map((one) => [
      html(".name", html("b", breakable(one.title)), html(".note", one.pairs ? counted(one.pairs, "pair") : "compared in no match")),
      html("span.number.differ", figure(one.disagreement)),
      html(".track", rule(0.5), side("against", one.disagreement), side("for", one.agreement)),
      html("span.agree", figure(one.agreement)),
    ])),
    parameters(attributes.filter((one) => one.miss !== null)),
  ];
}

function parameters(attributes) {
  if (!attributes.length) return null;
  const figure = (chance) => (chance < 0.001 ? chance.toExponential(0) : chance.toFixed(3));
  const cell = ({ m, u }) => [figure(m), html(".note", figure(u))];
  return html("details", html("summary", "The model's own parameters"),
    note("Missed is the share of matches whose values are unrelated. Each level has m, its probability in the other matches, above u, the factor that turns a value's frequency into the level's probability by chance."),
    table(
      ["Field", "Missed#", ...attributes[0].levels.map(({ level }) => `${sentence(level)}#`)],
      attributes.map((one) => [breakable(one.title), percent(one.miss), ...one.levels.map(cell)])));
}

function decay(attributes, titleOf) {
  const drawn = Object.entries(attributes).filter(([, { seconds }]) => seconds.some((gap) => gap > 0));
  if (!drawn.length) return note("None: decay needs records with times, from a time field.");
  return [
    note("As the gap in time grows: ", html("i.swatch.against"), "the chance that an entity's value has changed, and ",
      html("i.swatch.for"), "the chance that two entities share one."),
    html(".multiples", drawn.map(([name, { seconds, disagreement, agreement }]) =>
      html("figure", html("figcaption", titleOf(name)), curves(seconds, { against: disagreement, for: agreement })))),
  ];
}

function fillers({ fillers, placeholders }, titleOf) {
  if (!fillers.length && !placeholders.length) return note("None found: no value is read as missing, or shared by suspiciously many entities.");
  return [
    placeholders.length > 0 && [
      note("These are read as missing."),
      html(".tall", table(["Value", "Field", "Records#"], placeholders.map((one) =>
        [one.value, breakable(one.field), `${one.exact ? "" : "about "}${count(one.records)}`]))),
    ],
    fillers.length > 0 && [
      note("So many entities share these that they count for nothing."),
      html(".tall", table(["Value", "Field", "Entities#"], fillers.map((one) =>
        [one.value, breakable(titleOf(one.attribute)), count(one.entities)]))),
    ],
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
