// Talks to the server.
import { reviewer } from "./reviewer.js";

const PATIENCE = 120_000; // milliseconds
const PAUSES = [200, 600]; // between the attempts to send a change
const GONE = 410;

const randomName = () => Math.random().toString(36).slice(2);
sessionStorage.tab ??= randomName();

/** The server has said no, so nothing has changed. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.isGone = status === GONE;
  }
}

/** No reply has come, so a change may or may not have been made. */
export class NoReply extends Error {
  constructor() {
    super(
      "The review program does not answer. Your earlier answers are safe. If it has stopped, start it again, " +
        "and open the new address that it prints.",
    );
  }
}

async function call(path, query, options = {}) {
  const search = new URLSearchParams({ ...query, tab: sessionStorage.tab, reviewer: reviewer() });
  let reply;
  let content;
  try {
    reply = await fetch(`api/${path}?${search}`, { ...options, signal: AbortSignal.timeout(PATIENCE) });
    content = await reply.json();
  } catch {
    throw new NoReply();
  }
  if (reply.ok) return content;
  // An error without our explanation comes from a proxy, which does not know what the server has done.
  throw content.refusal ? new Refusal(content.refusal, reply.status) : new NoReply();
}

export const get = (path, query = {}) => call(path, query);

/** Sends a change, and again if no reply comes. The server knows it by its name, and makes it only once. */
export async function post(path, content = {}) {
  const body = JSON.stringify({ ...content, request: randomName() });
  const send = () => call(path, {}, { method: "POST", headers: { "Content-Type": "application/json" }, body });
  for (const pause of PAUSES) {
    try {
      return await send();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
  return send();
}
