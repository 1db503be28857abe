// Saving and loading records, and choosing among the games in a file.

import { ask, recordOf } from "./api.js";
import { byId, fill, html } from "./dom.js";

export class Records {
  #list = [];

  constructor(table, storage, setup) {
    Object.assign(this, { table, storage, maxBytes: setup.max_file_bytes });
    this.#offer(storage.recall("records") ?? setup.records);
    const reporting = (act) => () => act().catch((error) => table.tell(error.message));
    byId("save").onclick = reporting(() => this.#save());
    byId("load").onclick = () => byId("file").click();
    byId("file").onchange = reporting(() => this.#load());
    byId("records").onchange = (event) => this.open(Number(event.target.value));
  }

  /** Put the file's game with this number on the table, at its start. */
  open(number) {
    const record = this.#list.find((each) => each.number === number);
    const players = record.players.map((name) => ({ agent: null, name }));
    return this.table.open({ ...recordOf(record), players, number });
  }

  show() {
    byId("records").value = this.table.game.number ?? "";
  }

  #offer(list) {
    this.#list = list;
    const title = ({ number, players, result }) =>
      `${number}. ${players.join(" v ")}, ${result ? result.scores.join(" to ") : "unfinished"}`;
    const prompt = html("option", { value: "", disabled: true }, "Open a game from the file");
    fill(
      byId("records"),
      prompt,
      list.map((record) => html("option", { value: record.number }, title(record))),
    );
    byId("records").hidden = list.length === 0;
  }

  async #save() {
    const { game, ownNames } = this.table;
    const { text } = await ask("save", { ...recordOf(game), players: ownNames });
    const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
    html("a", { href, download: `${game.game}.txt` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async #load() {
    const [file] = byId("file").files;
    byId("file").value = ""; // so that the same file can be chosen again
    if (!file) return;
    if (file.size > this.maxBytes) {
      const limit = this.maxBytes.toLocaleString("en");
      throw new Error(`${file.name} is over the limit of ${limit} bytes. Open it with: chaoszoo replay FILE`);
    }
    const { records } = await ask("load", { text: decode(new Uint8Array(await file.arrayBuffer())) });
    this.storage.keep("records", records);
    this.#offer(records);
    await this.open(1);
  }
}

function decode(bytes) {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error("That file is not UTF-8 text. Choose a record, or save it as UTF-8.");
  }
}
