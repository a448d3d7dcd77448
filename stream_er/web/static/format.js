// Numbers, times and values as words.

const SPANS = [["year", 31557600], ["month", 2629800], ["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];

export const count = (n) => Math.round(n).toLocaleString("en");
export const text = (value) => (Array.isArray(value) ? value.join("; ") : (value ?? ""));
export const keyOf = (record) => `${record.source}/${record.id}`;
export const counted = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;
export const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);

export function percent(share) {
  if (share > 0.999 && share < 1) return ">99.9%";
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share > 0.99 && share < 1 || share < 0.1 && share > 0 ? 1 : 0)}%`;
}

export function nats(weight) {
  const size = Math.abs(weight);
  return (size < 0.05 ? "" : weight < 0 ? "−" : "+") + (size >= 1000 ? count(size) : size.toFixed(1));
}

export function oneIn(rarity) {
  const people = Math.exp(rarity);
  if (people > 1e9) return "under 1 in a billion";
  return `1 in ${count(Number(people.toPrecision(2)))}`;
}

/** No more exact than the time seems to have been given. */
export function moment(seconds) {
  if (seconds === null) return "";
  const iso = new Date(seconds * 1000).toISOString();
  return iso.replace(/(-01-01)?T00:00:00.000Z$/, "").replace("T", " ").replace(/\.\d+Z$/, "");
}

/** A time on the reader's own clock. */
export const clock = (seconds) => new Date(seconds * 1000).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });

export function duration(seconds) {
  const [unit, length] = SPANS.find(([, length]) => seconds >= 0.95 * length) ?? SPANS.at(-1);
  return counted(Math.round(seconds / length), unit);
}
