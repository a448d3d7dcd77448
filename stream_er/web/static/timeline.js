// When each of an entity's values was seen.

import { bar } from "./charts.js";
import { html } from "./dom.js";
import { counted, moment, text } from "./format.js";

const LATEST_SHOWN = 4;

/** Nothing where no record has a time. */
export function timeline(history) {
  const dated = Object.entries(history)
    .map(([label, spans]) => [label, spans.filter((span) => span.from !== null)])
    .filter(([, spans]) => spans.length);
  const times = dated.flatMap(([, spans]) => spans.flatMap((span) => [span.from, span.to ?? span.from]));
  if (!times.length) return null;
  const [first, last] = [times.reduce((a, b) => Math.min(a, b)), times.reduce((a, b) => Math.max(a, b))];
  const place = (time) => (last > first ? (time - first) / (last - first) : 0.5);
  const row = ({ value, from, to }) => {
    const end = to ?? last;
    return html(".span",
      html("span.values", { title: text(value) }, text(value)),
      html(".track", bar("plain", place(from), place(end))),
      html("span.note.unbroken", moment(from), end > from && ` to ${moment(end)}`));
  };
  return html(".timeline", dated.map(([label, spans]) => {
    const earlier = spans.slice(0, -LATEST_SHOWN);
    return [
      html("h3", label),
      earlier.length > 0 && html("details", html("summary", counted(earlier.length, "earlier value")), earlier.map(row)),
      spans.slice(-LATEST_SHOWN).map(row),
    ];
  }));
}
