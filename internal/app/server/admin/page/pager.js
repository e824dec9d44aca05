// Previous and Next under a table.

import { setText } from "./dom.js";
import { whole } from "./format.js";

export class Pager {
  offset = 0;
  #total = 0;

  constructor(node, size, onTurn) {
    this.node = node;
    this.size = size;
    node.querySelectorAll("button").forEach((button, i) => button.addEventListener("click", () => {
      const offset = this.offset + (i === 0 ? -size : size);
      if (offset < 0 || offset >= this.#total) return;
      this.offset = offset;
      onTurn();
    }));
  }

  // show also goes back to the last page if the rows have become fewer.
  show(total) {
    this.#total = total;
    this.offset = Math.min(this.offset, Math.max(0, Math.ceil(total / this.size) - 1) * this.size);
    const end = Math.min(this.offset + this.size, total);
    const [label, previous, next] = this.node.children;
    this.node.hidden = total <= this.size;
    setText(label, `${whole(this.offset + 1)}–${whole(end)} of ${whole(total)}`);
    // Not "disabled", which would throw away the keyboard's focus.
    previous.ariaDisabled = this.offset === 0;
    next.ariaDisabled = end === total;
  }
}
