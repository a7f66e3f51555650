// Choosing an incident.

import { field, fill, h, notice, select } from "../parts/dom.js";
import { get } from "../server.js";
import { Session } from "./session.js";

const RULES = [
  [
    "Look",
    "Each look or command is one step, and the incident goes on meanwhile. The map fills in with what you see.",
  ],
  [
    "Repair",
    "Take two kinds of look at a service before you touch it. A needless remedy costs part of the score.",
  ],
  [
    "Declare",
    "Name the service and the fault. Then you are told what really happened, and how you were scored.",
  ],
];

export async function startForm(about, onStart) {
  const tasks = (await get("tasks")).tasks.filter((each) => !about.raw_tasks.includes(each.task_id));
  const isGenerated = (id) => about.generated_tasks.includes(id);
  const option = ({ task_id, difficulty, max_steps }) =>
    h(
      "option",
      { value: task_id },
      `${task_id} (${task_id === difficulty ? "" : `${difficulty}, `}${max_steps} steps)`,
    );
  const group = (label, generated) =>
    h("optgroup", { label }, tasks.filter((each) => isGenerated(each.task_id) === generated).map(option));

  const topology = select([["", ""], ...about.topologies], "", { name: "topology" });
  const onchange = () => {
    topology.disabled = !isGenerated(task.value);
    topology.options[0].text = topology.disabled ? "Fixed" : "Drawn by the seed";
    if (topology.disabled) topology.value = "";
  };
  const task = h(
    "select",
    { name: "task_id", onchange },
    group("Scripted: always the same cause", false),
    group("Generated: the seed draws the cause", true),
  );
  onchange();
  const status = h("div");

  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = true;
    fill(
      status,
      notice("Starting. The first episode on a machine compiles the simulator, for about two minutes."),
    );
    try {
      onStart(await Session.start(Object.fromEntries([...new FormData(form)].filter(([, value]) => value))));
    } catch (error) {
      fill(status, notice(error.message, "bad"));
    }
    form.ariaBusy = null;
  }

  const form = h(
    "form.card",
    { onsubmit },
    h("div.wide", field("Task", task)),
    field("System", topology),
    field("Split", select(["train", "test"], "train", { name: "split" })),
    field(
      "Seed",
      h("input", { name: "seed", placeholder: "random", pattern: "\\d{1,20}", inputmode: "numeric" }),
    ),
    field(
      "Your name, for the record",
      h("input", { name: "agent", value: "human", required: true, maxlength: 200 }),
    ),
    h(
      "label.wide.check",
      h("input", { type: "checkbox", name: "interface", value: "shell", checked: true }),
      "With a shell: kubectl, and curl to Prometheus",
    ),
    h("p.wide", `Raw tasks (${about.raw_tasks.join(", ")}) are played in a terminal, with incident-env play.`),
    h("div.wide", h("button.primary", "Take the page"), status),
  );
  return h(
    "div.start",
    h(
      "div",
      h("h1", "You are on call."),
      h("p.lead", "A simulated system is about to break. You get what an agent gets, and nothing more."),
      h(
        "ol.rules",
        RULES.map(([name, text]) => h("li", h("b", name), text)),
      ),
    ),
    form,
  );
}
