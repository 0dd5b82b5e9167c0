// The changes that are made on the screen and are not saved yet. Undo takes these back before a saved answer.
export class Steps {
  /** `show` puts one of the states on the screen. */
  constructor(first, show) {
    this.states = [first];
    this.place = 0;
    this.show = show;
  }

  add(state) {
    this.place += 1;
    this.states = [...this.states.slice(0, this.place), state];
  }

  /** Goes one step back with -1, and one forward with 1. Says whether there was such a step. */
  go(direction) {
    const state = this.states[this.place + direction];
    if (!state) return false;
    this.place += direction;
    this.show(state);
    return true;
  }
}
