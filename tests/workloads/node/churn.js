// usage: node --expose-gc --allow-natives-syntax churn.js
// Each round compiles the same three functions under new names, takes them through the tiers, has
// them deoptimised, and collects them, so that the next round's come to lie where they did. It
// prints when each round began, by the clock of the samples.
const fs = require("fs");
const vm = require("vm");

const source = (n) => `(function () {
  function leaf_${n}(x) { for (let i = 0; i < 20000; i++) x = (x * 3 + i) & 0xffff; return x; }
  function via_${n}(x) { return leaf_${n}(x) + 1; }
  return function top_${n}(count) {
    %PrepareFunctionForOptimization(leaf_${n});
    %PrepareFunctionForOptimization(via_${n});
    via_${n}(1);
    %OptimizeFunctionOnNextCall(via_${n});
    for (let i = 0; i < count; i++) via_${n}(i);
    via_${n}(0.5);
    if (count > 500) gc();
    for (let i = 0; i < count; i++) via_${n}(i);
  };
})()`;

for (let n = 0; n < 5000; n++) {
  fs.writeSync(1, `${process.hrtime.bigint()}\n`);
  const name = String(n).padStart(5, "0");
  // Some rounds last long enough for the recorder to name them, however late it reads.
  const count = n % 6 == 5 ? 600 * Math.ceil(n / 6) : 30;
  vm.runInThisContext(source(name), { filename: `round_${name}.js` })(count);
  gc();
}
