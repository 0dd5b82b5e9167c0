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

/** Leaves equal text alone, so that a screen reader does not read it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setParagraphs(node, texts, className) {
  if (node.textContent !== texts.join("")) {
    node.replaceChildren(...texts.map((text) => element("p", { class: className }, text)));
  }
}

const SPOKEN = new Map([["[unsure]", "unsure"], ["[drop]", "dropped"], ["[]", "no tags"]]);
export const inWords = (answer) => SPOKEN.get(answer) ?? answer;
