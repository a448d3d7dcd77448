// Records side by side, with their differences marked.

import { html } from "./dom.js";
import { keyOf, moment, text } from "./format.js";
import { breakable, entityLink } from "./parts.js";

const WORD = /([\p{L}\p{N}]+)/u;
const PASSAGE_FIELDS = ["before", "mention", "after"];

export const isMention = ({ fields }) => "mention" in fields && ("before" in fields || "after" in fields);

export function passage({ fields }) {
  return html("q.passage", text(fields.before), " ", html("b", text(fields.mention)), " ", text(fields.after));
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
  const values = [byLabel(a), byLabel(b)];
  const row = (label, cell) => html("tr", html("th", { scope: "row" }, breakable(label)), [a, b].map((record, k) => html("td", cell(record, k))));
  return html("table.two",
    html("thead", html("tr", html("td"), [a, b].map((record) => html("th.key", keyOf(record))))),
    html("tbody",
      [a, b].some(isMention) && row("passage", (record) => isMention(record) && passage(record)),
      labelsOf(values).map((label) => row(label, (_, k) => marked(values[k].get(label), values[1 - k].get(label)))),
      [a, b].some((record) => record.time !== null) && row("seen", (record) => moment(record.time)),
      row("entity", (record) => entityLink(record.entity))));
}
