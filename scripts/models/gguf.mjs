// Writes version 3 of GGUF.
import { closeSync, openSync, writeFileSync } from "node:fs";

/**
 * @typedef {"Q4_0" | "Q8_0"} Quant
 * @typedef {{ name: string, columns: number, rows: number, type: Quant | "F32", readRow(row: number): Float32Array }} Tensor
 * @typedef {string | number | boolean | { float: number } | string[] | number[]} Value
 */

const ALIGNMENT = 32;
/** Weights that share one scale. */
const BLOCK = 32;
const TYPES = { F32: { id: 0, blockBytes: 128 }, Q4_0: { id: 2, blockBytes: 18 }, Q8_0: { id: 8, blockBytes: 34 } };

const u32 = (/** @type {number[]} */ ...values) => Buffer.from(Uint32Array.from(values).buffer);
const u64 = (/** @type {number[]} */ ...values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);
const string = (/** @type {string} */ text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const padding = (/** @type {number} */ length) => Buffer.alloc(-length & (ALIGNMENT - 1));

/**
 * Its type's number, and then its bytes.
 * @param {Value} value
 */
function encode(value) {
  if (typeof value === "string") return [u32(8), string(value)];
  if (typeof value === "number") return [u32(4, value)];
  if (typeof value === "boolean") return [u32(7), Buffer.of(Number(value))];
  if (!Array.isArray(value)) return [u32(6), Buffer.from(Float32Array.of(value.float).buffer)];
  const items = value.map((item) => (typeof item === "string" ? string(item) : u32(item)));
  return [u32(9, typeof value[0] === "string" ? 8 : 5), u64(value.length), Buffer.concat(items)];
}

/**
 * @param {Float32Array} row
 * @param {Quant} type
 */
function quantize(row, type) {
  const bytes = Buffer.alloc((row.length / BLOCK) * TYPES[type].blockBytes);
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  for (let start = 0, at = 0; start < row.length; start += BLOCK) {
    let largest = 0;
    for (let i = start; i < start + BLOCK; i++) if (Math.abs(row[i] ?? 0) > Math.abs(largest)) largest = row[i] ?? 0;
    const scale = type === "Q8_0" ? Math.abs(largest) / 127 : largest / -8;
    const level = (/** @type {number} */ i) => Math.round((row[start + i] ?? 0) / scale) || 0;
    view.setFloat16(at, scale, true);
    at += 2;
    if (type === "Q8_0") for (let i = 0; i < BLOCK; i++) bytes[at++] = level(i);
    else for (let i = 0; i < 16; i++) bytes[at++] = Math.min(15, level(i) + 8) | (Math.min(15, level(i + 16) + 8) << 4);
  }
  return bytes;
}

/**
 * @param {string} path
 * @param {Record<string, Value>} metadata
 * @param {Tensor[]} tensors
 */
export function writeGguf(path, metadata, tensors) {
  const entries = Object.entries(metadata);
  const parts = [Buffer.from("GGUF"), u32(3), u64(tensors.length, entries.length)];
  parts.push(...entries.flatMap(([key, value]) => [string(key), ...encode(value)]));
  let offset = 0;
  for (const { name, columns, rows, type } of tensors) {
    const shape = rows === 1 ? [columns] : [columns, rows];
    parts.push(string(name), u32(shape.length), u64(...shape), u32(TYPES[type].id), u64(offset));
    const length = ((columns * rows) / BLOCK) * TYPES[type].blockBytes;
    offset += length + padding(length).length;
  }
  const file = openSync(path, "w");
  const write = (/** @type {Buffer} */ bytes) => [bytes, padding(bytes.length)].map((it) => writeFileSync(file, it));
  write(Buffer.concat(parts));
  for (const { rows, type, readRow } of tensors) {
    const encodeRow = (/** @type {Float32Array} */ row) =>
      type === "F32" ? Buffer.from(row.buffer) : quantize(row, type);
    write(Buffer.concat(Array.from({ length: rows }, (_, row) => encodeRow(readRow(row)))));
  }
  closeSync(file);
}
