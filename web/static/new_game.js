// The dialog that starts a game.

import { Inquiry } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { seatMenu } from "./players.js";

export const freshSeed = () => String(crypto.getRandomValues(new Uint32Array(1))[0]);

export class NewGame {
  #kind = null;
  #fields = [];
  #menus = [];
  #touched = new Set(); // the fields that the player has set
  #trial = new Inquiry("position", () => this.#preview());

  constructor(table) {
    Object.assign(this, { table, kinds: table.kinds });
    byId("new-game").onclick = () => this.open();
    const form = byId("setup").querySelector("form");
    form.oninput = (event) => this.#follow(event.target);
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
    [this.#kind, this.#fields, this.#touched] = [kind, [...main, ...more], new Set()];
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
    this.#follow(null);
  }

  #read(fields) {
    return Object.fromEntries(fields.map((field) => [field.name, field.read()]));
  }

  get #options() {
    return this.#read(this.#fields.filter((field) => !field.element.hidden));
  }

  /** Bring the rest of the form in line with an input that has changed. */
  #follow(input) {
    const changed = this.#fields.find((field) => field.element.contains(input));
    this.#touched.add(changed);
    this.#fields.find((field) => field.name === changed?.resets?.() && !this.#touched.has(field))?.reset();
    const options = this.#read(this.#fields);
    for (const { element, applies } of this.#fields) element.hidden = applies?.(options) === false;
    byId("setup-error").textContent = "";
    this.#preview();
  }

  #preview() {
    const kind = this.#kind;
    const answer = this.#trial.about(kind.preview && { game: kind.name, options: this.#options });
    byId("setup-preview").hidden = !kind.preview;
    if (answer) fill(byId("setup-preview"), answer.error ? this.#inOwnWords(answer.error) : kind.preview(answer));
  }

  /** The server names an option as a program would, at the start of its message. */
  #fieldNamedIn(message) {
    return this.#fields.find(({ name }) => message.toLowerCase().startsWith(`${name} `));
  }

  #inOwnWords(message) {
    const field = this.#fieldNamedIn(message);
    return field ? `“${field.label}”${message.slice(field.name.length)}` : message;
  }

  async #start() {
    const players = this.#menus.map((menu) => ({ agent: menu.value || null, name: null }));
    const error = await this.table.open({ game: this.#kind.name, options: this.#options, seed: freshSeed(), players });
    if (!error) return byId("setup").close();
    this.table.tell("");
    byId("setup-error").textContent = this.#inOwnWords(error.message);
    const culprit = this.#fieldNamedIn(error.message)?.element;
    byId("setup-more").open ||= byId("setup-more").contains(culprit ?? null);
    culprit?.querySelector("input, select").focus();
  }
}
