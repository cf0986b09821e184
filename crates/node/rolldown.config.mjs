// Each module that Node must find and read adds to a program's start.
const common = { cwd: import.meta.dirname, platform: "node" };
const dir = "../../dist";

export default [
  { ...common, input: ["js/index.ts", "js/native.ts"], output: { dir, format: "cjs", strict: true } },
  { ...common, input: "js/index.mts", external: "./index.js", output: { dir, entryFileNames: "index.mjs" } },
];
