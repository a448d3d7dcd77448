// An entity's records, a page at a time, and splitting off those that do not belong.

import { get, isLive } from "./api.js";
import { decide } from "./decide.js";
import { fill, html, notify } from "./dom.js";
import { count } from "./format.js";
import { memberTable } from "./member_table.js";
import { action, address, entityPath, note, problem, redraw } from "./parts.js";

const PAGE = 20; // the API's own default
const TYPING_MS = 250;

// By entity. They outlast a look at other pages and views, until they are split off.
const selections = new Map();

/** `asked` is what gave this page: an offset, a filter or a record. */
export function members(entity, page, asked) {
  if (!selections.has(entity.id)) selections.set(entity.id, new Set());
  const chosen = isLive && entity.size > 1 ? selections.get(entity.id) : null;
  const [shown, controls] = [html("div"), html(".buttons")];
  let [filter, latest, typing] = [asked.filter ?? "", null, null];

  async function turn(offset) {
    const query = (latest = { ...(filter && { filter }), offset });
    const answer = await get(`${entityPath(entity.id)}/members`, query).catch((error) => notify(problem(error)));
    if (!answer || query !== latest || !shown.isConnected) return;
    history.replaceState(null, "", address("entity", { id: entity.id, ...query }));
    page = answer;
    draw();
  }

  function draw() {
    fill(shown,
      page.records.length ? memberTable(entity, page.records, { chosen, onchange: drawControls, sought: asked.record }) : note("No record has those words."),
      page.matching > page.records.length && pager(page, turn));
    drawControls();
  }

  function drawControls() {
    if (!chosen) return;
    // Ticking adds and removes nothing here, or on a phone the rows would move under the finger.
    const control = (selector, label, isOfUse, work) => Object.assign(action(selector, label, work), { disabled: !isOfUse });
    const select = (label, isOfUse, change) => control(".plain.link", label, isOfUse, async () => (change(), draw()));
    fill(controls,
      page.keys.length > 0 && select(`Select the ${count(page.keys.length)} found`, page.keys.some((key) => !chosen.has(key)),
        () => page.keys.forEach((key) => chosen.add(key))),
      html("span.note.tally", `${count(chosen.size)} selected`),
      select("Clear", chosen.size > 0, () => chosen.clear()),
      control("", "Split off the selected", chosen.size > 0 && chosen.size < entity.size, split));
  }

  async function split() {
    if (!(await decide("split", [...chosen]))) return;
    chosen.clear();
    history.replaceState(null, "", address("entity", { id: entity.id }));
    redraw();
  }

  function oninput({ target }) {
    filter = target.value.trim();
    clearTimeout(typing);
    typing = setTimeout(turn, TYPING_MS, 0);
  }

  draw();
  return [
    note("Words that the golden record lacks are ", html("mark", "marked"), ", in the fields whose value repeats."),
    chosen && html(".heading",
      html("input.box", { type: "search", placeholder: "Filter by words or key", "aria-label": "Filter the members", value: filter, oninput }),
      controls),
    shown,
  ];
}

function pager({ offset, matching, records }, turn) {
  const range = records.length > 0 && `Records ${count(offset + 1)} to ${count(offset + records.length)} of ${count(matching)}`;
  if (!isLive) return note(range, ". The report holds no more of them; `stream-er serve` shows them all.");
  const pages = Math.ceil(matching / PAGE);
  const go = (number) => turn((Math.min(Math.max(Math.round(number) || 1, 1), pages) - 1) * PAGE);
  const here = Math.floor(offset / PAGE) + 1;
  const step = (label, number) => html("button", { onclick: () => go(number), disabled: number < 1 || number > pages }, label);
  return html("p.buttons.note.pager",
    step("Earlier", here - 1),
    html("label", "Page ", html("input.box", { type: "number", min: 1, max: pages, value: here, onchange: ({ target }) => go(target.value) }), ` of ${count(pages)}`),
    step("Later", here + 1),
    range);
}
