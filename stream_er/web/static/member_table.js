// Some of an entity's records in one table.

import { byLabel, isMention, labelsOf, marked, passage } from "./compare.js";
import { html } from "./dom.js";
import { keyOf, moment, text } from "./format.js";
import { entityLink, meter } from "./parts.js";

/** `chosen` is the set of ticked keys, or null if none can be. `sought` is a key to point out. */
export function memberTable(entity, records, { chosen, onchange, sought }) {
  const values = records.map(byLabel);
  const labels = labelsOf(values);
  const usual = (label) => repeats(text(entity.fields[label]), values.map((row) => row.get(label))) && text(entity.fields[label]);
  const golden = new Map(labels.map((label) => [label, usual(label)]));
  const [hasMentions, isDated] = [records.some(isMention), records.some((record) => record.time !== null)];
  const checkbox = (key) => html("input", { type: "checkbox", checked: chosen.has(key), "aria-label": `Select ${key}`, onchange({ target }) {
    chosen[target.checked ? "add" : "delete"](key);
    onchange();
  } });
  const rows = records.map((record, k) => html("tr", keyOf(record) === sought && { "aria-current": "true", "data-sought": true },
    html("th", { scope: "row" },
      html("label.key", { title: keyOf(record) }, chosen && checkbox(keyOf(record)), html("span.badge", record.place), html("span.wide", keyOf(record))),
      record.possible_matches.length > 0 && html(".note", "could be ", record.possible_matches.map((id) => [entityLink(id), " "]))),
    html("td", meter(record.confidence)),
    isDated && html("td.unbroken", moment(record.time)),
    hasMentions && html("td.longer", isMention(record) && passage(record, 9)),
    labels.map((label) => cell(values[k].get(label), golden.get(label)))));
  const headings = ["Record", "Confidence", isDated && "Seen", hasMentions && "Passage", ...labels];
  return html(".scroll", html("table.members",
    html("thead", html("tr", headings.filter(Boolean).map((heading) => html("th", heading)))),
    html("tbody", rows)));
}

function cell(value, golden) {
  if (value?.length > 32) return html("td.long", html(".clamped", { title: value }, marked(value, golden)));
  return html("td.unbroken", marked(value, golden));
}

/** Where hardly a record has the golden value, as with titles, marks would cover the column. */
function repeats(golden, column) {
  const filled = column.filter(Boolean);
  return filled.length < 6 || filled.filter((value) => value === golden).length >= 2;
}
