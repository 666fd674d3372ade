// usage: node --expose-gc --allow-natives-syntax churn.js ROUNDS
// Each round compiles the same three functions under new names, takes them through the tiers, has
// them deoptimised, and collects them, so that the next round's come to lie where they did. It
// prints when each round began, by the clock of the samples. A last round runs on.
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

for (let n = 0, last = Number(process.argv[2]); n <= last; n++) {
  fs.writeSync(1, `${process.hrtime.bigint()}\n${n == last ? "ready\n" : ""}`);
  const name = String(n).padStart(5, "0");
  const count = n == last ? 1e6 : n % 6 == 5 ? 600 : 30;
  vm.runInThisContext(source(name), { filename: `round_${name}.js` })(count);
  gc();
}
