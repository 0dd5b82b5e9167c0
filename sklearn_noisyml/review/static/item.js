// Shows one item: its pictures, its prose, its other cells, its label or votes, and the answers that it has.
import { byId, counted, element, inWords } from "./dom.js";
import { enlarge, pictureOf } from "./pictures.js";
import { reviewer } from "./reviewer.js";

const LONG_TEXT = 400;
const MOST_VOTERS = 20; // whose names still leave room for every answer's count

export function drawItem(task, item) {
  const content = byId("content");
  byId("item").dataset.id = item.id;
  byId("item-title").textContent = `Item ${item.id}`;
  content.replaceChildren(
    element("div", { class: "pictures" }, item.pictures.map((one) => picture(item, one))),
    ...item.texts.flatMap((text) => prose(text, item.texts.length > 1)),
    element("dl", { class: "fields" }, item.fields.map(field)),
  );
  if (!content.textContent && !item.pictures.length) {
    content.append(element("p", { class: "quiet" }, "Only this item's id is known. Look the item up by it."));
  }
  content.classList.toggle("with-pictures", item.pictures.length > 0);
  content.scrollTop = 0;
  byId("given").replaceChildren(...(item.votes ? votes(item) : [given(task, item)]));
  byId("earlier").replaceChildren(...earlierAnswers(item));
  const pictured = item.pictures.length ? "A picture. " : "";
  byId("spoken").textContent = `Item ${item.id}. ${pictured}${content.innerText.slice(0, 600)} ${byId("given").innerText}`;
}

function picture(item, one) {
  const attributes = { class: "picture", "aria-label": "Enlarge the picture", click: () => enlarge(item, one) };
  return element("button", attributes, pictureOf(item, one, "medium"));
}

function prose({ name, value }, isNamed) {
  const text = element("p", { class: value.length > LONG_TEXT ? "prose long" : "prose", dir: "auto" }, value);
  return isNamed ? [element("h3", {}, name), text] : [text];
}

const field = ({ name, value }) =>
  element("div", {}, element("dt", {}, name), element("dd", {}, element("bdi", {}, value)));

const strong = (text) => element("strong", {}, element("bdi", {}, text));
const quiet = (text) => element("span", { class: "quiet" }, text);

function given(task, item) {
  const what = { classes: "label", tags: "tags", numbers: task.column }[task.kind];
  return element("p", {}, quiet(`Given ${what}: `), strong(item.given || "none"));
}

function votes(item) {
  const isCrowded = item.votes.flatMap(({ by }) => by).length > MOST_VOTERS;
  function line({ answer, by }) {
    const count = counted(by.length, "vote");
    const voters = by.join(", ");
    return element("li", { title: voters }, strong(answer), " ", quiet(isCrowded ? count : `${count}, by ${voters}`));
  }
  let caption = item.given ? "Votes" : "Votes, without a majority";
  if (!item.votes.length) caption = "Nobody has voted on this item.";
  return [element("h3", { class: "caption" }, caption), element("ul", { class: "votes" }, item.votes.map(line))];
}

function earlierAnswers(item) {
  if (!item.answers.length) return [];
  const nameOf = (who) => (who === reviewer() ? "You" : who || "Someone");
  const said = item.answers.map((one) => `${nameOf(one.reviewer)} answered “${inWords(one.answer)}”.`).join(" ");
  if (item.is_conflict) return [element("p", { class: "notice warning" }, `Conflict: ${said} The last one counts.`)];
  return [element("p", { class: "notice" }, `${said} A new answer counts in its place.`)];
}
