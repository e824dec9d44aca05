// Builds the page from nodes and text. Nothing is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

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
