// The dialog that starts a game.

import { byId, fill, html } from "./dom.js";
import { seatMenu } from "./players.js";

export const freshSeed = () => String(crypto.getRandomValues(new Uint32Array(1))[0]);

export class NewGame {
  #kind = null;
  #fields = [];
  #menus = [];

  constructor(table, kinds) {
    Object.assign(this, { table, kinds });
    byId("new-game").onclick = () => this.open();
    const form = byId("setup").querySelector("form");
    form.onchange = () => this.#hideIdleFields();
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#start();
    };
  }

  open() {
    const current = this.kinds[this.table.game?.game] ?? Object.values(this.kinds)[0];
    const card = (kind) =>
      html(
        "label",
        {},
        html("input", { type: "radio", name: "game", checked: kind === current, onchange: () => this.#choose(kind) }),
        kind.rules[0].figure(),
        html("b", {}, kind.title),
        html("small", {}, kind.blurb),
      );
    fill(byId("setup-games"), Object.values(this.kinds).map(card));
    this.#choose(current);
    byId("setup").showModal();
  }

  /** The form starts from the game on the table, if that is of this kind. */
  #choose(kind) {
    const { game } = this.table;
    const same = game?.game === kind.name;
    const options = same ? game.options : kind.options;
    const agents = (same && !game.number ? game.players : kind.players(kind.agents[0])).map((player) => player.agent);
    const [main, more] = [kind.fields, kind.moreFields].map((fields) => fields.map((field) => field(options)));
    [this.#kind, this.#fields] = [kind, [...main, ...more]];
    this.#menus = agents.map((agent, seat) => seatMenu({ name: `seat-${seat}` }, kind.agents, agent));

    const [first, second] = this.#menus;
    const swap = () => ([first.value, second.value] = [second.value, first.value]);
    const seat = (number) =>
      html("label", { class: "field" }, html("span", {}, kind.seatTitles[number]), this.#menus[number]);
    fill(byId("setup-players"), seat(0), html("button", { type: "button", onclick: swap }, "Swap"), seat(1));
    fill(
      byId("setup-options"),
      main.map((field) => field.element),
    );
    fill(
      byId("setup-more").querySelector(".fields"),
      more.map((field) => field.element),
    );
    byId("setup-more").hidden = more.length === 0;
    byId("setup-error").textContent = "";
    this.#hideIdleFields();
  }

  #read(fields) {
    return Object.fromEntries(fields.map((field) => [field.name, field.read()]));
  }

  #hideIdleFields() {
    const options = this.#read(this.#fields);
    for (const { element, applies } of this.#fields) element.hidden = applies?.(options) === false;
  }

  async #start() {
    const options = this.#read(this.#fields.filter((field) => !field.element.hidden));
    const players = this.#menus.map((menu) => ({ agent: menu.value || null, name: null }));
    const refusal = await this.table.open({ game: this.#kind.name, options, seed: freshSeed(), players });
    if (refusal) {
      byId("setup-error").textContent = refusal;
      this.table.tell("");
    } else {
      byId("setup").close();
    }
  }
}
