// The list of classes or tags, from which one is picked by a click, by its digit or by typing its name.
import { box, labelBox, noteBesideBox, typedText } from "./box.js";
import { choice, element } from "./dom.js";
import { isNewName, search } from "./search.js";
import { DIGITS, digitsFor } from "./shortcuts.js";

const MOST_MATCHES = 100;

export class Picker {
  /**
   * `likely` get the digits if there are too many names for all to have one. `pick` is called with a name, and
   * `decorate` with each button and its name. `point` is called with the name that the reviewer is considering.
   */
  constructor(task, { likely, pick, decorate, point }) {
    this.task = task;
    this.pick = pick;
    this.decorate = decorate;
    this.point = point;
    this.isLong = task.names.length > DIGITS.length;
    this.first = this.isLong ? task.names.filter((name) => likely.includes(name)) : task.names;
    this.keys = digitsFor(this.first, task.names);
    this.node = element("div");
    this.matches = []; // the buttons for what is typed
    this.place = -1; // of the one among them that Enter takes
    this.isAdding = false; // whether the reviewer has asked to type a new name
    labelBox(`Type to search the ${task.names.length} ${task.kind}`);
  }

  draw() {
    const typed = typedText();
    this.matches = [];
    this.place = -1;
    if (document.activeElement !== box) this.isAdding = false;
    noteBesideBox("");
    if (typed) this.drawMatches(typed);
    else this.drawAll();
  }

  /** Gives a button among the first to a tag that was searched for or is new, so that it can be turned off again. */
  offer(name) {
    if (!this.first.includes(name)) this.first = [...this.first, name];
  }

  startAdding() {
    box.focus();
    this.isAdding = true;
    this.draw();
    if (!typedText()) noteBesideBox(`Type the name of the new ${this.task.noun}.`);
  }

  drawAll() {
    const { names, kind } = this.task;
    this.node.replaceChildren(this.list(this.first.map((name) => this.button(name, this.keys.get(name)))));
    if (!this.isLong) return;
    const all = this.list(names.map((name) => this.button(name)), "scrolls");
    for (const button of all.children) button.tabIndex = -1; // typing reaches them
    this.node.append(element("h3", { class: "caption" }, `All ${names.length} ${kind}`), all);
  }

  drawMatches(typed) {
    const { names, may_add: mayAdd, noun } = this.task;
    const found = search(names, typed).slice(0, MOST_MATCHES);
    this.matches = found.map((name) => this.button(name));
    if (mayAdd && isNewName(names, typed)) {
      const add = choice(undefined, `Add the ${noun} “${typed}”`, () => this.pick(typed), { class: "choice new" });
      if (this.isAdding) this.matches.unshift(add);
      else this.matches.push(add);
    }
    this.node.replaceChildren(this.list(this.matches, "scrolls"));
    // A slip of the finger must not become a new class, so Enter adds one only on request or after the arrow key.
    if (found.length || (this.isAdding && this.matches.length)) this.mark(0);
    else noteBesideBox(mayAdd ? `No ${noun} matches. To add it, press ↓ and Enter.` : `No ${noun} matches.`);
  }

  list(buttons, className = "") {
    const node = element("div", { class: `choices ${className}` }, buttons);
    const longest = this.task.names.reduce((most, name) => Math.max(most, name.length), 0);
    const hasGuidance = Object.keys(this.task.guidance).length > 0;
    node.classList.toggle("wide", longest > 12 || hasGuidance);
    return node;
  }

  button(name, key) {
    const point = () => this.task.names.includes(name) && this.point(name); // a new tag has no examples
    const node = choice(key, name, (event) => event.detail > 1 || this.pick(name), {
      "data-name": name,
      mousemove: point,
      focus: point,
    });
    if (Object.hasOwn(this.task.guidance, name)) {
      node.title = this.task.guidance[name];
      node.lastChild.append(element("small", { class: "guidance", dir: "auto" }, node.title));
    }
    this.decorate(node, name);
    return node;
  }

  mark(place) {
    this.place = place;
    this.matches.forEach((button, at) => button.classList.toggle("match", at === place));
    const marked = this.matches[place];
    marked.scrollIntoView({ block: "nearest" });
    const action = marked.getAttribute("aria-pressed") === "true" ? "turn off " : "";
    noteBesideBox(`Enter: ${action}${marked.querySelector("bdi").textContent}`);
    if (marked.dataset.name) this.point(marked.dataset.name);
  }

  /** Whether the key was used. */
  press(key) {
    if (!typedText()) {
      const name = this.first.find((one) => this.keys.get(one) === key);
      if (name === undefined || document.activeElement === box) return false;
      this.pick(name);
      return true;
    }
    if (key === "Enter") {
      this.matches[this.place]?.click();
      return true;
    }
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (!step || !this.matches.length) return false;
    this.mark(Math.max(0, Math.min(this.matches.length - 1, this.place + step)));
    return true;
  }
}
