// Search by fields, open by key, or pick any two records to explain.

import { get, post } from "./api.js";
import { isMention, passage } from "./compare.js";
import { html, notify } from "./dom.js";
import { counted, text } from "./format.js";
import { action, address, card, entityLink, meter, note, problem, redraw } from "./parts.js";

const [AT_FIRST, AT_MOST] = [10, 200];

export async function search(query) {
  const { fields } = await get("summary");
  const labels = [...new Set(fields.filter((field) => field.kind !== "ignore").map((field) => field.label))];
  const found = query.size > 0 && (await results(Object.fromEntries(query), AT_FIRST));
  const inputs = labels.map((label, k) => input(label, label, { value: query.get(label), autofocus: k === 0 && !found }));
  return [
    html("h1", "Search"),
    card("By any of the fields", labels.length
      ? form(inputs, "Search", (values) => go(address("search", values)))
      : note("There are no records yet.")),
    found && html("div", { "data-sought": true }, card("Matches", found)),
    html(".columns",
      card("Open one", form([input("key", "SOURCE/ID or entity", { required: true })], "Open", open)),
      card("Explain any pair", form(
        [input("a", "One SOURCE/ID", { required: true }), input("b", "Another", { required: true })],
        "Explain", (keys) => go(address("pair", keys))))),
  ];
}

function go(hash) {
  if (location.hash === hash) redraw();
  else location.hash = hash;
}

async function open({ key }) {
  if (!/^\d+$|.\/./.test(key)) throw new Error("Give a record as SOURCE/ID, or an entity's number.");
  go(address("entity", key.includes("/") ? { id: (await get("records", { key })).entity, record: key } : { id: key }));
}

function input(name, label, options) {
  return html("label", label, html("input", { "data-name": name, autocomplete: "off", spellcheck: "false", ...options }));
}

// The inputs have no `name`: a field called "append" or "action" would hide the form's own.
function form(inputs, verb, submit) {
  async function onsubmit(event) {
    event.preventDefault();
    const entries = inputs.map(({ control }) => [control.dataset.name, control.value.trim()]);
    const filled = entries.filter(([, value]) => value);
    notify();
    try {
      if (inputs.some(({ control }) => control.required && !control.value.trim())) throw new Error("A blank names no record.");
      if (!filled.length) throw new Error("Fill in at least one field.");
      await submit(Object.fromEntries(filled));
    } catch (error) {
      notify(problem(error));
    }
  }
  return html("form", { onsubmit }, inputs, html("button.primary", verb));
}

async function results(fields, limit) {
  const answer = await post("search", fields, { limit }).catch((error) => error);
  if (answer instanceof Error) return problem(answer);
  const shown = html("div", matches(answer));
  const more = () => results(fields, AT_MOST).then((longer) => shown.replaceWith(longer));
  if (answer.matches.length === limit) shown.append(limit < AT_MOST ? action("", "Show more", more) : note("There may be more. Give another field."));
  return shown;
}

function matches({ matches }) {
  if (!matches.length) return note("No entity shares a telling value with the search. Try a name, or fewer fields.");
  return html("ol.matches", matches.map((match) => html("li",
    html("div",
      entityLink(match.entity, match.title),
      html("span.note", ` · ${counted(match.size, "record")}`),
      html(".note.clamped", isMention(match) ? passage(match, 9) : [...new Set(Object.values(match.fields).map(text))].join(" · "))),
    meter(match.probability, 0))));
}
