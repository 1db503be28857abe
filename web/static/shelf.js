// Recent games, each with every line of moves that was played in it, so that nothing cut or replaced is lost.

import { browser } from "./storage.js";

const GAMES = 12;
const LINES = 12; // of each game

const leadsTo = (line, other) => line.id === other.id && line.moves.every((move, index) => move === other.moves[index]);

export class Shelf {
  #unstored = null; // the lines, if the browser won't keep them

  /** Games as the table holds them, the latest first. Other tabs add to them too. */
  get lines() {
    return this.#unstored ?? browser.recall("lines-1") ?? [];
  }

  keep(game) {
    const { lines } = this;
    if (game.moves.length === 0 || this.continuation(game)) return;
    const others = lines.filter((line) => !leadsTo(line, game));
    const variations = others.filter((line) => line.id === game.id);
    const shortest = variations.sort((a, b) => b.moves.length - a.moves.length).slice(LINES - 1);
    const recent = [...new Set([game, ...others].map((line) => line.id))].slice(0, GAMES);
    const kept = [game, ...others.filter((line) => recent.includes(line.id) && !shortest.includes(line))];
    this.#unstored = browser.keep("lines-1", kept) ? null : kept;
  }

  /** The latest line that goes on from a game's last move. */
  continuation(game) {
    return this.lines.find((line) => line.moves.length > game.moves.length && leadsTo(game, line));
  }

  besides(game) {
    return this.lines.filter((line) => !leadsTo(line, game));
  }
}
