// The players' cards, and the line that says how the game stands.

import { byId, fill, html, say } from "./dom.js";
import { displayed, shownNames, verdict } from "./names.js";

/** A menu of who can take a seat. The value "" is a person. */
export function seatMenu(attributes, agents, chosen, person = "A person") {
  const option = (value, label) => html("option", { value, selected: value === (chosen ?? "") }, label);
  return html(
    "select",
    attributes,
    html("optgroup", { label: "At this screen" }, option("", person)),
    html(
      "optgroup",
      { label: "Agents" },
      agents.map((agent) => option(agent, displayed(agent))),
    ),
  );
}

/** In a game of several rounds, the last round and the whole may have different winners. */
const prize = (shown) => (shown.rounds.length ? "the match" : "");

export class Players {
  #seated = "";
  #cards = [];

  constructor(table, newGame) {
    this.table = table;
    this.newGame = newGame;
  }

  show(kind) {
    const { table } = this;
    const seated = JSON.stringify([kind.name, table.game.players]);
    if (seated !== this.#seated) this.#build(kind); // only then, or an open menu would snap shut
    this.#seated = seated;
    kind.seats(table.view).forEach(({ emblem, role, details }, seat) => {
      const card = this.#cards[seat];
      const won = table.shown.result?.winner === seat;
      card.classList.toggle("to-move", table.mover === seat);
      card.classList.toggle("winner", won);
      fill(card.querySelector(".emblem"), emblem);
      fill(card.querySelector(".role"), role, won && html("mark", {}, `wins ${prize(table.shown)}`.trim()));
      fill(card.querySelector(".details"), details);
      fill(card.querySelector(".score"), table.view.scores[seat]);
    });
    this.#showStatus(kind);
  }

  #build(kind) {
    const { table } = this;
    this.#cards = table.game.players.map(({ agent }, seat) => {
      const onchange = (event) => table.seat(seat, event.target.value || null);
      const menu = { id: `seat-${seat}`, "aria-label": `Player ${seat + 1}`, onchange };
      return html(
        "div",
        { class: "player" },
        seatMenu(menu, kind.agents, agent, agent ? undefined : shownNames(table.game, false)[seat]),
        ["emblem", "role", "details", "score"].map((part) => html("span", { class: part })),
      );
    });
    fill(byId("players"), this.#cards);
  }

  #showStatus(kind) {
    const [status, label, act] = this.#standing(kind);
    say(byId("status"), status);
    byId("status").classList.toggle("thinking", this.table.thinking);
    Object.assign(byId("proceed"), { hidden: !label, textContent: label, onclick: act });
  }

  /** A sentence, and perhaps the label and the action of a button that goes on from here. */
  #standing(kind) {
    const { table } = this;
    const { names, view, shown, game } = table;
    if (shown.result) {
      const ending = shown.result.reason === "forfeit" ? `${game.moves.at(-1)} was illegal.` : kind.ending(view);
      return [`${ending} ${verdict(shown.result, names, prize(shown))}.`, "Play again", () => this.newGame.open()];
    }
    if (table.betweenRounds)
      return [kind.ending(view), `Start round ${shown.rounds.length + 1}`, () => table.nextRound()];
    const mover = names[table.mover];
    if (!table.atEnd) {
      const where = `Move ${game.at} of ${game.moves.length}. ${mover} to move.`;
      return table.personToMove ? [where] : [where, "Play on from here", () => table.playOn()];
    }
    if (table.thinking) return [`${mover} is thinking`];
    if (!table.personToMove) return [`Paused. ${mover} to move.`, "Resume", () => table.pause(false)];
    return [`${mover === "You" ? "Your" : `${mover}'s`} move. ${kind.task(view)}`];
  }
}
