// @ts-check
// Builds, serialises and searches trees, until it is ended.

/** @typedef {{ label: string, children: Tree[] }} Tree */

/** @type {(depth: number) => Tree} */
const grow = (depth) => ({
  label: Math.random().toString(36),
  children: depth ? [0, 1, 2].map(() => grow(depth - 1)) : [],
});

/** @type {(tree: Tree) => string[]} */
const labels = (tree) => [tree.label, ...tree.children.flatMap(labels)];

for (;;) {
  labels(JSON.parse(JSON.stringify(grow(8))))
    .filter((label) => /[a-f]\d+z/.test(label))
    .sort((a, b) => a.length - b.length);
}
