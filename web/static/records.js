// Saving and loading records, and the menu of other games: variations, recent ones, and those in a file.

import { ask, recordOf } from "./api.js";
import { byId, fill, html, plural } from "./dom.js";
import { credits, displayed, shownNames, verdict } from "./names.js";
import { tab } from "./storage.js";

export class Records {
  #file = [];
  #offered = [];
  #listed = "";

  constructor(table, setup) {
    Object.assign(this, { table, setup });
    const loaded = tab.recall("records");
    this.#file = loaded?.launch === setup.launch ? loaded.value : setup.records;
    const reporting = (act) => () => act().catch((error) => table.complain(error));
    byId("save").onclick = reporting(() => this.#save());
    byId("load").onclick = () => byId("file").click();
    byId("file").onchange = reporting(() => this.#load());
    byId("records").onchange = ({ target: { value } }) =>
      value.startsWith("kept-") ? table.reopen(this.#offered[value.slice(5)]) : this.open(Number(value));
  }

  /** Put the file's game with this number on the table, at its start. */
  open(number) {
    const record = this.#file.find((each) => each.number === number);
    const players = record.players.map((name) => ({ agent: null, name }));
    return this.table.open({ ...recordOf(record), forced: record.forced ?? [], players, number });
  }

  show() {
    const { game, shelf, kinds } = this.table;
    this.#offered = shelf.besides(game).filter((line) => kinds[line.game]);
    const kept = (ofThisGame, title) =>
      this.#offered.flatMap((line, index) => ((line.id === game.id) === ofThisGame ? [[`kept-${index}`, title(line)]] : []));
    const groups = Object.entries({
      "Other lines of this game": kept(true, (line) => this.#variation(line)),
      "Recent games": kept(false, (line) => `${kinds[line.game].title}: ${outline(shownNames(line, true), line)}`),
      "In the file": this.#file.map((each) => [each.number, `${each.number}. ${outline(each.players.map(displayed), each)}`]),
    }).filter(([, entries]) => entries.length);
    if (JSON.stringify(groups) !== this.#listed) this.#list(groups); // only then, or an open menu would snap shut
    byId("records").value = game.number ?? "";
  }

  #list(groups) {
    this.#listed = JSON.stringify(groups);
    const option = ([value, title]) => html("option", { value }, title);
    fill(
      byId("records"),
      html("option", { value: "", disabled: true }, groups.length ? "Other games and lines" : "No other games yet"),
      groups.map(([label, entries]) => html("optgroup", { label }, entries.map(option))),
    );
  }

  #variation(line) {
    const fork = line.moves.findIndex((move, index) => move !== this.table.game.moves[index]);
    return `From ${fork + 1}. ${line.moves[fork]}: ${standing(shownNames(line, true), line)}`;
  }

  async #save() {
    const { game } = this.table;
    const forced = game.forced.filter((index) => index < game.moves.length && !game.authors[index]);
    const { text } = await ask("save", { ...recordOf(game), players: credits(game), forced });
    const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
    html("a", { href, download: `${game.game}.txt` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async #load() {
    const [file] = byId("file").files;
    byId("file").value = ""; // so that the same file can be chosen again
    if (!file) return;
    if (file.size > this.setup.max_file_bytes) {
      const limit = this.setup.max_file_bytes.toLocaleString("en");
      throw new Error(`${file.name} is over the limit of ${limit} bytes. Open it with: chaoszoo replay FILE`);
    }
    const { records } = await ask("load", { text: decode(new Uint8Array(await file.arrayBuffer())) });
    tab.keep("records", { launch: this.setup.launch, value: records });
    this.#file = records;
    await this.open(1);
  }
}

const standing = (names, { result, moves }) => (result ? verdict(result, names) : `unfinished, ${plural(moves.length, "move")}`);
const outline = (names, game) => `${names.join(" v ")}. ${standing(names, game).replace(/^u/, "U")}`;

/** As the command line reads a file. */
function decode(bytes) {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    if (bytes.includes(0)) throw new Error("That file is not text. Choose a record.");
    return new TextDecoder("windows-1252").decode(bytes);
  }
}
