// The piece that the player is about to place, and the tools beside the board.
// Which pieces fit where is read from the server's list of legal moves.

import { html, placed, plural, svg } from "../../dom.js";
import { boardText, pieceName, scene, tile, tileIcon, vacant } from "./drawing.js";

const turned = (shape, sixths) => shape.slice(6 - sixths) + shape.slice(0, 6 - sixths);

/** Each shape's rotations together, clockwise, so that stepping along them looks like turning. */
function inTurningOrder(shapes) {
  const first = [...shapes].sort().reverse();
  return [...new Set(first.flatMap((shape) => [0, 1, 2, 3, 4, 5].map((sixths) => turned(shape, sixths))))];
}

export class Hand {
  #held = null;
  #pieces = [];
  #legal = new Set();
  #exported = null;

  constructor(table, board) {
    Object.assign(this, { table, board });
  }

  scene() {
    const { view, previous, actions, legal } = this.table.shown;
    const shapes = new Set(actions.map((move) => move.split(":")[1]).filter((piece) => /^[01]+$/.test(piece)));
    this.#pieces = [...inTurningOrder(shapes), "chaos"];
    this.#legal = new Set(legal.map((action) => actions[action]));
    if (!shapes.has(this.#held)) this.#held = this.#pieces[0];
    const sites = [...this.#legal].filter((move) => move.endsWith(":lay")).map((move) => move.split(":")[0]);
    return scene(view, previous, new Set(sites));
  }

  /** Where nothing fits, the likeliest attempt, so that the server says which rule forbids it. */
  moveAt(cell) {
    if (this.#building) return `${cell.name}:lay`;
    const { colours, player } = this.table.view;
    const attempt = cell.colour === colours[1 - player] ? "chaos" : this.#held;
    return `${cell.name}:${this.#pieceFor(cell) ?? attempt}`;
  }

  needsPreview(cell) {
    return this.table.personToMove && this.#pieceFor(cell) !== undefined;
  }

  preview(cell) {
    const piece = this.#pieceFor(cell);
    const art = this.#legal.has(`${cell.name}:lay`) ? vacant() : piece && tile(this.#colour, piece);
    const backing = piece && !cell.piece && vacant(); // hides any figure or mark beneath
    return placed(cell, backing, svg("g", { class: "ghost" }, art));
  }

  turn(step) {
    const { cursor } = this.board;
    const choices = cursor ? this.#fitting(cursor) : this.#pieces.slice(0, -1);
    const index = choices.indexOf((cursor && this.#pieceFor(cursor)) ?? this.#held);
    if (choices.length > 1 || index < 0) this.#hold(choices.at((index + step) % choices.length) ?? this.#held);
  }

  key(key, shifted) {
    if (key === "r") this.turn(shifted ? -1 : 1);
    if (key === "c") this.#pick(this.#held === "chaos" ? this.#pieces[0] : "chaos");
    if (key === "p") this.table.play("pass");
  }

  tools() {
    const { view, personToMove } = this.table;
    if (this.#building) {
      const left = html("b", {}, plural(view.hexes_to_lay, "hex", "hexes"));
      return html(
        "p",
        { class: "building" },
        left,
        " to lay. The first goes anywhere, and each later one beside another.",
      );
    }
    const { cursor } = this.board;
    const button = (id, label, onclick, enabled = personToMove) =>
      html("button", { id, onclick, "aria-disabled": !enabled }, label);
    const previewing = cursor !== null && this.needsPreview(cursor);
    const exported = this.#exported === boardText(view);
    return [
      html(
        "div",
        { class: "tray", role: "group", "aria-label": "Pieces" },
        this.#pieces.map((piece) => this.#trayButton(piece)),
      ),
      html(
        "div",
        { class: "row even" },
        button("turn", "Turn", () => this.turn(1)),
        button("place", "Place", () => previewing && this.board.playAtCursor(), previewing),
        button("pass", "Pass", () => this.table.play("pass")),
        button("concede", "Concede", () => this.table.play("concede"), personToMove && this.#legal.has("concede")),
      ),
      html(
        "div",
        { class: "row" },
        html("p", { id: "advice", class: "note gap", "aria-live": "polite" }, this.#advice()),
        html(
          "button",
          { id: "copy-board", class: "link", onclick: () => this.#export() },
          exported ? "Hide" : "Copy board",
        ),
      ),
      exported && html("pre", { id: "board-text" }, this.#exported),
    ];
  }

  get #building() {
    return this.table.view.hexes_to_lay > 0;
  }

  get #colour() {
    const { view, game, watching } = this.table;
    const waiting = !watching && game.players[view.player].agent;
    return view.colours[waiting ? 1 - view.player : view.player]; // the tray doesn't flash while an agent moves
  }

  #fitting(cell) {
    return this.#pieces.filter((piece) => this.#legal.has(`${cell.name}:${piece}`));
  }

  /** The piece in hand if it fits, or else the next that does. Nothing stands in for the chaos piece. */
  #pieceFor(cell) {
    const fitting = this.#fitting(cell);
    if (this.#held === "chaos") return fitting.find((piece) => piece === "chaos");
    const ordinary = fitting.filter((piece) => piece !== "chaos");
    return ordinary.find((piece) => this.#pieces.indexOf(piece) >= this.#pieces.indexOf(this.#held)) ?? fitting[0];
  }

  #trayButton(piece) {
    const { view, personToMove } = this.table;
    const cursor = personToMove ? this.board.cursor : null;
    const spent = piece === "chaos" && !view.chaos_in_hand[view.colours.indexOf(this.#colour)];
    const unfit = cursor && this.needsPreview(cursor) ? !this.#fitting(cursor).includes(piece) : spent;
    const pressed = piece === ((cursor && this.#pieceFor(cursor)) ?? this.#held);
    const attributes = {
      id: `hold-${piece}`,
      class: unfit && "unfit",
      "aria-label": pieceName(piece),
      "aria-pressed": pressed,
    };
    return html("button", { ...attributes, onclick: () => this.#pick(piece) }, tileIcon(this.#colour, piece));
  }

  #advice() {
    const { cursor } = this.board;
    if (!cursor || !this.needsPreview(cursor)) return `${plural(this.table.view.moves_left, "move")} to the limit`;
    const [fitting, piece] = [this.#fitting(cursor), this.#pieceFor(cursor)];
    const how = matchMedia("(hover: hover)").matches ? "Scroll or R to turn." : "Tap to place.";
    if (fitting.length === 1)
      return `${cursor.name}: only ${piece === "chaos" ? "the chaos piece" : "this piece"} fits`;
    return `${cursor.name}: piece ${fitting.indexOf(piece) + 1} of ${fitting.length}. ${how}`;
  }

  /** Picking a piece that doesn't fit the hex on preview has the server say why. */
  #pick(piece) {
    const { cursor } = this.board;
    if (cursor && this.needsPreview(cursor) && !this.#fitting(cursor).includes(piece)) {
      this.table.play(`${cursor.name}:${piece}`);
    } else {
      this.#hold(piece);
    }
  }

  #hold(piece) {
    this.#held = piece;
    this.board.refresh();
  }

  /** The drawing is shown as well as copied, since a browser may refuse the clipboard. */
  #export() {
    const text = boardText(this.table.view);
    this.#exported = this.#exported === text ? null : text;
    if (this.#exported) navigator.clipboard?.writeText(text).catch(() => {});
    this.board.refresh();
  }
}
