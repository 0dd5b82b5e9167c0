// Who answers in this tab. The name goes into the record with each answer.
import { byId } from "./dom.js";

const COOKIE = "noisyml-reviewer=";
const YEAR = 365 * 24 * 60 * 60;

// A cookie outlasts the server's port, which is new at each start. Local storage would not.
function rememberedName() {
  const cookie = document.cookie.split("; ").find((one) => one.startsWith(COOKIE));
  return cookie ? decodeURIComponent(cookie.slice(COOKIE.length)) : "";
}

let name = sessionStorage.reviewer ?? rememberedName();

export const reviewer = () => name;

export function askForName() {
  byId("reviewer").hidden = true;
  byId("name-form").hidden = false;
  byId("name").focus();
}

function showName() {
  sessionStorage.reviewer = name;
  byId("name").blur();
  byId("name-form").hidden = true;
  byId("reviewer").hidden = false;
  byId("reviewer").textContent = name;
}

export function setUpReviewer(afterChange) {
  byId("name").value = name;
  byId("reviewer").addEventListener("click", askForName);
  byId("name-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const typed = byId("name").value.trim();
    if (!typed) return;
    name = typed;
    document.cookie = `${COOKIE}${encodeURIComponent(name)}; max-age=${YEAR}; samesite=strict`;
    showName();
    afterChange();
  });
  if (name) showName();
  else askForName();
}
