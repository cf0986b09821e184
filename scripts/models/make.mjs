// Makes a model for tests and measurements from its makers' safetensors.
import { createWriteStream, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fail, say } from "../lib/run.mjs";
import { targetDir } from "../lib/setup.mjs";
import { convert } from "./convert.mjs";

const COMMON = ["config.json", "tokenizer.json", "tokenizer_config.json"];
/** @type {Record<string, { repo: string, files: string[], quant: import("./gguf.mjs").Quant }>} */
const MODELS = {
  // Its rows are too few for 4 bits to leave it any sense.
  "135m": { repo: "SmolLM2-135M-Instruct", files: ["model.safetensors"], quant: "Q8_0" },
  "3b": {
    repo: "SmolLM3-3B",
    files: ["chat_template.jinja", "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"],
    quant: "Q4_0",
  },
};

/**
 * Returns the path of its GGUF file.
 * @param {string} name
 */
export async function makeModel(name) {
  const { repo, files, quant } = MODELS[name] ?? fail(`the models are ${Object.keys(MODELS).join(" and ")}.`);
  const [folder, path] = [join(targetDir, "models", repo), join(targetDir, "models", `${repo}-${quant}.gguf`)];
  if (existsSync(path)) return path;
  say(`making ${path}`);
  mkdirSync(folder, { recursive: true });
  for (const file of [...COMMON, ...files].filter((file) => !existsSync(join(folder, file)))) {
    const url = `${process.env.HF_ENDPOINT || "https://huggingface.co"}/HuggingFaceTB/${repo}/resolve/main/${file}`;
    const { ok, status, body } = await fetch(url);
    if (!ok || !body) fail(`${url} answered ${status}.`);
    await pipeline(body, createWriteStream(join(folder, "part")));
    renameSync(join(folder, "part"), join(folder, file));
  }
  convert(folder, join(folder, "part"), quant);
  renameSync(join(folder, "part"), path);
  rmSync(folder, { recursive: true });
  return path;
}
