// What a network and a solver make of the position on show.

import { ask, recordOf } from "./api.js";
import { byId, fill, html, percent, signed } from "./dom.js";

const MOVES_LISTED = 4;

/** One kind of question. It has one request out at a time, so stepping quickly piles up no work. */
class Inquiry {
  #wanted = null;
  #answered = null;
  #answer = null;
  #out = false;

  constructor(route, onAnswer) {
    Object.assign(this, { route, onAnswer });
  }

  /** The answer, `{error}`, or null while it is awaited. */
  about(question) {
    this.#wanted = question && JSON.stringify(question);
    if (!question) return null;
    if (this.#wanted === this.#answered) return this.#answer;
    if (!this.#out) this.#send(question);
    return null;
  }

  async #send(question) {
    const asked = this.#wanted;
    this.#out = true;
    this.#answer = await ask(this.route, question).catch((error) => ({ error: error.message }));
    [this.#answered, this.#out] = [asked, false];
    this.onAnswer();
  }
}

export class Analysis {
  #kind = null;

  constructor(table, storage, onChange) {
    this.table = table;
    this.network = new Inquiry("assessment", onChange);
    this.solver = new Inquiry("solution", onChange);
    byId("analyse").checked = storage.recall("analyse") ?? false;
    byId("analyst").onchange = onChange;
    byId("analyse").onchange = (event) => {
      storage.keep("analyse", event.target.checked);
      onChange();
    };
  }

  /** Fills the panel, and returns what the board should show: `{probabilities, exact}`, each by move. */
  show(kind) {
    const { table } = this;
    const on = byId("analyse").checked;
    if (kind !== this.#kind)
      fill(
        byId("analyst"),
        kind.analysts.map((name) => html("option", { value: name }, name)),
      );
    this.#kind = kind;
    byId("analyst").hidden = !on;
    if (!on || table.mover === null) {
      fill(byId("findings"), on && html("p", { class: "note" }, "There is no move to weigh here."));
      return null;
    }
    const position = recordOf({ ...table.game, moves: table.game.moves.slice(0, table.game.at), forfeited: false });
    const assessment = this.network.about({ ...position, agent: byId("analyst").value });
    const solution = this.solver.about(kind.solvable && position);
    const exact = Object.entries(solution?.values ?? {}).map(([move, value]) => [
      move,
      kind.forMover(value, table.view),
    ]);
    const findings = { probabilities: assessment?.probabilities ?? {}, exact: Object.fromEntries(exact) };
    fill(
      byId("findings"),
      this.#value(assessment),
      this.#moves(kind, findings),
      kind.solvable && this.#verdict(solution, findings),
    );
    return findings;
  }

  #value(assessment) {
    if (assessment?.error) return html("p", { class: "note" }, assessment.error);
    const { table } = this;
    const value = assessment ? signed(Number(assessment.value.toFixed(2))) : "…";
    return html(
      "label",
      { class: "value" },
      html("span", {}, `Value for ${table.names[table.mover].replace(/^You$/, "you")}`),
      html("meter", { min: -1, max: 1, value: assessment?.value ?? 0 }),
      html("b", {}, value),
    );
  }

  #moves(kind, { probabilities, exact }) {
    const likeliest = Object.entries(probabilities).sort(([, a], [, b]) => b - a);
    const entry = ([move, share], rank) =>
      html(
        "button",
        { id: `likely-${rank}`, "aria-disabled": !this.table.personToMove, onclick: () => this.table.play(move) },
        kind.moveIcon(move, this.table.view),
        html("span", {}, move),
        html("b", {}, percent(share)),
        move in exact && html("small", {}, signed(exact[move])),
      );
    return html("div", { class: "likely" }, likeliest.slice(0, MOVES_LISTED).map(entry));
  }

  #verdict(solution, { exact }) {
    const values = Object.values(exact);
    const solved = `Solved: ${signed(Math.max(...values))} to the mover in this round.`;
    const text = values.length
      ? solved
      : !solution
        ? "Solving…"
        : (solution.error ?? "Still out of the solver's reach.");
    return html("p", { id: "verdict", class: "note" }, text);
  }
}
