// Blocks for two minutes, two calls deep in JavaScript.
"use strict";

/** @returns {void} */
function awaitNobody() {
  require("fs").writeSync(1, "started\n");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120000);
}

/** @returns {void} */
function transfer() {
  awaitNobody();
}

transfer();
