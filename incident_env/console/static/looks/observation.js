// One observation, drawn from its data, with the text that an agent reads beneath.

import { h } from "../parts/dom.js";
import { alertList } from "./alerts.js";
import { dashboard } from "./dashboard.js";
import { listing } from "./listing.js";
import { logs, output } from "./terminal.js";
import { waterfalls } from "./waterfall.js";

/** `earlier` is the data of the steps before it. */
export function observation({ observation: text, data: { alerts, ...data } }, earlier) {
  const drawn = drawing(data, earlier);
  if (!drawn) return h("p.message", { class: "error" in data && "unusual" }, text);
  return h("div.observation", drawn, alerts && firing(alerts), folded("As an agent reads it", text));
}

function firing(alerts) {
  const title = h("p.quiet.small", alerts.length ? "Firing now" : "No alert is firing now.");
  return [title, alerts.length > 0 && alertList(alerts)];
}

export const folded = (title, text) => h("details.folded", h("summary", title), h("pre", text));

function drawing(data, earlier) {
  try {
    if ("error" in data || "declared" in data) return null;
    if ("stdout" in data) return output(data);
    if ("lines" in data) return data.lines.length > 0 && logs(data);
    if ("spans" in data) return data.spans.length > 0 && waterfalls(data);
    if ("calls" in data) return dashboard(data, earlier);
    return Object.values(data).some(Array.isArray) && !("responses" in data) && listing(data);
  } catch {
    return null; // a record may come from another version, whose text still says it all
  }
}
