// Making a decision and undoing it. What is reported is always what the server says has happened.

import { get, post } from "./api.js";
import { html, notify } from "./dom.js";
import { clock, counted, sentence } from "./format.js";
import { action, entityLink, redraw } from "./parts.js";

const DONE = { join: "Joined", split: "Split", apart: "Kept apart" };
const MOST_CONFLICTS_SHOWN = 5;

/** The decision's id, or null if an earlier one stands. `records` name the entities. */
export async function decide(kind, records, onUndo = (id) => undo(id).then(redraw)) {
  const id = [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(16).padStart(8, "0")).join("");
  const answer = await send({ [kind]: records, id }).catch(async (error) => {
    if (!error.decisions?.length) throw error;
    const earlier = await Promise.all(error.decisions.slice(-MOST_CONFLICTS_SHOWN).map((one) => get(`decisions/${one}`)));
    if (error.can_overrule) return (await wantsToOverrule(earlier)) && send({ [kind]: records, id, overrule: true });
    return notify("That has been decided already. ", earlier.map(inWords));
  });
  if (!answer) return null;
  notify(`${DONE[kind]}: `, listed(answer.entities), ". ", action("", "Undo", () => onUndo(id)));
  return id;
}

export async function undo(id) {
  const { entities } = await send({ undo: id });
  notify("Undone: ", listed(entities), ".");
}

async function send(decision) {
  const attempt = () => post("decisions", decision);
  // Its id makes a second try harmless, if it was only the answer that was lost.
  const answer = await attempt().catch((error) => (error.status || decision.undo ? Promise.reject(error) : attempt())).catch((error) => {
    if (!error.status) error.message += " A decision is made whole or not at all; the list of decisions will show which.";
    throw error;
  });
  if (!answer.applied) throw new Error("It is safe in Kafka, but the worker has not reached it yet. The list of decisions will show when it has.");
  return answer;
}

function listed(entities) {
  return entities.map(({ id, size }, k) => [k > 0 && " and ", entityLink(id, `entity ${id}`), ` has ${counted(size, "record")}`]);
}

function wantsToOverrule(earlier) {
  const choice = (label, value) => html("button", { value }, label);
  const dialog = html("dialog.card", { "aria-label": "An earlier decision" },
    html("h2", `This goes against ${earlier.length > 1 ? "earlier decisions" : "an earlier decision"}`),
    html("ul.links", earlier.map((one) => html("li", inWords(one)))),
    html("p.note", "If you overrule it, undoing yours brings it back."),
    html("form.buttons", { method: "dialog" }, choice("Leave it as it is", ""), choice("Overrule it", "overrule")));
  document.body.append(dialog);
  dialog.showModal();
  // The second click of a double-click was not meant for a question that nobody has read.
  dialog.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "overrule");
  }));
}

const WORDS = {
  join: ["joined", " with "],
  split: ["split", " from "],
  apart: ["kept", " apart from "],
  same: ["judged", " the same as "],
  different: ["judged", " different from "],
};

export function inWords({ action, sides, time, overruled }) {
  const [verb, between] = WORDS[action];
  const side = ({ size, records, title, entity }) => [
    entityLink(entity, title), " ", html("span.key", `(${records[0]}${size > 1 ? ` and ${counted(size - 1, "other")}` : ""})`),
  ];
  return html("div",
    `${sentence(verb)} `, sides.map((one, k) => [k > 0 && (k > 1 ? " and " : between), side(one)]),
    sides.length < 2 && `${between}records that have been deleted`,
    html(".note", time === null ? "At an unknown time" : clock(time), overruled && " · overruled by a later decision, wholly or in part"));
}
