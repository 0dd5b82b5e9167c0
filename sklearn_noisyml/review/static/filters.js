// The fields by which all items are searched.
import { byId, element } from "./dom.js";

const form = byId("filters");
const ANSWERS = [
  ["none", "not answered"],
  ["any", "answered"],
  ["mine", "answered by you"],
  ["changed", "label changed"],
  ["conflict", "in conflict"],
  ["unsure", "unsure"],
  ["drop", "dropped"],
];

export const chosenFilters = () => Object.fromEntries(new FormData(form));

function menu(name, caption, options, chosen) {
  const nodes = options.map(([value, text]) => element("option", { value }, text));
  const select = element("select", { name, "aria-label": caption }, nodes);
  select.value = chosen[name] ?? "";
  return select;
}

export function drawFilters(task, chosen) {
  const withCaption = (caption, options) => [
    ["", `${caption}: all`],
    ...options.map(([value, text]) => [value, `${caption}: ${text}`]),
  ];
  const filter = (name, caption, options) =>
    options.length > 0 && menu(name, caption, withCaption(caption, options), chosen);
  const names = task.names.map((name) => [name, name]);
  const orders = [
    ["", "Doubtful first"],
    ["table", "In the table's order"],
    ["newest", "Last answered first"],
  ];
  if (task.has_features) orders.push(["outlier", "Fits no class first"]);
  const text = { type: "search", name: "text", placeholder: "Search the text", "aria-label": "Search the text" };
  const fields = [
    element("input", { ...text, value: chosen.text }),
    filter("label", "Label", names),
    filter("suggested", "Suggestion", names),
    filter("source", "Source", task.sources.map((name) => [name, name])),
    filter("answer", "Answer", ANSWERS),
    menu("order", "Order", orders, chosen),
  ];
  form.replaceChildren(...fields.filter(Boolean));
}

export function onFilterChange(action) {
  const TYPING_PAUSE = 150; // milliseconds
  let timer;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_PAUSE);
  });
}
