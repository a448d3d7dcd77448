// One entity: its golden record, its members, its history and its links.

import { get, isLive } from "./api.js";
import { isMention, passage, withoutContext } from "./compare.js";
import { decisionList } from "./decisions.js";
import { fill, html } from "./dom.js";
import { count, counted, keyOf, text } from "./format.js";
import { graph } from "./graph.js";
import { members } from "./members.js";
import { address, breakable, card, entityLink, entityPath, linkList, note, problem, reasons, strength } from "./parts.js";
import { timeline } from "./timeline.js";

const DECISIONS_SHOWN = 5;

export async function entity(query) {
  const asked = Object.fromEntries([...query].filter(([name]) => ["offset", "filter", "record"].includes(name)));
  const found = await get(entityPath(query.get("id")));
  const path = entityPath(found.id);
  const [page, history, formation, { related }, decided] = await Promise.all([
    get(`${path}/members`, asked), get(`${path}/timeline`), get(`${path}/explain`), get(`${path}/related`),
    isLive && get("decisions", { entity: found.id, limit: DECISIONS_SHOWN }),
  ]);
  // One number stands for a record in the table, in the graph and in the steps.
  const numbers = new Map([...formation.records, ...page.records].map((record) => [keyOf(record), record.place]));
  const name = (key) => html("span.key", numbers.has(key) && html("span.badge", numbers.get(key)), key);
  const drawn = timeline(withoutContext(history.timeline));
  return [
    html("h1", found.title || `Entity ${found.id}`),
    html("p.summary", `Entity ${found.id} · ${counted(found.size, "record")} · version ${found.version}`,
      found.id !== query.get("id") && ` · entity ${query.get("id")} was merged into it`),
    html(".columns",
      card("Golden record", drawn && isLive ? goldenInTime(found, name) : golden(found, name)),
      card("Links", graph(formation, numbers))),
    card("Members", members(found, page, asked)),
    decided.size > 0 && card("Decisions", decisionList(decided.decisions), decided.size > DECISIONS_SHOWN &&
      html("a", { href: address("decisions", { entity: found.id }) }, `All ${count(decided.size)} about it`)),
    related.length > 0 && card("Related entities", relations(related)),
    drawn && card("Timeline", drawn),
    html(".columns",
      card("How it came together", steps(formation, name)),
      card("Close, but apart", neighbours(formation.neighbours))),
  ];
}

function golden({ fields, sources }, name) {
  return html("dl.golden", Object.entries(withoutContext(fields)).map(([label, value]) => [
    html("dt", breakable(label)),
    html("dd", html("span", text(value)), html("span.origin", [...new Set([sources[label]].flat())].slice(0, 3).map(name))),
  ]));
}

/** The golden record, and a way to ask what it was at an earlier time. */
function goldenInTime(found, name) {
  const shown = html("div", golden(found, name));
  async function onchange({ target }) {
    const then = await get(entityPath(found.id), { as_of: target.value }).catch((error) => error);
    if (then instanceof Error) fill(shown, problem(then));
    else fill(shown, Object.keys(then.fields).length ? golden(then, name) : note("None of its records was seen by then."));
  }
  return [shown, html(".note.as-of",
    html("label", "As of ", html("input.box", { placeholder: "2019-06-30", size: 11, onchange })), "A year alone means its 1 January.")];
}

function steps({ size, records, steps }, name) {
  if (!steps.length) return note("It has one record.");
  const which = records.length < size ? `${records.length} of its ${count(size)} records, each` : "Each record,";
  return [
    note(`${which} with its best link to those before it. A score opens its evidence.`),
    html(".tall", linkList(steps, name)),
  ];
}

function relations(others) {
  return html("ul.links.tall", others.map(({ entity, title, size, shared }) => html("li",
    html("div", entityLink(entity, title), html("span.note", ` · ${counted(size, "record")}`),
      html(".note", Object.entries(shared).map(([name, value]) => `${name}: ${text(value)}`).join(" · "))))));
}

function neighbours(others) {
  if (!others.length) return note("No other entity comes near.");
  return [
    note("The nearest other entities, each with its best link to this one."),
    html("ul.links", others.map(({ entity, title, size, link, record }) => html("li",
      strength(link),
      html("div", entityLink(entity, title), html("span.note", ` · ${counted(size, "record")}`),
        isMention(record) && html(".note", passage(record, 9)), html(".note", reasons(link)))))),
  ];
}
