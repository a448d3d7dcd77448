// The queue of pairs whose judgements help most, worked from the keyboard.

import { get, judge } from "./api.js";
import { fill, html, notify } from "./dom.js";
import { counted, percent } from "./format.js";
import { evidence } from "./pair.js";
import { card, note, problem } from "./parts.js";

const AT_A_TIME = 20;
const MOST_LISTED = 200;

// Kept while other views are open, so that a look at an entity loses no undo.
const done = []; // {a, b, same}, where `same` is undefined for a skipped pair
let waiting = [];

export async function review(_query, signal) {
  const view = html(".stack");
  let [current, busy] = [null, false];

  async function advance() {
    current = null;
    while (!current && (waiting.length || (waiting = await fresh()).length)) {
      const { a, b } = waiting[0];
      const explanation = await get("explain", { a, b }).catch((error) => {
        if (error.status !== 404) throw error; // a deleted record needs no review
      });
      if (explanation?.judgement === null) current = { a, b, explanation };
      else waiting.shift();
    }
    fill(view, current ? question(current.explanation) : card("Nothing to review", note("No other pair is in doubt.")));
    tally.textContent = counted(done.filter(({ same }) => same !== undefined).length, "answer");
  }

  async function answer(same) {
    if (!current) return;
    const { a, b } = current;
    if (same !== undefined) {
      const { entities } = await judge(a, b, same);
      notify(entities[0] === entities[1] ? `${a} and ${b} are one entity.` : `${a} and ${b} are apart.`);
    }
    done.push({ a, b, same });
    waiting.shift();
  }

  async function undo() {
    const last = done.at(-1);
    if (!last) return;
    if (last.same !== undefined) await judge(last.a, last.b, null);
    waiting.unshift(done.pop());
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
    ["s", ["Same", ".for", () => answer(true)]],
    ["d", ["Different", ".against", () => answer(false)]],
    ["k", ["Skip", "", () => answer(undefined)]],
    ["u", ["Undo", "", undo]],
  ]);
  addEventListener("keydown", (event) => {
    const meant = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey) && view.isConnected;
    if (meant && keys.has(event.key.toLowerCase())) run(keys.get(event.key.toLowerCase())[2]);
  }, { signal });
  const tally = html("span.note");
  await advance();
  return [
    html(".heading.pinned",
      html("h1", "Review ", tally),
      html(".buttons", [...keys].map(([key, [label, kind, work]]) =>
        html(`button${kind}`, { onclick: () => run(work), "aria-keyshortcuts": key }, label, html("kbd", key.toUpperCase()))))),
    view,
  ];
}

async function fresh() {
  const skipped = done.filter(({ same }) => same === undefined);
  const { pairs } = await get("review", { limit: Math.min(MOST_LISTED, AT_A_TIME + skipped.length) });
  return pairs.filter((pair) => !skipped.some(({ a, b }) => a === pair.a && b === pair.b));
}

function question(explanation) {
  const standing = explanation.same ? "They are one entity now" : "They are apart now";
  return [
    html("p.summary", `Are these the same? ${standing}; on their own evidence the probability is ${percent(explanation.probability)}.`),
    evidence(explanation),
  ];
}
