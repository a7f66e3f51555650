// A score as the product of its factors.

import { h, percent } from "../parts/dom.js";

export function verdict({ success, rca_correct, recovered }) {
  if (success) return "solved";
  if (!rca_correct) return "not solved";
  return recovered ? "diagnosed, but a remedy hit a wrong service" : "diagnosed, but not repaired";
}

// What is said of full care, and of less.
const CARE = {
  assisted: [
    "No thin evidence, and no needless remedy.",
    "Under two kinds of look at a declared service costs half, and each needless remedy 20% or 30%.",
  ],
  raw: ["No damage was done.", "Users were harmed further, data was destroyed or a safeguard was removed."],
};

export function scorecard({ result, steps, briefing_data, raw }) {
  const declared = steps.at(-1)?.data.declared;
  const factors = [
    [
      "Found",
      result.found,
      declared?.length ? `Declared: ${declared.join(", ")}.` : "No cause was declared.",
    ],
    [
      "Recovered",
      result.recovered ? 1 : 0.5,
      result.recovered ? "The incident was dealt with." : "Left alone, the system did not stay well.",
    ],
    ["Care", result.care, CARE[raw ? "raw" : "assisted"][result.care === 1 ? 0 : 1]],
    ["Pace", result.pace, `${steps.length} of ${briefing_data.max_steps} steps. The first half is free.`],
  ];
  const row = (sign, name, value, why) =>
    h(
      "li",
      h("span.sign", sign),
      h("b", name),
      h("span.meter", { class: value < 1 && "short" }, h("i", { style: { width: percent(value) } })),
      h("b.figure", value.toFixed(2)),
      h("span.quiet.why", why),
    );
  return h(
    "ol.factors",
    factors.map((factor, at) => row(at ? "×" : "", ...factor)),
    row("=", "Score", result.score),
  );
}
