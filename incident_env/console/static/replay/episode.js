// One finished episode: the system and the agent's steps at any moment, the story, and the score.

import { card, h } from "../parts/dom.js";
import { counted } from "../parts/words.js";
import { course } from "./course.js";
import { scorecard, verdict } from "./score.js";
import { stepList } from "./steps.js";
import { story } from "./story.js";
import { systemCard } from "./system.js";
import { momentsOf, timeline } from "./timeline.js";

/** `actions` go in its heading. */
export function episodeView(episode, { actions, storyFirst = false }) {
  const moments = momentsOf(episode);
  const [system, charts] = [systemCard(episode, moments), episode.story && course(episode.story)];
  const steps = stepList(episode, (step) =>
    slider.moveTo(moments.findIndex((moment) => moment.step === step)),
  );
  const slider = timeline(episode, moments, (moment) => {
    system.show(moment);
    steps.show(moment.step);
    charts?.mark(moment.at_s);
  });
  slider.moveTo(moments.findIndex((moment) => moment.step === 0));

  const outcome = [
    card("What happened", h("div.account", story(episode))),
    card("How the score came about", scorecard(episode)),
  ];
  const replay = (...beneath) =>
    h(
      "div.pair.replay",
      h("div.stack", slider.element, system.element, charts?.element, beneath),
      steps.element,
    );
  return h(
    "div.stack",
    heading(episode, actions),
    storyFirst ? [h("div.pair", outcome), replay()] : replay(outcome),
  );
}

function heading(episode, actions) {
  const { agent, task, split, seed, topology, briefing_data, step_count, result } = episode;
  const services = briefing_data.services?.length || episode.services.length;
  const system = `${topology ?? "a system"} with ${counted(services, "service")}`;
  return h(
    "header.heading",
    h("b.total", { "aria-label": `Score ${result.score.toFixed(2)}` }, result.score.toFixed(2)),
    h(
      "div",
      h(
        "h1",
        { tabindex: -1 },
        `${agent} on ${task} `,
        h("span.badge", { class: result.success ? "good" : "bad" }, verdict(result)),
      ),
      h("p.quiet", `${counted(step_count, "step")} · ${split} seed ${seed} · ${system}`),
    ),
    h("div.last", actions),
  );
}
