// An item's pictures, in three sizes.
import { openDialog } from "./dialog.js";
import { element } from "./dom.js";

const addressOf = (item, picture, size) => `api/items/${item.key}/pictures/${picture.number}/${size}`;

/** A picture that gives way to the reason if it cannot be shown, and tells its parents by an event. */
export function pictureOf(item, picture, size) {
  const src = addressOf(item, picture, size);
  async function explain({ target }) {
    const notice = element("p", { class: "notice warning" }, "The picture cannot be shown.");
    target.dispatchEvent(new Event("unshown", { bubbles: true }));
    target.replaceWith(notice);
    const reply = await fetch(src).then((one) => one.json()).catch(() => ({}));
    notice.append(` ${reply.refusal ?? ""}`);
  }
  return element("img", { src, alt: `The picture in the column ${picture.name}`, draggable: false, error: explain });
}

export function enlarge(item, picture) {
  const node = pictureOf(item, picture, "large");
  // A picture with more pixels than the screen has is shown at its own size by a second click.
  node.addEventListener("click", () => node.classList.toggle("whole"));
  openDialog(`Item ${item.id}`, [node], "enlarged");
}
