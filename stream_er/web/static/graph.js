// An entity's records as nodes and their links as lines, with the nearest outsiders around them.

import { has } from "./api.js";
import { html, svg } from "./dom.js";
import { count, keyOf, nats } from "./format.js";
import { address, entityPath, note, pairAddress } from "./parts.js";

const [WIDTH, HEIGHT, MARGIN] = [440, 270, 18];
const ROUNDS = 300;
const WEAK_NATS = 3;

export function graph({ size, records, links, neighbours }, numbers) {
  const nodes = new Map([
    ...records.map((record) => [keyOf(record), { title: record.title }]),
    ...neighbours.map(({ link, title, entity }) => [link.b, { title, entity }]),
  ]);
  const edges = [...links, ...neighbours.map(({ link }) => link)];
  arrange([...nodes.values()], edges.map(({ a, b }) => [nodes.get(a), nodes.get(b)]));
  const radius = nodes.size > 24 ? 8.5 : 12;
  return [
    svg("svg.graph", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-label": "The graph of links" },
      edges.map((link) => line(link, nodes.get(link.a), nodes.get(link.b))),
      [...nodes].map(([key, { x, y, title, entity }]) => svg(entity ? "a.outsider" : "g.member",
        { href: entity && has(entityPath(entity)) && address("entity", { id: entity }) },
        svg("title", `${key}: ${title}`),
        svg("circle", { cx: x, cy: y, r: entity ? 6 : radius }),
        svg("text", { x, y, "font-size": radius * (numbers.get(key) > 99 ? 0.75 : 1) }, numbers.get(key))))),
    note(html("i.swatch.for"), "strong link ", html("i.swatch.weak"), "weak ", html("i.swatch.apart"), "to another entity"),
    records.length < size && note(`${records.length} of its ${count(size)} records are drawn.`),
  ];
}

function line(link, one, other) {
  const kind = other.entity ? "apart" : link.score < WEAK_NATS ? "weak" : "for";
  const ends = { x1: one.x, y1: one.y, x2: other.x, y2: other.y };
  return svg("a", { href: pairAddress(link) },
    svg("title", `${link.a} with ${link.b}: ${nats(link.score)}`),
    svg(`line.${kind}`, ends),
    svg("line.target", ends));
}

/** Fruchterman and Reingold's springs, from a fixed start so that a graph always looks the same. */
function arrange(nodes, edges) {
  nodes.forEach((node, k) => Object.assign(node, { x: Math.sqrt(k) * Math.cos(2.4 * k), y: Math.sqrt(k) * Math.sin(2.4 * k) }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const node of nodes) [node.dx, node.dy] = [-0.25 * node.x, -0.7 * node.y];
    for (const one of nodes) for (const other of nodes) if (one !== other) push(one, other, (d) => 1 / d + 0.4 / d ** 3);
    for (const [one, other] of edges) [[one, other], [other, one]].forEach((ends) => push(...ends, (d) => -0.6 * d));
    for (const node of nodes) {
      const step = Math.min(0.2, (0.5 * (1 - round / ROUNDS)) / (Math.hypot(node.dx, node.dy) || 1));
      [node.x, node.y] = [node.x + step * node.dx, node.y + step * node.dy];
    }
  }
  for (const [axis, size] of [["x", WIDTH], ["y", HEIGHT]]) {
    const [least, most] = [Math.min, Math.max].map((pick) => pick(...nodes.map((node) => node[axis])));
    const scale = Math.min(80, (size - 2 * MARGIN) / (most - least || 1));
    for (const node of nodes) node[axis] = size / 2 + scale * (node[axis] - (least + most) / 2);
  }
}

function push(node, from, force) {
  const distance = Math.hypot(node.x - from.x, node.y - from.y) + 1e-3;
  node.dx += ((node.x - from.x) / distance) * force(distance);
  node.dy += ((node.y - from.y) / distance) * force(distance);
}
