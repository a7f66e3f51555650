// The map at one moment: as it truly was, only where it was ever unwell, or as the agent had seen it.

import { SEEN_STATUSES, sightings } from "../looks/sightings.js";
import { fill, h, toggle } from "../parts/dom.js";
import { CROWD, ServiceMap, legend } from "../parts/map.js";

const TRUE_STATUSES = ["healthy", "degraded", "down"].map((status) => [status, status]);

export function systemCard(episode, moments) {
  const { briefing_data: briefing, steps, withheld } = episode;
  const services = briefing.services?.length ? briefing.services : episode.services;
  const alerting = (briefing.alerts ?? []).map((alert) => alert.service);
  const tags = tagsOf(episode, alerting);
  const known = episode.story?.calls ?? episode.calls;
  const calls = known?.map(([caller, callee]) => ({ caller, callee })) ?? sightings(briefing, steps).calls;
  const everUnwell = new Set(moments.flatMap(({ health }) => health.map(([name]) => name)));
  const involved = new Set([...tags.keys(), ...everUnwell]);
  // A fault in the network or in a payload leaves its service healthy, and shows only in the calls to it.
  const isSilentCause = (name) => tags.get(name) === "cause" && !everUnwell.has(name);
  const whole = new ServiceMap(services, alerting);
  const narrow = new ServiceMap(
    services.filter((name) => involved.has(name)),
    alerting,
  );

  const truth = ({ health: unwell }) => {
    const health = new Map(unwell);
    const troubled = ({ caller, callee }) =>
      health.has(caller) && (health.has(callee) || isSilentCause(callee));
    return {
      calls: calls.map((call) => ({ ...call, troubled: troubled(call) })),
      statusOf: (name) => health.get(name) ?? "healthy",
    };
  };
  const seen = ({ step = 0 }) => sightings(briefing, steps.slice(0, step));
  const views = [
    !withheld && { title: "True health", map: whole, at: truth, statuses: TRUE_STATUSES },
    !withheld &&
      services.length > CROWD && {
        title: "Only the trouble",
        map: narrow,
        at: truth,
        statuses: TRUE_STATUSES,
      },
    { title: "What the agent had seen", map: whole, at: seen, statuses: SEEN_STATUSES },
  ].filter(Boolean);

  const [key, frame] = [h("div"), h("div")];
  let [view, moment] = [views[0], null];

  function show(shown) {
    moment = shown;
    const { calls, statusOf } = view.at(moment);
    const target = steps[moment.step - 1]?.action.target;
    if (frame.firstChild !== view.map.element) fill(frame, view.map.element);
    view.map.show(calls, (name) => ({ status: statusOf(name), tag: tags.get(name), acted: name === target }));
    fill(key, legend(view.statuses));
  }

  const choice = toggle(
    "The map shows",
    views.map((each) => [each, each.title]),
    (chosen) => {
      view = chosen;
      show(moment);
    },
  );
  const partial = !known && h("p.quiet.small", "The record has only the calls that its agent saw.");
  return { element: h("section.card", h("header", choice, key), frame, partial), show };
}

function tagsOf({ story, result }, alerting) {
  return new Map([
    ...alerting.map((name) => [name, "alert"]),
    ...(story?.decoys ?? []).map((name) => [name, "decoy"]),
    ...result.causes.map((cause) => [cause.service, "cause"]),
  ]);
}
