// Prints, as JSON, each function's own weight in a file as speedscope's importer reads it.
// The package ships only its page's bundle, so that is run up to where the importer is ready.
import { readFileSync, readdirSync } from "node:fs";
import { runInThisContext } from "node:vm";

const release = new URL("node_modules/speedscope/dist/release/", import.meta.url);
const name = readdirSync(release).find((file) => /^speedscope-.*\.js$/.test(file));
const bundle = readFileSync(new URL(name, release), "utf8");
const [, loader] = bundle.match(/\(await (\w+)\)\.importProfilesFromArrayBuffer/);
const end = bundle.indexOf(";", bundle.indexOf(`var ${loader}=`));

// Stands in for the browser. The protobuf library must not find its optional helper in it.
const exceptions = { [Symbol.toPrimitive]: () => "", dcodeIO: undefined, Long: undefined };
const anything = new Proxy(function () {}, {
  get: (_, key) => (key in exceptions ? exceptions[key] : anything),
  apply: () => anything,
});
for (const global of ["window", "document", "matchMedia", "localStorage"]) {
  Object.defineProperty(globalThis, global, { value: anything });
}
const print = console.log;
console.log = console.error;
runInThisContext(`${bundle.slice(0, end)};globalThis.importer=${loader}})();`);

const importer = await globalThis.importer;
const bytes = new Uint8Array(readFileSync(process.argv[2]));
const group = await importer.importProfilesFromArrayBuffer("profile", bytes.buffer);
const weights = {};
group.profiles[0].forEachFrame((frame) => {
  weights[frame.name] = (weights[frame.name] ?? 0) + frame.getSelfWeight();
});
print(JSON.stringify(weights));
