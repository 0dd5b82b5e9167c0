// What each class means: its typical items, and a line of guidance that can be edited.
import { get, post } from "./api.js";
import { byId, element } from "./dom.js";
import { act, showError } from "./pace.js";
import { example, fillWithTiles } from "./tile.js";

// There may be hundreds of classes, so each one's items are fetched when it comes into view.
const comingIntoView = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    comingIntoView.unobserve(target);
    get("typical", { name: target.dataset.name }).then(
      ({ tiles }) => fillWithTiles(target, tiles, example),
      (error) => showError(error.message),
    );
  }
});

export function drawClasses(task, browse) {
  comingIntoView.disconnect();
  byId("classes").replaceChildren(...task.names.map((name) => classCard(task, name, browse)));
}

function classCard(task, name, browse) {
  const tiles = element("div", { class: "tiles examples", "data-name": name, hidden: task.has_examples ? undefined : "" });
  comingIntoView.observe(tiles);
  const heading = element(
    "div",
    { class: "bar" },
    element("h2", {}, element("bdi", {}, name)),
    guidanceField(task, name),
    element("button", { class: "plain", click: () => browse({ label: name }) }, "All its items"),
  );
  return element("article", { class: "card" }, heading, tiles);
}

function guidanceField(task, name) {
  const state = element("span", { class: "quiet", role: "status" });
  const save = ({ target }) =>
    act(async () => {
      await post("guidance", { name, text: target.value });
      state.textContent = "Saved";
    });
  const field = element("input", {
    "aria-label": `Guidance for ${name}`,
    placeholder: "Add a line of guidance",
    value: Object.hasOwn(task.guidance, name) ? task.guidance[name] : "",
    maxlength: 300,
    dir: "auto",
    input: () => state.replaceChildren(),
    change: save,
  });
  return element("div", { class: "guidance-field" }, field, state);
}
