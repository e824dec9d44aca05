// Builds the page from nodes and text. Nothing is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

export const isReadOnly = () => !byId("read-only").hidden;

export function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// setText and setChildren leave alone what has not changed, so that a refresh
// neither drops a selection nor makes a screen reader repeat itself.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setChildren(parent, nodes) {
  nodes.forEach((node, i) => {
    const old = parent.children[i];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (node.tagName === "TR" && old.cloneNode().isEqualNode(node.cloneNode())) setChildren(old, [...node.children]);
    else old.replaceWith(node);
  });
  while (parent.children.length > nodes.length) parent.lastElementChild.remove();
}

export function legendItem(className, name, figure) {
  return element("li", { class: className }, name, element("b", {}, figure));
}

// cell has a label for narrow screens, which show no row of titles.
export const cell = (label, ...content) => element("td", { "data-label": label }, ...content);

export const note = (text) => (text ? element("small", {}, element("bdi", {}, text)) : "");

const doneMs = 12_000;
const doneTimers = new WeakMap();

// showDone says that a change was made, for long enough to read it.
export function showDone(node, text) {
  setText(node, text);
  clearTimeout(doneTimers.get(node));
  doneTimers.set(node, setTimeout(() => setText(node, ""), doneMs));
}
