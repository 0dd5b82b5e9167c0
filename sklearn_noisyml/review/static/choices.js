// The controls for an answer. Each kind gives its elements, and `press`, which says whether it used a key.
// Nothing is chosen in advance, and Enter alone never answers.
import { element } from "./dom.js";

const DIGITS = [..."1234567890"];

export function choicesFor(item, answer) {
  return { classes, tags, numbers }[item.kind](item, answer);
}

const kbd = (key) => key && element("kbd", { "aria-hidden": "true" }, key);

/** The second click of a double click would land on the next item. */
export const once = (action) => (event) => event.detail > 1 || action();

function button(key, text, click, attributes = {}) {
  const label = element("bdi", {}, text);
  return element("button", { class: "choice", "aria-keyshortcuts": key, click, ...attributes }, kbd(key), label);
}

/** Buttons with a digit each, if there are few names. If not, the likely ones, a search box and all of them. */
function picker(item, digits, makeButton, pick) {
  const isLong = item.names.length > digits.length;
  const first = isLong ? item.likely : item.names;
  const areDigits = first.every((name) => digits.includes(name));
  const typesDigits = item.names.some((name) => /^\d/.test(name));
  const keyOf = (name, place) => (isLong && typesDigits ? undefined : areDigits ? name : digits[place]);
  const keys = new Map(first.map((name, place) => [keyOf(name, place), name]));
  const top = grid(item, item.is_ordered ? "ordered" : "");
  top.append(...first.map((name, place) => makeButton(name, keyOf(name, place))));
  const pressDigit = ({ key }) => keys.has(key) && (pick(keys.get(key)), true);
  if (!isLong) return { elements: [top], press: pressDigit };

  const search = searchBox(item, makeButton, pick);
  const press = (event) => (!search.input.value && pressDigit(event)) || search.press(event);
  return { elements: [top, search.input, search.list, search.spoken], press };
}

function grid(item, kind) {
  const node = element("div", { class: `grid ${kind}` });
  const longest = item.names.reduce((most, name) => Math.max(most, name.length), 0);
  if (longest > 10) node.style.setProperty("--width", `${Math.min(longest * 0.55 + 6, 20)}rem`);
  return node;
}

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[_\s]+/g, " ").trim();

function searchBox(item, makeButton, pick) {
  const hint = `Type to search all ${item.names.length} ${item.kind}`;
  const input = element("input", { type: "search", class: "search", placeholder: hint, "aria-label": hint, autocomplete: "off" });
  const [list, spoken] = [grid(item, "all"), element("div", { class: "unseen", "aria-live": "polite" })];
  let [matches, place] = [[], -1];

  function mark(to) {
    place = to;
    [...list.children].forEach((node, at) => node.classList.toggle("match", at === place && at < matches.length));
    list.querySelector(".match")?.scrollIntoView({ block: "nearest" });
    spoken.textContent = matches.length ? (matches[place] ?? "") : "Nothing matches.";
  }

  function filter() {
    const typed = folded(input.value);
    const rank = (name) => (folded(name) === typed ? 0 : folded(name).startsWith(typed) ? 1 : 2);
    matches = item.names.filter((name) => typed.split(" ").every((word) => folded(name).includes(word)));
    if (typed) matches.sort((one, other) => rank(one) - rank(other));
    list.replaceChildren(...matches.map((name) => makeButton(name)));
    for (const node of list.children) node.tabIndex = -1; // the arrow keys reach them
    if (!matches.length) list.append(element("p", { class: "quiet" }, "Nothing matches."));
    mark(typed ? 0 : -1);
  }

  function press({ key }) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step && document.activeElement === input) {
      mark(Math.max(0, Math.min(matches.length - 1, place + step)));
    } else if (key === "Enter" && place >= 0) {
      if (!matches.length) return true;
      pick(matches[place]);
      input.value = "";
      filter();
    } else {
      if (key.length === 1 && key !== " ") input.focus(); // the letter then lands in the box
      return false;
    }
    return true;
  }

  input.addEventListener("input", filter);
  filter();
  return { input, list, spoken, press };
}

function classes(item, answer) {
  const makeButton = (name, key) => {
    const node = button(key, name, once(() => answer(name)), { "aria-current": item.answer === name });
    if (name === item.given && !item.votes) node.append(" ", element("small", {}, "given"));
    return node;
  };
  return { question: "What is the true label?", ...picker(item, DIGITS, makeButton, answer) };
}

function tags(item, answer) {
  const chosen = new Set(item.answer_names);
  const save = button("Enter", "Save these tags", once(() => answer([...chosen])), { class: "choice primary" });
  const update = () => {
    for (const node of box.querySelectorAll("[data-tag]")) node.ariaPressed = chosen.has(node.dataset.tag);
    save.disabled = !chosen.size;
    save.lastChild.textContent = chosen.size ? `Save: ${[...chosen].join(", ")}` : "Save these tags";
  };
  const toggle = (name) => (chosen.delete(name) || chosen.add(name), update());
  const makeButton = (name, key) =>
    button(key, name, () => toggle(name), { "data-tag": name, "aria-pressed": chosen.has(name) });
  const inner = picker(item, DIGITS.slice(0, 9), makeButton, toggle);
  const noneKey = item.names.some((name) => /^\d/.test(name)) ? undefined : "0";
  const row = element("div", { class: "row" }, save, button(noneKey, "No tags", once(() => answer([]))), keep(item, answer));
  const box = element("div", {}, inner.elements, row);
  update();

  function press(event) {
    if (event.key === noneKey && !event.target.value) return answer([]), true;
    if (inner.press(event)) return true;
    return event.key === "Enter" && (chosen.size && answer([...chosen]), true);
  }
  return { question: "Which tags are true? Choose all that apply.", elements: [box], press };
}

function numbers(item, answer) {
  const input = element("input", { inputmode: "decimal", autocomplete: "off", "aria-labelledby": "question" });
  const send = () => input.value.trim() && answer(input.value.trim());
  const save = button("Enter", "Save", once(send), { class: "choice primary" });

  function press({ key }) {
    if (key === "Enter") return send(), true;
    if (/^[\d.,-]$/.test(key)) input.focus();
    return false;
  }
  const row = element("div", { class: "row" }, input, save, keep(item, answer));
  return { question: "What is the true value?", elements: [row], press };
}

/** The mean of several ratings is hardly ever the true value. */
export const mayKeep = (item) => Boolean(item.given) && !(item.votes && item.kind === "numbers");

function keep(item, answer) {
  const text = item.kind === "numbers" ? "The given value is right" : `The ${item.votes ? "majority's" : "given"} tags are right`;
  return mayKeep(item) && button("=", text, once(() => answer(item.given)));
}
