// The server's answers. In a report they are inside the file, and nothing can change.

const saved = JSON.parse(document.getElementById("saved")?.textContent ?? "null");
const savedKey = (path, query) => [path, ...Object.values(query)].join(" ");

export const isLive = saved === null;

export function has(path, query = {}) {
  return isLive || Object.hasOwn(saved, savedKey(path, query));
}

export async function get(path, query = {}) {
  if (isLive) return request(path, query, {});
  if (!has(path, query)) throw new Error("This report does not hold that. `stream-er serve` shows everything.");
  return saved[savedKey(path, query)];
}

export function post(path, body, query = {}) {
  const headers = { "Content-Type": "application/json" };
  return request(path, query, { method: "POST", headers, body: JSON.stringify(body) });
}

async function request(path, query, options) {
  // Not relative to the document, whose address may hold the password that fetch refuses.
  const url = new URL(`v1/${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  const reply = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  const answer = await reply.json().catch(() => ({ error: `The server answered ${reply.status}.` }));
  if (!reply.ok) throw Object.assign(new Error(answer.error), answer, { status: reply.status });
  return answer;
}
