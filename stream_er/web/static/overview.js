// The state at a glance.

import { get, isLive } from "./api.js";
import { bars } from "./charts.js";
import { fill, html } from "./dom.js";
import { clock, count, counted, percent } from "./format.js";
import { card, entityLink, meter, note, problem, table } from "./parts.js";
import { qualityCard } from "./quality.js";

const REFRESH_MS = 2000;
const QUALITY_MS = 30000; // an estimate costs the server more than a count
const PLANS = { plan_full: "Full scoring", plan_early_stop: "Early stopping", plan_compress: "Compression" };
const RATES = { "changes": ["added", "replaced", "removed"], merges: ["merged"], splits: ["split"] };
const CHANGES = Object.values(RATES).flat();

export async function overview(_query, signal) {
  const [first, notable, quality] = await Promise.all([get("summary"), get("notable"), get("quality")]);
  const parts = {
    warning: html(".warning"),
    figures: html(".stack", charts(first, null)),
    quality: html(".stack", qualityCard(quality)),
    lists: html(".columns", lists(notable)),
  };
  if (isLive) follow(first, parts, signal);
  return [html("h1", isLive ? "Overview" : "Resolution report"), Object.values(parts)];
}

async function follow(before, parts, signal) {
  let estimated = { of: before, at: Date.now() };
  for (let then = Date.now(); ; ) {
    await new Promise((resume) => setTimeout(resume, REFRESH_MS));
    if (signal.aborted) return;
    if (document.hidden) continue;
    try {
      const now = await get("summary");
      const seconds = (Date.now() - then) / 1000;
      if (JSON.stringify(now) !== JSON.stringify(before)) fill(parts.lists, lists(await get("notable")));
      fill(parts.figures, charts(now, (names) => Math.max(0, total(now, names) - total(before, names)) / seconds));
      if (Date.now() - estimated.at > QUALITY_MS && total(now, CHANGES) !== total(estimated.of, CHANGES)) {
        fill(parts.quality, qualityCard(await get("quality")));
        estimated = { of: now, at: Date.now() };
      }
      fill(parts.warning);
      [before, then] = [now, Date.now()];
    } catch (error) {
      fill(parts.figures, charts(before, null));
      if (!parts.warning.firstChild) fill(parts.warning, problem(error), note(`These figures are from ${clock(then / 1000)}.`));
    }
  }
}

function lists({ largest, least_certain }) {
  return [
    card("Largest entities", briefs(largest, "No two records are one entity.")),
    card("Least certain entities", briefs(least_certain, "No record is in doubt.")),
  ];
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
