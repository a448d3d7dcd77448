// Bars and curves.

import { html, svg } from "./dom.js";
import { count, duration } from "./format.js";

/** A bar from one place to another, both as shares of its track. */
export function bar(kind, from, to) {
  const style = { left: `${100 * Math.min(from, to)}%`, width: `${100 * Math.abs(to - from)}%` };
  return html(`i.bar.${kind}`, { style });
}

export const rule = (at) => html("i.rule", { style: { left: `${100 * at}%` } });

export function bars(rows) {
  const most = Math.max(1, ...rows.map(([, n]) => n));
  return html(".bars", rows.map(([name, n]) => [
    html("span", name),
    html(".track", n > 0 && bar("plain", 0, n / most)),
    html("span.number", count(n)),
  ]));
}

/** Probabilities against a gap in time, on a logarithmic axis. `series` maps a class to values. */
export function curves(seconds, series) {
  const [width, height, left, top, bottom, right] = [300, 150, 38, 8, 22, 10];
  const moving = (k) => Object.values(series).some((values) => Math.abs(values[k] - values[0]) > 0.005);
  const all = [...seconds.keys()].filter((k) => seconds[k] > 0);
  // The long flat start, from a second to the first change, would take most of the width.
  const shown = all.slice(Math.max(0, Math.min(all.findIndex(moving) - 2, all.length - 8)));
  const [least, most] = [shown[0], shown.at(-1)].map((k) => Math.log(seconds[k]));
  const x = (k) => left + ((Math.log(seconds[k]) - least) / (most - least || 1)) * (width - left - right);
  const y = (p) => top + (1 - p) * (height - top - bottom);
  const ticks = [[0, "start"], [0.5, "middle"], [1, "end"]];
  return svg("svg.curves", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Decay curves" },
    [0, 0.5, 1].map((p) => [
      svg("line", { x1: left, x2: width - right, y1: y(p), y2: y(p) }),
      svg("text", { x: left - 5, y: y(p) + 4, "text-anchor": "end" }, `${100 * p}%`),
    ]),
    ticks.map(([share, anchor]) => {
      const k = shown[Math.round(share * (shown.length - 1))];
      return svg("text", { x: x(k), y: height - 5, "text-anchor": anchor }, duration(seconds[k]));
    }),
    Object.entries(series).map(([kind, values]) =>
      svg(`polyline.${kind}`, { points: shown.map((k) => `${x(k)},${y(values[k])}`).join(" ") })));
}
