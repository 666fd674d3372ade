// usage: node_server.js REQUESTS. An HTTP server on loopback, which a child process of its own asks
// for so many pages.
const crypto = require("crypto");
const http = require("http");
const { spawn } = require("child_process");

const products = Array.from({ length: 400 }, (_, id) => ({
  id,
  name: `Product <${id}> & sons`,
  price: (id * 7919) % 1000,
  tags: [`tag${id % 7}`, `tag${id % 11}`],
}));
const entities = { "<": "&lt;", ">": "&gt;", "&": "&amp;" };

function escapeHtml(text) {
  return text.replace(/[<>&]/g, (character) => entities[character]);
}

async function search(query) {
  const tag = query.get("tag");
  await new Promise(setImmediate);
  return products
    .filter((product) => product.tags.includes(tag))
    .sort((a, b) => a.price - b.price)
    .slice(0, 20);
}

function render(found) {
  return found.map((product) => `<li>${escapeHtml(product.name)}: ${product.price}</li>`).join("");
}

async function handle(request, response) {
  const url = new URL(request.url, "http://localhost");
  const found = await search(url.searchParams);
  const body = url.pathname === "/api" ? JSON.stringify(found) : render(found);
  response.setHeader("ETag", crypto.createHash("sha1").update(body).digest("hex"));
  response.end(body);
}

function ask(port, count) {
  const agent = new http.Agent({ keepAlive: true });
  function next() {
    if (count-- <= 0) return;
    const path = `/${count % 2 ? "api" : "page"}?tag=tag${count % 11}`;
    http.get({ host: "127.0.0.1", port, path, agent }, (reply) => reply.resume().on("end", next));
  }
  for (let i = 0; i < 16; i++) next();
}

const [requests, port] = process.argv.slice(2);
if (port) {
  ask(Number(port), Number(requests));
} else {
  const server = http.createServer(handle).listen(0, "127.0.0.1", () => {
    const words = ["--title=client", __filename, requests, String(server.address().port)];
    spawn(process.execPath, words, { stdio: "inherit" }).on("exit", () => server.close());
  });
}
