// Building elements. Text only ever becomes text nodes, so no value can turn into markup.

function filled(element, parts) {
  for (const part of parts.flat(Infinity)) {
    if (part === null || part === undefined || part === false) continue;
    if (part instanceof Node || typeof part !== "object") element.append(part);
    else for (const [name, value] of Object.entries(part)) set(element, name, value);
  }
  return element;
}

function set(element, name, value) {
  if (value === undefined || value === null || value === false) return;
  if (name === "style") Object.assign(element.style, value);
  else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
  else element.setAttribute(name, value === true ? "" : value);
}

function withClasses(create) {
  return (selector, ...parts) => {
    const [tag, ...classes] = selector.split(".");
    const element = create(tag || "div");
    if (classes.length) element.classList.add(...classes);
    return filled(element, parts);
  };
}

/** html("a.quiet", {href}, "text"): a plain object gives attributes, and the rest are children. */
export const html = withClasses((tag) => document.createElement(tag));
export const svg = withClasses((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

export function fill(element, ...parts) {
  element.replaceChildren();
  return filled(element, parts);
}

export function notify(...parts) {
  const notice = document.getElementById("notice");
  const close = html("button.plain", { onclick: () => fill(notice), "aria-label": "Close" }, "✕");
  fill(notice, parts.length > 0 && [html("span", parts), close]);
}
