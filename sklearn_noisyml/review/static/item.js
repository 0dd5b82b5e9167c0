// Shows an item: its pictures, its prose, its other cells, and its label or votes.
import { byId, element, inWords } from "./dom.js";

const LONG_TEXT = 400;

export function showItem(item) {
  const content = byId("content");
  byId("item").dataset.id = item.id;
  byId("item-title").textContent = `Item ${item.id}`;
  const fields = item.fields.filter((field) => !(item.pictures.length && field.value === item.id));
  content.classList.toggle("with-pictures", item.pictures.length > 0);
  content.replaceChildren(
    element("div", { class: "pictures" }, item.pictures.map((one) => picture(item, one))),
    ...item.texts.flatMap((text) => prose(text, item.texts.length > 1)),
    element("dl", { class: "fields" }, fields.map(field)),
  );
  if (!content.textContent && !item.pictures.length) {
    content.append(element("p", { class: "quiet" }, "Only this item's id is known. Look the item up by it."));
  }
  content.scrollTop = 0;
  byId("given").replaceChildren(...(item.votes ? votes(item.votes) : [given(item)]));
  const pictured = item.pictures.length ? "A picture. " : "";
  byId("spoken").textContent = `Item ${item.id}. ${pictured}${content.innerText.slice(0, 600)} ${byId("given").innerText}`;
}

function picture(item, { number, name }) {
  const src = `/api/items/${item.key}/pictures/${number}`;
  const explain = async ({ target }) => {
    const reason = await fetch(src).then((reply) => reply.json()).then(({ error }) => error, () => "");
    target.replaceWith(element("p", { class: "notice warning" }, `The picture cannot be shown. ${reason}`));
  };
  return element("img", { src, alt: `The picture to label, from the column ${name}`, error: explain });
}

function prose({ name, value }, isNamed) {
  const text = element("p", { class: value.length > LONG_TEXT ? "prose long" : "prose", dir: "auto" }, value);
  return isNamed ? [element("h3", {}, name), text] : [text];
}

const field = ({ name, value }) =>
  element("div", {}, element("dt", {}, name), element("dd", {}, element("bdi", {}, value)));

function given(item) {
  const what = { classes: "label", tags: "tags", numbers: "value" }[item.kind];
  const text = item.given_names.join(", ") || inWords(item.given) || "none";
  return element("p", {}, element("span", { class: "quiet" }, `Given ${what}: `), element("strong", {}, text));
}

function votes(tally) {
  const line = ({ answer, by }) => {
    const who = `${by.length} vote${by.length > 1 ? "s" : ""}, by ${by.join(", ")}`;
    const label = element("strong", {}, element("bdi", {}, inWords(answer)));
    return element("li", {}, label, " ", element("span", { class: "quiet" }, who));
  };
  return [
    element("h3", { class: "caption" }, tally.length ? "Votes" : "Nobody has voted on this item."),
    element("ul", { class: "votes" }, tally.map(line)),
  ];
}
