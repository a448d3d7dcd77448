// Records side by side, with their differences marked.

import { html } from "./dom.js";
import { counted, keyOf, moment, text } from "./format.js";
import { breakable, entityLink } from "./parts.js";

const WORD = /([\p{L}\p{N}]+)/u;
const PASSAGE_FIELDS = ["before", "mention", "after", "topic"];
const CONTEXT_FIELDS = ["before", "after", "topic", "others"];

export const isMention = ({ fields }) => "mention" in fields && ("before" in fields || "after" in fields);

/** The mention between so many words on each side. */
export function passage({ fields }, reach = 25) {
  const [before, after] = [fields.before, fields.after].map((side) => text(side).trim().split(/\s+/));
  const gap = /^[.,;:!?)’']/.test(after[0]) ? "" : " ";
  return html("q.passage", before.slice(-reach).join(" "), " ", html("b", text(fields.mention)), gap, after.slice(0, reach).join(" "));
}

/** What surrounds one mention says nothing of the entity, though it is stored as fields. */
export function withoutContext(byField) {
  const isOfMentions = isMention({ fields: byField });
  return Object.fromEntries(Object.entries(byField).filter(([name]) => !(isOfMentions && CONTEXT_FIELDS.includes(name))));
}

/** A record's values by label, so that sources with other field names line up. */
export function byLabel(record) {
  const values = new Map();
  for (const [name, label] of Object.entries(record.labels)) {
    if (isMention(record) && PASSAGE_FIELDS.includes(name)) continue;
    values.set(label, [values.get(label), text(record.fields[name])].filter(Boolean).join(" "));
  }
  return values;
}

export const labelsOf = (rows) => [...new Set(rows.flatMap((values) => [...values.keys()]))];

/** The value, with each word marked that the other lacks. A missing value is no difference. */
export function marked(value, other) {
  if (!value) return html("span.missing", "–");
  if (!other) return value;
  const known = new Set(other.toLowerCase().split(WORD));
  const pieces = [];
  let run = null; // the open mark; the gap between two marked words joins it
  value.split(WORD).forEach((piece, k, all) => {
    const isNew = (at) => at < all.length && !known.has(all[at].toLowerCase());
    const isMarked = k % 2 ? isNew(k) : run && isNew(k + 1); // words are at the odd places
    if (!isMarked) run = null;
    if (run) run.append(piece);
    else pieces.push(isMarked ? (run = html("mark", piece)) : piece);
  });
  return pieces;
}

export function twoRecords(a, b) {
  const row = (label, cell) => sideBySide(label, [a, b].map(cell));
  return twoColumns([a, b].map((record) => breakable(keyOf(record))), [
    [a, b].some(isMention) && row("passage", (record) => isMention(record) && passage(record)),
    comparedRows([a, b].map(byLabel)),
    [a, b].some((record) => record.time !== null) && row("seen", (record) => moment(record.time)),
    row("entity", (record) => entityLink(record.entity)),
  ]);
}

/** Their golden records. */
export function twoEntities(entities) {
  const values = entities.map(({ fields }) => new Map(Object.entries(withoutContext(fields)).map(([label, value]) => [label, text(value)])));
  return twoColumns(entities.map(({ id, size }) => [entityLink(id), ` · ${counted(size, "record")}`]), comparedRows(values));
}

function twoColumns(headings, rows) {
  return html("table.two", html("thead", html("tr", html("td"), headings.map((heading) => html("th.key", heading)))), html("tbody", rows));
}

const sideBySide = (label, cells) => html("tr", html("th", { scope: "row" }, breakable(label)), cells.map((cell) => html("td", cell)));

function comparedRows([one, other]) {
  return labelsOf([one, other]).map((label) =>
    sideBySide(label, [marked(one.get(label), other.get(label)), marked(other.get(label), one.get(label))]));
}
