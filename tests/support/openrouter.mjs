// OpenRouter's sign-in, from its documented contract.
import { createHash } from "node:crypto";
import { once } from "node:events";
import http from "node:http";

/** It grants `key` to whoever proves the verifier. Returns its origin. */
export async function startOpenRouter(t, key) {
  let challenge;
  const server = http.createServer(async (req, res) => {
    const { pathname, searchParams } = new URL(req.url, "http://site");
    if (pathname === "/auth") {
      challenge = searchParams.get("code_challenge");
      return res.writeHead(302, { location: `${searchParams.get("callback_url")}?code=once` }).end();
    }
    if (pathname !== "/api/v1/auth/keys") return res.writeHead(404).end();
    const { code, code_verifier, code_challenge_method } = JSON.parse(Buffer.concat(await req.toArray()));
    const isProved =
      createHash("sha256").update(code_verifier).digest("base64url") === challenge && code_challenge_method === "S256";
    const isGranted = code === "once" && isProved;
    res.writeHead(isGranted ? 200 : 403).end(JSON.stringify(isGranted ? { key } : {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
