// Alerts, by service.

import { h } from "../parts/dom.js";

export function alertList(alerts = []) {
  const services = [...new Set(alerts.map((alert) => alert.service))];
  const summaries = (name) =>
    alerts.filter((alert) => alert.service === name).map((alert) => h("span", alert.summary));
  return h(
    "dl.alerts",
    services.map((name) => [h("dt", name), h("dd", summaries(name))]),
  );
}
