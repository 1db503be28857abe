// Building elements. Strings become text nodes and never markup, so a name from a record stays text.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const placed = ({ x, y }, ...children) => svg("g", { transform: `translate(${x} ${y})` }, ...children);

/** A drawing that only decorates the words beside it. */
export const figure = (viewBox, ...children) => svg("svg", { viewBox, "aria-hidden": "true" }, ...children);

export const plural = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

export const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

export const signed = (number) => (number > 0 ? `+${number}` : `${number}`.replace("-", "−"));

/** Replace an element's children. The keyboard's focus passes to the new element with the same id. */
export function fill(container, ...children) {
  const focused = container.contains(document.activeElement) && document.activeElement.id;
  container.replaceChildren(...present(children));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

/** Screen readers repeat a live region whenever it is written to, so write only changes. */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.setAttribute(name, present([value]).join(" "));
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (items) => items.flat(Infinity).filter((item) => item != null && item !== false);
