// Hugging Face on loopback: a list of files, and for each a redirect that tells its size and checksum.
import { createHash, randomBytes } from "node:crypto";
import http from "node:http";

export const newModelFile = (size = 300_000) => Buffer.concat([Buffer.from("GGUF"), randomBytes(size)]);
export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** `hub.send(res, bytes)` may be replaced, and `hub.size` set, to misbehave. `hub.ranges` has each download's Range. */
export async function startHub(t, files) {
  const hub = { ranges: [], honoursRange: true, send: (res, bytes) => res.end(bytes) };
  const server = http.createServer(({ url, headers, method }, res) => {
    const name = url.split("/").at(-1);
    const file = files[name];
    if (url === "/api/models/maker/tiny") {
      return res.end(JSON.stringify({ siblings: Object.keys(files).map((rfilename) => ({ rfilename })) }));
    }
    if (!file) return res.writeHead(404).end();
    if (url.includes("/resolve/main/")) {
      const told = { "x-linked-size": hub.size ?? file.length, "x-linked-etag": `"${sha256(file)}"` };
      return res.writeHead(302, { location: `/store/${name}`, ...told }).end();
    }
    if (method === "HEAD") return res.writeHead(200, { "content-length": file.length }).end();
    hub.ranges.push(headers.range);
    const from = hub.honoursRange ? Number(headers.range?.match(/\d+/)[0] ?? 0) : 0;
    const range = from > 0 && { "content-range": `bytes ${from}-${file.length - 1}/${file.length}` };
    hub.send(
      res.writeHead(from > 0 ? 206 : 200, { "content-length": file.length - from, ...range }),
      file.subarray(from),
    );
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close().closeAllConnections());
  hub.env = { HF_ENDPOINT: `http://127.0.0.1:${server.address().port}` };
  return hub;
}
