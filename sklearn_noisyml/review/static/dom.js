// Builds elements, and the words that several parts of the page share.
export const byId = (id) => document.getElementById(id);

/** A new element. Strings among its children become text, and never markup. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** A button for an answer, which shows its key if it has one. */
export function choice(key, text, click, attributes = {}) {
  const shownKey = key && element("kbd", { "aria-hidden": "true" }, key);
  const label = element("span", {}, element("bdi", {}, text));
  return element("button", { class: "choice", "aria-keyshortcuts": key, click, ...attributes }, shownKey, label);
}

/** The second click of a double click would land on the next item. */
export function once(action) {
  return (event) => {
    if (event.detail <= 1) action();
  };
}

/** Leaves equal text alone, so that a screen reader does not read it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Shows the node only while it has something to say. */
export function setNotice(node, text) {
  node.hidden = !text;
  setText(node, text);
}

export const paragraphs = (texts, className) => texts.map((text) => element("p", { class: className }, text));

export const UNSURE = "[unsure]";
export const DROP = "[drop]";

export function inWords(answer) {
  if (answer === UNSURE) return "unsure";
  return answer === DROP ? "dropped" : answer;
}

export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
