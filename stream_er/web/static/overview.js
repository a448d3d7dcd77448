// The state at a glance.

import { get, isLive } from "./api.js";
import { bars } from "./charts.js";
import { fill, html } from "./dom.js";
import { count, counted, percent } from "./format.js";
import { card, entityLink, meter, note, table } from "./parts.js";

const REFRESH_MS = 2000;
const PLANS = { plan_full: "Full scoring", plan_early_stop: "Early stopping", plan_compress: "Compression" };
const RATES = { "changes": ["added", "replaced", "removed"], merges: ["merged"], splits: ["split"] };

export async function overview(_query, signal) {
  const [first, notable] = await Promise.all([get("summary"), get("notable")]);
  const figures = html(".stack", charts(first, null));
  if (isLive) follow(first, (now, rates) => fill(figures, charts(now, rates)), signal);
  return [
    html("h1", isLive ? "Overview" : "Resolution report"),
    figures,
    html(".columns",
      card("Largest entities", briefs(notable.largest, "No two records are one entity.")),
      card("Least certain entities", briefs(notable.least_certain, "No record is in doubt."))),
  ];
}

async function follow(before, show, signal) {
  for (let then = performance.now(); ; ) {
    await new Promise((resume) => setTimeout(resume, REFRESH_MS));
    if (signal.aborted) return;
    if (document.hidden) continue;
    const now = await get("summary").catch(() => null);
    const seconds = (performance.now() - then) / 1000;
    const rate = (names) => Math.max(0, total(now, names) - total(before, names)) / seconds;
    show(now ?? before, now && rate);
    if (now) [before, then] = [now, performance.now()];
  }
}

const total = (summary, names) => names.reduce((sum, name) => sum + (summary.work[name] ?? 0), 0);
const tile = (figure, words) => html(".tile", html("strong", figure), html("span", words));

function charts(summary, rate) {
  const { records, entities, work } = summary;
  const plans = Object.entries(PLANS).map(([key, name]) => [name, work[key] ?? 0]);
  return [
    html(".tiles",
      tile(count(records), "records"),
      tile(count(entities), "entities"),
      tile(percent(records ? 1 - entities / records : 0), "of records are duplicates"),
      isLive && Object.entries(RATES).map(([name, keys]) => tile(rate ? count(rate(keys)) : "–", `${name} a second`))),
    html(".columns",
      card("Entity sizes", note("Entities, by how many records each has."), bars(sizes(summary))),
      card("The optimizer's plans",
        note("How often the sampler scored an entity in each way."),
        plans.some(([, n]) => n) ? [bars(plans), savings(work)] : note("None yet: no record has had a candidate."))),
  ];
}

function savings({ comparisons = 0, comparisons_saved: saved = 0, folded = 0 }) {
  return note(`${count(comparisons)} comparisons were made and ${count(saved)} saved; ${counted(folded, "record")} folded into others.`);
}

function sizes({ sizes, entities, largest }) {
  const rows = [];
  let [from, below] = [1, 0];
  for (const [bound, atMost] of [...Object.entries(sizes), [Infinity, entities]]) {
    if (from > Math.max(largest, 2)) break;
    const to = Math.min(Number(bound), Math.max(largest, from));
    rows.push([from === to ? count(from) : `${count(from)}–${count(to)}`, atMost - below]);
    [from, below] = [Number(bound) + 1, atMost];
  }
  return rows;
}

function briefs(entities, ifNone) {
  if (!entities.length) return note(ifNone);
  return table(["Entity", "Records#", "Weakest member#"],
    entities.map((one) => [entityLink(one.id, one.title), count(one.size), meter(one.confidence)]));
}
