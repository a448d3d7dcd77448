// An entity's records in one table, and splitting off those that do not belong.

import { get, isLive, judge } from "./api.js";
import { byLabel, isMention, labelsOf, marked, passage } from "./compare.js";
import { html, notify } from "./dom.js";
import { count, counted, keyOf, moment, text } from "./format.js";
import { action, address, entityLink, entityPath, meter, note, recordPath, redraw } from "./parts.js";

const PAGE = 20; // the API's own default

export function members(entity, records, offset, links) {
  const values = records.map(byLabel);
  const labels = labelsOf(values);
  const usual = (label) => repeats(text(entity.fields[label]), values.map((row) => row.get(label))) && text(entity.fields[label]);
  const golden = new Map(labels.map((label) => [label, usual(label)]));
  const [hasMentions, canSplit] = [records.some(isMention), isLive && entity.size > 1];
  const isDated = records.some((record) => record.time !== null);
  const chosen = new Set();
  const splitter = action("", "Split off the selected", () => split(entity.id, chosen, links));
  splitter.disabled = true;
  const checkbox = (key) => html("input", { type: "checkbox", "aria-label": `Select ${key}`, onchange({ target }) {
    chosen[target.checked ? "add" : "delete"](key);
    splitter.disabled = chosen.size === 0 || chosen.size === entity.size;
  } });
  const rows = records.map((record, k) => html("tr",
    html("th", { scope: "row" },
      html("label.key", { title: keyOf(record) }, canSplit && checkbox(keyOf(record)), html("span.badge", offset + k + 1), html("span.wide", keyOf(record))),
      record.possible_matches.length > 0 && html(".note", "could be ", record.possible_matches.map((id) => [entityLink(id), " "]))),
    html("td", meter(record.confidence)),
    isDated && html("td.unbroken", moment(record.time)),
    hasMentions && html("td.longer", isMention(record) && passage(record, 9)),
    labels.map((label) => cell(values[k].get(label), golden.get(label)))));
  const headings = ["Record", "Confidence", isDated && "Seen", hasMentions && "Passage", ...labels];
  return [
    html(".heading", note("Words that the golden record lacks are ", html("mark", "marked"), ", in the fields whose value repeats."), canSplit && splitter),
    html(".scroll", html("table.members",
      html("thead", html("tr", headings.filter(Boolean).map((heading) => html("th", heading)))),
      html("tbody", rows))),
    entity.size > records.length && pager(entity, offset, records.length),
  ];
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

function pager({ id, size }, offset, shown) {
  const turn = (label, to) => isLive && html("a", { href: address("entity", { id, offset: to }) }, label);
  return html("p.buttons.note",
    `Records ${count(offset + 1)} to ${count(offset + shown)} of ${count(size)}`,
    offset > 0 && turn("Earlier", Math.max(0, offset - PAGE)),
    offset + shown < size && turn("Later", offset + shown));
}

/** Judge the strongest link across the cut to be wrong, and so on until the two sides are apart. */
async function split(id, chosen, links) {
  const rest = (await get(entityPath(id))).members.filter((key) => !chosen.has(key));
  const judged = [];
  const undo = action("", "Undo", async () => {
    for (const { a, b } of judged) await judge(a, b, null);
    notify("The split is undone.");
    redraw();
  });
  try {
    for (let pair; (pair = await stillTogether(chosen, rest, links)); judged.push(pair)) {
      const { entities } = await judge(pair.a, pair.b, false);
      if (entities[0] === entities[1]) throw new Error(`${pair.a} and ${pair.b} stay together, although judged different.`);
    }
  } finally {
    redraw();
  }
  notify(`Split, by ${counted(judged.length, "judgement")}. `, undo);
}

async function stillTogether(chosen, rest, links) {
  for (const a of chosen) {
    const { entity } = await get(recordPath(a));
    const fellows = new Set((await get(entityPath(entity))).members);
    const others = rest.filter((key) => fellows.has(key));
    const score = (b) => links.find((link) => [link.a, link.b].includes(a) && [link.a, link.b].includes(b))?.score ?? -1e9;
    if (others.length) return { a, b: others.reduce((best, b) => (score(b) > score(best) ? b : best)) };
  }
  return null;
}
