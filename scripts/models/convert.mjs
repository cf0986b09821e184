// Turns a SmolLM in BF16 safetensors into the metadata and tensors that llama.cpp looks for.
import { existsSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { writeGguf } from "./gguf.mjs";

/** @type {Record<string, string>} */
const NAMES = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
};
const TOKEN_TYPES = { normal: 1, control: 3, added: 4, unused: 5 };

/**
 * @param {string} folder
 * @param {string} output
 * @param {import("./gguf.mjs").Quant} quant
 */
export function convert(folder, output, quant) {
  const read = (/** @type {string} */ file) => readFileSync(join(folder, file), "utf8");
  const [config, tokenizer, chat] = ["config", "tokenizer", "tokenizer_config"].map((it) =>
    JSON.parse(read(`${it}.json`)),
  );
  const tokens = Array.from({ length: config.vocab_size }, (_, id) => `[PAD${id}]`);
  const types = tokens.map(() => TOKEN_TYPES.unused);
  for (const [text, id] of Object.entries(tokenizer.model.vocab)) [tokens[id], types[id]] = [text, TOKEN_TYPES.normal];
  for (const { id, content, special } of tokenizer.added_tokens) {
    [tokens[id], types[id]] = [content, special ? TOKEN_TYPES.control : TOKEN_TYPES.added];
  }
  const kind = config.model_type;
  const metadata = {
    "general.architecture": kind,
    [`${kind}.block_count`]: config.num_hidden_layers,
    [`${kind}.context_length`]: config.max_position_embeddings,
    [`${kind}.embedding_length`]: config.hidden_size,
    [`${kind}.feed_forward_length`]: config.intermediate_size,
    [`${kind}.attention.head_count`]: config.num_attention_heads,
    [`${kind}.attention.head_count_kv`]: config.num_key_value_heads,
    [`${kind}.attention.layer_norm_rms_epsilon`]: { float: config.rms_norm_eps },
    [`${kind}.rope.freq_base`]: { float: config.rope_theta },
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": kind === "smollm3" ? "smaug-bpe" : "smollm",
    "tokenizer.ggml.tokens": tokens,
    "tokenizer.ggml.token_type": types,
    "tokenizer.ggml.merges": tokenizer.model.merges.map((/** @type {string | string[]} */ it) => [it].flat().join(" ")),
    "tokenizer.ggml.bos_token_id": config.bos_token_id,
    "tokenizer.ggml.eos_token_id": config.eos_token_id,
    "tokenizer.ggml.add_bos_token": false,
    "tokenizer.chat_template": existsSync(join(folder, "chat_template.jinja"))
      ? read("chat_template.jinja")
      : chat.chat_template,
  };
  /** @type {Record<string, number>} */
  const heads = { q_proj: config.num_attention_heads, k_proj: config.num_key_value_heads };
  const files = readdirSync(folder).filter((file) => file.endsWith(".safetensors"));
  writeGguf(
    output,
    metadata,
    files.flatMap((file) => tensorsIn(join(folder, file), heads, quant)),
  );
}

/**
 * @param {string} path
 * @param {Record<string, number>} heads
 * @param {import("./gguf.mjs").Quant} quant
 * @returns {import("./gguf.mjs").Tensor[]}
 */
function tensorsIn(path, heads, quant) {
  const file = openSync(path, "r");
  const bytesAt = (/** @type {number} */ position, /** @type {number} */ length) => {
    const bytes = Buffer.alloc(length);
    readSync(file, bytes, 0, length, position);
    return bytes;
  };
  const start = 8 + Number(bytesAt(0, 8).readBigUInt64LE());
  const { __metadata__, ...header } = JSON.parse(bytesAt(8, start - 8).toString());
  return Object.entries(header).map(([key, { shape, data_offsets: offsets }]) => {
    const [, layer, part = ""] = /^model\.(?:layers\.(\d+)\.)?(?:\w+\.)?(\w+)\.weight$/.exec(key) ?? [];
    const [columns, rows = 1] = shape.toReversed();
    const headRows = rows / (heads[part] ?? 1);
    /** @param {number} row */
    const readRow = (row) => {
      // Transformers keeps the two halves of a head's rotation apart, and llama.cpp takes them in pairs.
      const inHead = row % headRows;
      const source = part in heads ? row - inHead + (inHead >> 1) + ((inHead % 2) * headRows) / 2 : row;
      const halves = new Uint16Array(bytesAt(start + offsets[0] + source * columns * 2, columns * 2).buffer);
      // A BF16 number is the upper half of an F32.
      return new Float32Array(new Uint32Array(halves).map((half) => half << 16).buffer);
    };
    // The embeddings are the output layer too, which suffers most from rounding.
    const type = rows === 1 ? "F32" : part === "embed_tokens" ? "Q8_0" : quant;
    return { name: `${layer ? `blk.${layer}.` : ""}${NAMES[part]}.weight`, columns, rows, type, readRow };
  });
}
