// The measured process: one adapter, one workload or fault, one report to the parent.
import net from "node:net";

// Whatever an adapter's defaults are, its JavaScript stays on loopback.
const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  const { host } = args.flat()[0];
  if (host === "127.0.0.1") return connect.apply(this, args);
  console.error(`refused a connection to ${host}`);
  process.exit(1);
};
process.on("disconnect", () => process.exit(1));

const job = JSON.parse(process.argv[2]);
const { createAgent } = await import(`./adapters/${job.adapter}/index.mjs`);
const { run } = await import(job.fault ? "./fault-cases.mjs" : "./workloads.mjs");

const API_KEY = "made-up-0123456789abcdef";
const agentFor = (model, execute, limits) =>
  createAgent({
    baseURL: job.baseURL,
    apiKey: API_KEY,
    model,
    ...limits,
    tool: { name: "lookup", description: "Look up a key.", execute },
  });

process.send({ ...(await run(job, agentFor, API_KEY)), done: true }, () => process.exit(0));
