// Asking the server, which alone knows the rules.

/** The server's answer. A refusal throws an error whose message is fit to show. */
export async function ask(route, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${route}`, body && post).catch(() => {
    throw new Error("The server isn't answering. Start chaoszoo again; this tab keeps the game.");
  });
  const answer = await response.json().catch(() => ({ error: "the server failed. Its terminal says why." }));
  if (!response.ok) throw new Error(sentence(answer.error));
  return answer;
}

/** The fields that describe a game to the server, which keeps none. */
export const recordOf = ({ game, options, seed, moves, forfeited }) => ({ game, options, seed, moves, forfeited });

function sentence(message) {
  const illegal = message.match(/^(\S+) \(action \d+\)( is illegal.*)/);
  return illegal
    ? illegal[1] + illegal[2]
    : message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
}
