// Shows the view that the address names.

import { isLive } from "./api.js";
import { decisions } from "./decisions.js";
import { fill, html, notify } from "./dom.js";
import { entity } from "./entity.js";
import { model } from "./model.js";
import { overview } from "./overview.js";
import { pair } from "./pair.js";
import { address, problem } from "./parts.js";
import { review } from "./review.js";
import { search } from "./search.js";

const VIEWS = new Map(Object.entries({ "": overview, search, review, decisions, model, entity, pair }));
const TABS = isLive ? ["", "search", "review", "decisions", "model"] : ["", "model"];
const main = document.querySelector("main");
let leaving = new AbortController();

async function show(isAnotherView) {
  const [name, query] = location.hash.replace(/^#\/?/, "").split("?");
  fill(document.querySelector("nav"), TABS.map((tab) =>
    html("a", { href: address(tab), "aria-current": tab === name && "page" }, tab || "overview")));
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  main.setAttribute("aria-busy", "true");
  const content = await (VIEWS.get(name) ?? overview)(new URLSearchParams(query), signal).catch(problem);
  if (signal.aborted) return;
  fill(main, content).removeAttribute("aria-busy");
  main.querySelector("[autofocus]")?.focus();
  if (isAnotherView) scrollTo(0, 0);
  const sought = main.querySelector("[data-sought]");
  const isOutOfSight = sought?.getBoundingClientRect().top > 0.6 * innerHeight;
  if (isOutOfSight) scrollBy(0, sought.getBoundingClientRect().top - 0.25 * innerHeight);
}

addEventListener("redraw", () => show(false));
addEventListener("hashchange", () => {
  notify();
  show(true);
});
show(true);
