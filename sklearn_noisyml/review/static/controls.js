// The controls for each kind of answer. Each has a question and a node, draws itself for what is typed, and
// says whether it has used a key. Those for classes and tags also have a picker, and those for tags their steps.
import { get, Refusal } from "./api.js";
import { box, clearBox, labelBox, noteBesideBox, typedText } from "./box.js";
import { choice, element, once } from "./dom.js";
import { mayAnswer } from "./pace.js";
import { Picker } from "./picker.js";
import { isFree } from "./shortcuts.js";
import { Steps } from "./steps.js";

export function controlsFor(task, item, give, point) {
  return { classes, tags, numbers }[task.kind](task, item, give, point);
}

function markIfGiven(button, name, item) {
  if (item.given_names.includes(name)) button.append(element("small", {}, item.votes ? "majority" : "given"));
}

function keepButton(task, item, give, text) {
  const key = isFree("=", task.names) ? "=" : undefined;
  return item.to_keep !== null && choice(key, text, once(() => give(item.to_keep)));
}

function classes(task, item, give, point) {
  function decorate(button, name) {
    button.setAttribute("aria-current", item.answer_names?.includes(name) ?? false);
    markIfGiven(button, name, item);
  }
  const picker = new Picker(task, { likely: item.likely, pick: give, decorate, point });
  return {
    question: "What is the true label?",
    node: picker.node,
    picker,
    draw: () => picker.draw(),
    press: (key) => picker.press(key),
  };
}

/** The tags start as they stand, so that adding a missing one keeps the others. */
function tags(task, item, give, point) {
  let chosen = new Set(item.answer_names ?? item.given_names);
  const steps = new Steps([...chosen], (names) => {
    chosen = new Set(names);
    draw();
  });
  const saveChosen = () => chosen.size && give([...chosen]);
  const save = choice("Enter", "", once(saveChosen), { class: "choice primary" });

  function toggle(name) {
    if (!mayAnswer()) return;
    if (!chosen.delete(name)) chosen.add(name);
    steps.add([...chosen]);
    picker.offer(name);
    const hadFocus = picker.node.contains(document.activeElement);
    clearBox(); // which draws the buttons anew, and leaves Enter to save
    if (hadFocus) picker.node.querySelector(`[data-name="${CSS.escape(name)}"]`)?.focus();
  }

  function decorate(button, name) {
    button.setAttribute("aria-pressed", chosen.has(name));
    markIfGiven(button, name, item);
  }

  function draw() {
    picker.draw();
    save.disabled = !chosen.size;
    save.querySelector("bdi").textContent = chosen.size ? `Save: ${[...chosen].join(", ")}` : "Save these tags";
  }

  function press(key) {
    if (picker.press(key)) return true;
    if (key === "Enter") saveChosen();
    else if (key === noneKey && document.activeElement !== box) give([]);
    else return false;
    return true;
  }

  const picker = new Picker(task, { likely: [...item.likely, ...chosen], pick: toggle, decorate, point });
  const isZeroFree = isFree("0", task.names) && ![...picker.keys.values()].includes("0");
  const noneKey = isZeroFree ? "0" : undefined;
  const row = element("div", { class: "row" }, save, choice(noneKey, "No tags", once(() => give([]))));
  return { question: "Which tags are true?", node: element("div", {}, picker.node, row), picker, steps, draw, press };
}

/** The server reads what is typed, so the value that is shown is the one that it will store. */
function numbers(task, item, give) {
  let refused = null; // the text beside which a refusal stands

  async function draw() {
    const typed = typedText();
    let note = "";
    try {
      if (typed) note = `This will be stored as ${(await get("number", { typed })).stored}.`;
    } catch (error) {
      note = error.message;
      if (error instanceof Refusal) refused = typed;
    }
    if (typed === typedText()) noteBesideBox(note, typed === refused);
  }

  function save() {
    if (typedText() && typedText() !== refused) give(typedText());
  }

  function press(key) {
    if (key === "Enter") save();
    return key === "Enter";
  }

  labelBox("Type the number");
  const saveButton = choice("Enter", "Save", once(save), { class: "choice primary" });
  return {
    question: task.column ? `What is the true value of ${task.column}?` : "What is the true value?",
    node: element("div", { class: "row" }, saveButton, keepButton(task, item, give, "The given value is right")),
    draw,
    press,
  };
}
