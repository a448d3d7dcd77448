// The pieces that several views share.

import { has } from "./api.js";
import { html, notify } from "./dom.js";
import { nats, percent, sentence } from "./format.js";

export const address = (view, query = {}) => `#/${view}?${new URLSearchParams(query)}`.replace(/\?$/, "");
export const entityPath = (id) => `entities/${encodeURIComponent(id)}`;
export const note = (...words) => html("p.note", words);
export const problem = (error) => html("p.problem", { role: "alert" }, sentence(error.message));

/** A field's name, which a narrow column may break between its words. */
export const breakable = (name) => name.split(/(?<=[_./])/).map((part) => [part, html("wbr")]);

export function card(title, ...content) {
  return html("section.card", { "aria-label": title }, html("h2", title), content);
}

export function entityLink(id, words) {
  const shown = words || `Entity ${id}`;
  return has(entityPath(id)) ? html("a", { href: address("entity", { id }) }, shown) : html("span", shown);
}

export function pairAddress({ a, b }) {
  return has("explain", { a, b }) ? address("pair", { a, b }) : undefined;
}

/** A link's score, which leads to its explanation. */
export function strength(link) {
  const judged = link.judgement === null ? null : link.judgement ? "held together" : "kept apart";
  const href = pairAddress(link);
  return html(`${href ? "a" : "span"}.pill.${(link.judgement ?? link.score > 0) ? "for" : "against"}`, { href, title: href && "Why?" }, judged ?? nats(link.score));
}

export function reasons(link) {
  return [
    link.agree.length > 0 && html("span.agree", `${link.agree.join(", ")} agree${link.agree.length > 1 ? "" : "s"}`),
    link.agree.length > 0 && link.differ.length > 0 && "; ",
    link.differ.length > 0 && html("span.differ", `${link.differ.join(", ")} differ${link.differ.length > 1 ? "" : "s"}`),
  ];
}

export function linkList(links, name = (key) => html("span.key", key)) {
  return html("ul.links", links.map((link) =>
    html("li", strength(link), html("div", name(link.a), " with ", name(link.b), html(".note", reasons(link))))));
}

export function meter(share, lowBelow = 0.9) {
  const level = share < lowBelow ? ".low" : "";
  return html(`span.meter${level}`, html("span.gauge", html("i", { style: { width: `${100 * share}%` } })), percent(share));
}

/** A heading that ends in # marks a column of numbers. */
export function table(headings, rows) {
  const kind = (k) => (headings[k].endsWith("#") ? ".number" : "");
  return html(".scroll", html("table",
    html("thead", html("tr", headings.map((heading, k) => html(`th${kind(k)}`, heading.replace(/#$/, ""))))),
    html("tbody", rows.map((row) => html("tr", row.map((cell, k) => html(`td${kind(k)}`, cell)))))));
}

/** A button that rests while its work runs, and reports a failure. A double-click counts once. */
export function action(selector, label, work) {
  const button = html(`button${selector}`, { type: "button" }, label);
  button.addEventListener("click", async (event) => {
    if (event.detail > 1) return;
    button.disabled = true;
    await work().catch((error) => notify(problem(error)));
    button.disabled = false;
  });
  return button;
}

export const redraw = () => dispatchEvent(new Event("redraw"));
