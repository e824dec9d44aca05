// Previous and Next under a table.

import { setText } from "./dom.js";
import { whole } from "./format.js";

export class Pager {
  offset = 0;
  #total = 0;

  constructor(node, size, onTurn) {
    this.node = node;
    this.size = size;
    const turn = (rows) => {
      const offset = this.offset + rows;
      if (offset < 0 || offset >= this.#total) return;
      this.offset = offset;
      onTurn();
    };
    const [, previous, next] = node.children;
    previous.addEventListener("click", () => turn(-size));
    next.addEventListener("click", () => turn(size));
  }

  // show also goes back to the last page if the rows have become fewer. With more, the total is only of those read so far.
  show(total, more = false) {
    this.#total = total;
    this.offset = Math.min(this.offset, Math.max(0, Math.ceil(total / this.size) - 1) * this.size);
    const end = Math.min(this.offset + this.size, total);
    const [label, previous, next] = this.node.children;
    this.node.hidden = total <= this.size;
    setText(label, `${whole(this.offset + 1)}–${whole(end)} of ${whole(total)}${more ? " or more" : ""}`);
    // Not "disabled", which would throw away the keyboard's focus.
    previous.ariaDisabled = this.offset === 0;
    next.ariaDisabled = end === total;
  }
}
