// Beside an item: typical items of the class that the reviewer is considering, or the items most like it.
import { get } from "./api.js";
import { byId, element } from "./dom.js";
import { example, fillWithTiles } from "./tile.js";

let task = null;
let item = null;
let wanted = null; // replies may overtake one another, and only that to the last request is shown

export function showExamples(newTask, newItem) {
  task = newTask;
  item = newItem;
  wanted = null;
  byId("examples").hidden = !task.has_examples;
  if (!task.has_examples) return;
  byId("typical-label").hidden = !task.names.length;
  byId("show-similar").hidden = !task.has_features;
  byId("typical-name").replaceChildren(...task.names.map((name) => element("option", { value: name }, name)));
  showNothing();
  showTypical(item.given_names[0] ?? item.likely[0]);
}

function showNothing() {
  byId("show-similar").setAttribute("aria-pressed", false);
  byId("guidance").textContent = "";
  byId("example-tiles").replaceChildren();
}

async function load(path, query) {
  const request = { path, ...query };
  wanted = request;
  let tiles = [];
  let whyNone = "There are none.";
  try {
    tiles = (await get(path, query)).tiles;
  } catch (error) {
    whyNone = error.message;
  }
  if (wanted !== request) return;
  fillWithTiles(byId("example-tiles"), tiles, example);
  if (!tiles.length) byId("example-tiles").append(element("p", { class: "quiet" }, whyNone));
}

export function showTypical(name) {
  if (!task.has_examples || name === undefined || name === wanted?.name) return;
  byId("show-similar").setAttribute("aria-pressed", false);
  byId("typical-name").value = name;
  byId("guidance").textContent = Object.hasOwn(task.guidance, name) ? task.guidance[name] : "";
  load("typical", { name, without: item.key });
}

function showSimilar() {
  showNothing();
  byId("show-similar").setAttribute("aria-pressed", true);
  byId("typical-name").selectedIndex = -1;
  load(`items/${item.key}/similar`, {});
}

byId("show-similar").addEventListener("click", showSimilar);
byId("typical-name").addEventListener("change", ({ target }) => {
  showTypical(target.value);
  target.blur(); // or the next digit would choose from this list
});
