// Decides which keys answer at once. No such key may be the start of a name that someone could be typing.
export const DIGITS = [..."1234567890"];

const numbersIn = (name) => name.match(/\d+/g) ?? [];

/** Whether typing one of the names begins with this key and goes on. */
export const startsAName = (key, names) => names.some((name) => name !== key && name.startsWith(key));

/** Whether a key, such as "?", is no name and the start of none. */
export const isFree = (key, names) => !names.some((name) => name.startsWith(key));

/**
 * A digit for each of the shown names that can have one, as a map from the names.
 *
 * A digit that occurs in a name never stands for another name. So "Tier 2" gets 2, and "Billing" does not.
 */
export function digitsFor(shown, names) {
  const namesWith = (digit) => names.filter((name) => numbersIn(name).some((number) => number[0] === digit));
  const keys = new Map();
  const unused = [];
  for (const digit of DIGITS) {
    const users = namesWith(digit);
    if (!users.length) unused.push(digit);
    if (startsAName(digit, names)) continue;
    if (users.includes(digit)) keys.set(digit, digit);
    else if (users.length === 1 && numbersIn(users[0]).join() === digit) keys.set(users[0], digit);
  }
  for (const name of shown) {
    if (!numbersIn(name).length && unused.length) keys.set(name, unused.shift());
  }
  return new Map([...keys].filter(([name]) => shown.includes(name)));
}
