// The game on the table, and every way to change it. A change counts only once the server accepts it.

import { ask, recordOf } from "./api.js";

const PACE = { sameMover: 120, watching: 600, betweenRounds: 2200 }; // milliseconds, so that people can follow

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Sends "busy" when it starts on a change, and "change" when there is something new to show. */
export class Table extends EventTarget {
  /**
   * A record, with: `at`, how many moves are shown; `players`, each `{agent, name}`; `paused`; `roundSeen`, the
   * value of `at` whose finished round has been dismissed; and `number`, its place in a file if it came from one.
   */
  game = null;
  /** The server's account of the position after `game.at` moves. */
  shown = null;
  notice = "";
  #queue = Promise.resolve();
  #queued = 0;
  #thought = null;

  /** As a record gives them. */
  get ownNames() {
    const alone = this.game.players.filter((player) => !player.agent).length === 1;
    return this.game.players.map(({ agent, name }, seat) => agent ?? name ?? (alone ? "You" : `Player ${seat + 1}`));
  }

  /** As the page gives them: never twice the same. */
  get names() {
    const [first, second] = this.ownNames;
    return first === second ? [`${first} 1`, `${second} 2`] : [first, second];
  }

  /** Whether the last move ended a round whose board is still on show. */
  get betweenRounds() {
    return this.shown.rounds.at(-1)?.moves === this.game.at && this.game.roundSeen !== this.game.at;
  }

  get view() {
    return this.betweenRounds ? this.shown.rounds.at(-1).view : this.shown.view;
  }

  get atEnd() {
    return this.game.at === this.game.moves.length;
  }

  get watching() {
    return this.game.players.every((player) => player.agent);
  }

  /** The seat to move, or null. */
  get mover() {
    return this.shown.result || this.betweenRounds ? null : this.shown.player;
  }

  get personToMove() {
    return this.mover !== null && !this.game.players[this.mover].agent;
  }

  get thinking() {
    return this.mover !== null && !this.personToMove && this.atEnd && !this.game.paused;
  }

  get busy() {
    return this.#queued > 0 || this.thinking;
  }

  /** Put another game on the table. Resolves to the reason if the server refuses it. */
  open(game) {
    return this.#change(() => ({ moves: [], at: 0, forfeited: false, paused: false, roundSeen: null, ...game }));
  }

  play(move) {
    return this.#change(() => this.personToMove && this.#followedBy(move));
  }

  goTo(at) {
    return this.#change(() => this.#showing(at));
  }

  step(moves) {
    return this.#change(() => this.#showing(this.game.at + moves));
  }

  /** How many moves an undo would leave: it takes back a person's last move, or any if both are agents. */
  get undoTo() {
    const { players, at } = this.game;
    return this.watching ? at - 1 : this.shown.movers.slice(0, at).findLastIndex((seat) => !players[seat].agent);
  }

  undo() {
    return this.#change(() => {
      const at = this.undoTo;
      return at >= 0 && { ...this.#cutTo(at), paused: this.watching };
    });
  }

  nextRound() {
    return this.#change(() => ({ ...this.game, roundSeen: this.game.at }));
  }

  pause(paused) {
    return this.#change(() => ({ ...this.game, paused, at: paused ? this.game.at : this.game.moves.length }));
  }

  /** Drop the moves after the one shown, so that an agent plays on from here. */
  playOn() {
    return this.#change(() => ({ ...this.#cutTo(this.game.at), paused: false }));
  }

  /** Hand a seat to an agent, or with null to a person. */
  seat(seat, agent) {
    return this.#change(() => {
      const players = this.game.players.with(seat, { ...this.game.players[seat], agent });
      return { ...this.game, players, paused: false };
    });
  }

  tell(notice) {
    this.notice = notice;
    this.#announce();
  }

  #showing(at) {
    return at >= 0 && at <= this.game.moves.length && { ...this.game, at, roundSeen: null };
  }

  #followedBy(move) {
    return { ...this.#cutTo(this.game.at), roundSeen: null, move };
  }

  /** It is then no longer the game from a file, which can be opened again. */
  #cutTo(at) {
    return { ...this.game, moves: this.game.moves.slice(0, at), at, forfeited: false, roundSeen: at, number: null };
  }

  /** Changes run in turn, so `propose` sees the outcome of all before it. It gives the next game, or false. */
  #change(propose) {
    this.#queued += 1;
    this.dispatchEvent(new Event("busy"));
    this.#queue = this.#queue.then(async () => {
      const refusal = await this.#attempt(propose).catch((error) => (this.notice = error.message));
      this.#queued -= 1;
      this.#announce();
      if (this.game) this.#prompt();
      return refusal;
    });
    return this.#queue;
  }

  async #attempt(propose) {
    const proposal = propose();
    if (!proposal) return;
    const { move, ...game } = proposal;
    const shown = await ask("position", { ...recordOf(game), at: game.at, move });
    this.game = { ...game, options: shown.options, moves: shown.moves, at: shown.at };
    this.shown = shown;
    this.notice = "";
  }

  /** Set going whatever happens next without a person. */
  async #prompt() {
    const game = this.game;
    if (this.betweenRounds && this.watching && this.atEnd && !game.paused) {
      await sleep(PACE.betweenRounds);
      this.#change(() => this.game === game && { ...game, roundSeen: game.at });
    } else if (this.thinking) {
      this.#think();
    }
  }

  /** Stepping away and back while an agent thinks doesn't ask it twice. */
  async #think() {
    const question = () => JSON.stringify({ ...recordOf(this.game), agent: this.game.players[this.mover].agent });
    const asked = question();
    if (this.#thought === asked) return;
    this.#thought = asked;
    const wanted = () => this.thinking && question() === asked;
    const pace = this.shown.movers.at(-1) === this.mover ? PACE.sameMover : this.watching ? PACE.watching : 0;
    const [answer] = await Promise.allSettled([ask("move", JSON.parse(asked)), sleep(pace)]);
    this.#change(() => {
      if (this.#thought === asked) this.#thought = null;
      if (!wanted()) return false;
      this.game = { ...this.game, paused: true }; // if anything fails, the agent isn't asked again and again
      if (answer.reason) throw answer.reason;
      return { ...this.#followedBy(answer.value.move), paused: false };
    });
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }
}
