// The true causal story, in the order in which it happened.

import { h } from "../parts/dom.js";
import { clock, counted, number, spelled, typed } from "../parts/words.js";

const NAMED = 5; // services in a sentence
const UNTOLD =
  "The rest needs the episode to be played again. Either the simulator is still loading, " +
  "or the record is of a salt, a catalogue or a version that this server does not have.";
const SEATS = {
  process: "It lives in the running processes.",
  revision: "It came with that release, so a restart does not end it.",
  config: "It came with that change, so a restart does not end it.",
  node: "It belongs to the node that the pods run on.",
  demand: "It is demand, which no repair removes and capacity can meet.",
  state: "It keeps itself going, though its trigger has passed.",
};

export function story(episode) {
  const { story: told, result, withheld } = episode;
  if (withheld)
    return h("p", "This incident belongs to the server's private test set, so its cause is not told.");
  if (episode.raw) return [fromTheRecord(episode), h("p", ending(result))];
  if (!told) return [fromTheRecord(episode), h("p", ending(result)), told === null && h("p.quiet", UNTOLD)];
  const events = [
    ...told.causes.flatMap(causeEvents),
    ...(told.passed ? [passingEvent(told.passed)] : []),
    ...spreadEvents(told),
    { at_s: 0, text: ["The page goes out", alertOf(episode)] },
  ].sort((a, b) => a.at_s - b.at_s);
  const line = ({ at_s, text, tone }) =>
    h("li", { class: tone }, h("time", at_s < -3600 ? `−${spelled(-at_s, 1)}` : clock(at_s)), h("p", text));
  return [
    h(
      "ol.story",
      events.map(line),
      h("li", { class: result.recovered && "good" }, h("time", "after"), h("p", ending(result))),
    ),
    told.causes.map((cause) => {
      const path = pathToUsers(cause.service, episode);
      return (
        path &&
        h(
          "p",
          "The way to users: ",
          joined(
            path.map((name) => h("b", name)),
            " → ",
          ),
        )
      );
    }),
    told.causes.map(({ service, plan }) =>
      h(
        "p",
        `What mends ${told.causes.length > 1 ? service : "it"}: `,
        joined(
          plan.map((action) => h("code", typed(action))),
          ", then ",
        ),
      ),
    ),
    told.decoys.length > 0 &&
      h("p.quiet", "Decoys, with faults of their own that do users no harm: ", names(told.decoys), "."),
  ];
}

const joined = (parts, separator) => parts.flatMap((part, at) => (at ? [separator, part] : [part]));

function names(services) {
  const more = services.length - NAMED;
  return [
    joined(
      services.slice(0, NAMED).map((name) => h("b", name)),
      ", ",
    ),
    more > 0 && ` and ${more} more`,
  ];
}

function fromTheRecord(episode) {
  return [namedCauses(episode), episode.result.reference && reference(episode.result)];
}

function reference({ hardness, reference }) {
  const step = ({ why, command, evidence }) =>
    h("li", h("p", why), h("pre", `$ ${command}\n${evidence}`));
  return [
    h("p", `Its kinds of hardness: ${hardness.join(", ").replaceAll("_", " ") || "none"}.`),
    h(
      "details.reference",
      h("summary", "The reference investigation"),
      h("ol", reference.map(step)),
    ),
  ];
}

function namedCauses({ result: { causes }, summaries, raw }) {
  if (raw && !causes.length) return h("p", "Nothing was wrong.");
  if (!causes.length) return h("p", "It was a false alarm: a fault that ended as the page went out.");
  return causes.map(({ service, fault_type, object, field }, at) =>
    h(
      "p",
      h("code", fault_type),
      " in ",
      h("b", object ?? service),
      field ? ` (${field})` : "",
      `. ${summaries[at]}`,
    ),
  );
}

function causeEvents(cause) {
  const service = () => h("b", cause.service);
  const details = [
    cause.summary,
    cause.victim && `The strain falls on ${cause.victim}.`,
    cause.intermittent && "It comes and goes.",
    SEATS[cause.seat],
  ];
  const onset = {
    at_s: cause.onset_s,
    tone: "bad",
    text: [
      h("code", cause.fault_type),
      " begins in ",
      service(),
      `. ${details.filter(Boolean).join(" ")}`,
      h("span.quiet.signature", `How it shows: ${cause.signature}`),
    ],
  };
  if (cause.changed_s === null) return [onset];
  const change = cause.seat === "revision" ? " gets a new release." : " has its configuration changed.";
  return [{ at_s: cause.changed_s, text: [service(), change] }, onset];
}

const passingEvent = ({ service, onset_s }) => ({
  at_s: onset_s,
  tone: "bad",
  text: ["A fault begins in ", h("b", service), ". It ends by itself as the page goes out: a false alarm."],
});

/** The first three waves of services that turn unwell after the onset. */
function spreadEvents({ prelude, causes, passed }) {
  const { onset_s } = passed ?? causes[0];
  const told = new Set([...causes.map((cause) => cause.service), passed?.service]);
  const waves = prelude.flatMap(({ at_s, health }) => {
    const fallen = health.map(([name]) => name).filter((name) => !told.has(name));
    fallen.forEach((name) => told.add(name));
    return fallen.length && at_s > onset_s
      ? [{ at_s, tone: "warning", text: ["Trouble shows in ", names(fallen), "."] }]
      : [];
  });
  return waves.slice(0, 3);
}

/** The shortest chain of unwell services, joined by calls, from a cause to another that alerts. */
function pathToUsers(cause, { story, health, briefing_data }) {
  const unwell = new Set(
    [...health, ...story.prelude.flatMap((moment) => moment.health)].map(([name]) => name),
  );
  const victim = story.causes.find(({ service }) => service === cause).victim;
  const first = victim ? [cause, victim] : [cause];
  const paths = new Map([[first.at(-1), first]]);
  for (const [service, path] of paths) {
    if (service !== cause && briefing_data.alerts.some((alert) => alert.service === service)) return path;
    for (const [caller, callee] of story.calls) {
      if (callee === service && unwell.has(caller) && !paths.has(caller))
        paths.set(caller, [...path, caller]);
    }
  }
  return null;
}

function alertOf({ briefing_data: { alerts } }) {
  const [first] = alerts;
  const more = alerts.length > 1 ? `, and ${counted(alerts.length - 1, "more alert")}` : "";
  return first ? [" for ", h("b", first.service), ` (${first.summary})${more}.`] : ", with no alert firing.";
}

function ending({ time_to_recover_s, user_harm }) {
  if (user_harm === null) return "";
  const harm = `${number(user_harm)} requests failed or came late.`;
  if (time_to_recover_s === null) return `Users were not restored for good. ${harm}`;
  return `Users were well again ${spelled(time_to_recover_s)} after the page. ${harm}`;
}
