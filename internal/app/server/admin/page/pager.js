// The controls under a table: the rows on a page, the page's number, Previous and Next.

import { element, setText } from "./dom.js";
import { whole } from "./format.js";

const sizes = [10, 50, 200];

export class Pager {
  offset = 0;
  size = sizes[0];
  #total = 0;
  #node;
  #label = element("span", { class: "muted" });
  #page = element("input", { type: "number", min: 1, inputmode: "numeric" });
  #previous = element("button", { type: "button" }, "Previous");
  #next = element("button", { type: "button" }, "Next");

  constructor(node, onTurn) {
    const rows = element("select", {}, ...sizes.map((size) => element("option", {}, String(size))));
    this.#node = node;
    node.append(this.#label, element("label", {}, "Rows", rows), element("label", {}, "Page", this.#page), this.#previous, this.#next);
    const turnTo = (row) => {
      this.reveal(Math.max(0, Math.min(row, this.#total - 1)));
      this.#page.value = this.#pageNumber;
      onTurn();
    };
    this.#previous.addEventListener("click", () => turnTo(this.offset - this.size));
    this.#next.addEventListener("click", () => turnTo(this.offset + this.size));
    this.#page.addEventListener("change", () => turnTo(((Math.floor(this.#page.valueAsNumber) || 1) - 1) * this.size));
    rows.addEventListener("change", () => {
      this.size = Number(rows.value);
      turnTo(this.offset);
    });
  }

  get #pageNumber() {
    return this.offset / this.size + 1;
  }

  // reveal turns to the page that has a row.
  reveal(row) {
    this.offset = Math.floor(row / this.size) * this.size;
  }

  // show also goes back to the last page if the rows have become fewer. With more, the total is only of those read so far.
  show(total, more = false) {
    this.#total = total;
    this.reveal(Math.max(0, Math.min(this.offset, total - 1)));
    const end = Math.min(this.offset + this.size, total);
    this.#node.hidden = total <= sizes[0];
    setText(this.#label, `${whole(this.offset + 1)}–${whole(end)} of ${whole(total)}${more ? " or more" : ""}`);
    this.#page.max = Math.ceil(total / this.size);
    if (document.activeElement !== this.#page) this.#page.value = this.#pageNumber;
    // Not "disabled", which would throw away the keyboard's focus.
    this.#previous.ariaDisabled = this.offset === 0;
    this.#next.ariaDisabled = end === total;
  }
}
