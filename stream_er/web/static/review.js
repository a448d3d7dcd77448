// The queue of pairs whose answers help most, worked from the keyboard.

import { get } from "./api.js";
import { decide, undo } from "./decide.js";
import { fill, html, notify } from "./dom.js";
import { counted, percent } from "./format.js";
import { evidence, explain, reach } from "./pair.js";
import { action, card, note, problem, redraw } from "./parts.js";

const AT_A_TIME = 20;
const MOST_LISTED = 200;

// Kept while other views are open, so that a look at an entity loses no undo.
let done = []; // {a, b, id}, where `id` is the decision's, and undefined for a skipped pair
let waiting = [];
const skipped = () => done.filter(({ id }) => !id);

export async function review(_query, signal) {
  const [view, tally] = [html(".stack"), html("span.note")];
  let [current, busy] = [null, false];

  async function advance() {
    current = null;
    while (!current && (waiting.length || (waiting = await fresh()).length)) {
      const { a, b } = waiting[0];
      const explanation = await explain(a, b).catch((error) => {
        if (error.status !== 404) throw error; // a deleted record needs no review
      });
      if (explanation?.judgement === null) current = { a, b, explanation };
      else waiting.shift();
    }
    fill(view, current ? question(current.explanation) : end(() => run(askAgain)));
    tally.textContent = counted(done.length - skipped().length, "answer");
  }

  async function answer(kind) {
    if (!current) return;
    const { a, b } = current;
    const id = kind && (await decide(kind, [a, b], () => (view.isConnected ? run(takeBack) : takeBack().then(redraw))));
    if (id !== null) done.push({ a, b, id });
    waiting.shift();
  }

  // A key that comes before the next pair is shown would answer a pair that nobody has seen.
  async function run(work) {
    if (busy) return;
    view.setAttribute("aria-busy", (busy = true));
    notify();
    await work().then(advance).catch((error) => notify(problem(error)));
    view.setAttribute("aria-busy", (busy = false));
  }

  const keys = new Map([
    ["s", ["Same", ".for", () => answer("join")]],
    ["d", ["Different", ".against", () => answer("apart")]],
    ["k", ["Skip", "", () => answer(undefined)]],
    ["u", ["Undo", "", takeBack]],
  ]);
  addEventListener("keydown", (event) => {
    const meant = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey) && view.isConnected;
    if (meant && keys.has(event.key.toLowerCase())) run(keys.get(event.key.toLowerCase())[2]);
  }, { signal });
  await advance();
  return [
    html(".heading.pinned",
      html("h1", "Review ", tally),
      html(".buttons", [...keys].map(([key, [label, kind, work]]) =>
        action(kind, [{ "aria-keyshortcuts": key }, label, html("kbd", key.toUpperCase())], () => run(work))))),
    view,
  ];
}

async function takeBack() {
  const last = done.at(-1);
  if (!last) return;
  if (last.id) {
    await undo(last.id).catch((error) => {
      if (error.status !== 404) throw error; // it was undone from the list of decisions
    });
  }
  waiting.unshift(done.pop());
}

async function askAgain() {
  waiting = skipped();
  done = done.filter(({ id }) => id);
}

async function fresh() {
  const { pairs } = await get("review", { limit: Math.min(MOST_LISTED, AT_A_TIME + skipped().length) });
  return pairs.filter((pair) => !skipped().some(({ a, b }) => a === pair.a && b === pair.b));
}

function end(askAgain) {
  if (!skipped().length) return card("Nothing to review", note("No other pair is in doubt."));
  return card("Only skipped questions are left",
    note(`You have skipped ${counted(skipped().length, "question")}.`), action("", "See them again", askAgain));
}

function question(explanation) {
  const asked = explanation.same ? "Are these two records the same? They are one entity now" : "Are these two entities the same? They are apart now";
  return [
    html("p.summary", `${asked}. On the two records' own evidence the probability is ${percent(explanation.probability)}. ${reach(explanation)}`),
    evidence(explanation),
  ];
}
