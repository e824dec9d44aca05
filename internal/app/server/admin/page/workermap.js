// The map of worker numbers. Past 1,024 numbers each square is a block that can be zoomed into.

import { byId, element, setText } from "./dom.js";
import { ago, dateTime, whole } from "./format.js";

// A block takes the colour of the first of these states that it holds.
export const stateNames = { silent: "Silent", own: "This node", held: "Held", "cooling-down": "Cooling down", "set-aside": "Set aside", free: "Free" };

const maxSquares = 1024;
const fewSquares = 64;

export class WorkerMap {
  #node = byId("worker-map");
  #views = []; // the whole space, then each block zoomed into: { first, size }
  #workers = [];
  #cursor = 0;
  #pointed = null;
  #onZoom;

  constructor(onZoom) {
    this.#onZoom = onZoom;
    const indexOf = (event) => [...this.#node.children].indexOf(event.target);
    this.#node.addEventListener("pointerover", (event) => this.#point(indexOf(event)));
    this.#node.addEventListener("focusin", (event) => this.#moveCursor(indexOf(event)));
    // The second half of a double click would land on another block, in the map that the first half opened.
    this.#node.addEventListener("click", (event) => event.detail < 2 && this.#zoomIn(indexOf(event)));
    this.#node.addEventListener("keydown", (event) => this.#press(event));
    byId("worker-out").addEventListener("click", () => this.#zoomOut());
  }

  show(total, workers) {
    if (this.#views[0]?.size !== total) this.#views = [{ first: 0, size: total }];
    this.#workers = workers;
    this.#draw();
  }

  // reveal zooms in until the worker has a square of its own, and moves there.
  reveal(worker) {
    if (this.#views.length === 0) return;
    this.#views.length = 1;
    while (this.#blockSize > 1) this.#views.push({ first: worker - (worker % this.#blockSize), size: this.#blockSize });
    this.#zoomed(worker - this.#views.at(-1).first);
  }

  covers(worker) {
    const { first, size } = this.#views.at(-1);
    return worker >= first && worker < first + size;
  }

  get #blockSize() {
    return Math.ceil(this.#views.at(-1).size / maxSquares);
  }

  #draw() {
    const { first, size } = this.#views.at(-1);
    const blockSize = this.#blockSize;
    const squares = size / blockSize;
    if (this.#node.children.length !== squares) {
      this.#node.replaceChildren(...Array.from({ length: squares }, () => element("button", { type: "button", tabindex: -1 })));
      this.#node.className = squares <= fewSquares ? "few" : "";
      this.#node.firstElementChild.tabIndex = 0;
      this.#cursor = 0;
      this.#pointed = null;
    }
    const blocks = Map.groupBy(this.#workers.filter((w) => this.covers(w.worker)), (w) => Math.floor((w.worker - first) / blockSize));
    [...this.#node.children].forEach((square, i) => {
      const inside = blocks.get(i) ?? [];
      const start = first + i * blockSize;
      const state = Object.keys(stateNames).find((name) => inside.some((w) => w.state === name)) ?? "free";
      const label = blockSize === 1 ? describeWorker(start, inside[0]) : describeBlock(start, blockSize, inside);
      if (square.ariaLabel !== label || square.className !== state) Object.assign(square, { className: state, ariaLabel: label });
    });
    setText(byId("worker-span"), `${whole(first)}–${whole(first + size - 1)}${blockSize > 1 ? `, ${whole(blockSize)} to a square` : ""}`);
    byId("worker-out").hidden = this.#views.length === 1;
    this.#showDetail();
  }

  #showDetail() {
    const hint = this.#blockSize > 1 ? "Choose a square to zoom in." : "Point at a square for its holder, or move with the arrow keys.";
    setText(byId("worker-detail"), this.#node.children[this.#pointed]?.ariaLabel ?? hint);
  }

  #point(index) {
    if (index < 0) return;
    this.#pointed = index;
    this.#showDetail();
  }

  // The map is one stop for the Tab key.
  #moveCursor(index) {
    this.#node.children[this.#cursor].tabIndex = -1;
    this.#node.children[index].tabIndex = 0;
    this.#cursor = index;
    this.#point(index);
  }

  #press(event) {
    if (event.key === "Escape") return this.#zoomOut();
    const columns = getComputedStyle(this.#node).gridTemplateColumns.split(" ").length;
    const at = this.#cursor;
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, ArrowUp: at - columns, ArrowDown: at + columns, Home: 0, End: this.#node.children.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    this.#node.children[to]?.focus();
  }

  #zoomIn(index) {
    const size = this.#blockSize;
    if (index < 0 || size === 1) return;
    this.#views.push({ first: this.#views.at(-1).first + index * size, size });
    const { first } = this.#views.at(-1);
    const taken = this.#workers.find((w) => this.covers(w.worker) && w.state !== "free");
    this.#zoomed(taken ? Math.floor((taken.worker - first) / this.#blockSize) : 0);
  }

  #zoomOut() {
    if (this.#views.length === 1) return;
    const left = this.#views.pop();
    this.#zoomed((left.first - this.#views.at(-1).first) / left.size);
  }

  #zoomed(focusIndex) {
    this.#draw();
    this.#node.children[focusIndex].focus();
    this.#onZoom();
  }
}

function describeWorker(number, w) {
  if (!w) return `Worker ${number} · Free · never used`;
  const holder = w.holder && (w.state === "free" ? `last held by ${w.holder}` : w.holder);
  const renewed = w.renewed_seconds_ago !== undefined && `renewed ${ago(w.renewed_seconds_ago)}`;
  return [`Worker ${number}`, stateNames[w.state], w.pinned && "pinned", holder, w.address, renewed, w.ceiling && `ceiling ${dateTime(w.ceiling)} UTC`]
    .filter(Boolean).join(" · ");
}

function describeBlock(first, size, inside) {
  const taken = inside.filter((w) => w.state !== "free").length;
  return `Workers ${whole(first)}–${whole(first + size - 1)} · ${whole(taken)} taken · ${whole(size - taken)} free`;
}
