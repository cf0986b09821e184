// Builds this system's installer: the app, the `errand` command, and errand-infer with its libraries.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { nodeTool, root, step } from "./lib/run.mjs";
import { buildCore, buildDesktop, buildInfer, programPath, targetDir } from "./lib/setup.mjs";

/** By the names that the loader asks for. The other names are links to these. */
const LIBRARY = /^(lib)?(ggml(-base)?|llama)(\.so\.0|\.0\.dylib|\.dll)$|^(lib)?ggml-(?!base).*\.(so|dll)$/;
const KINDS = /** @type {Record<string, string>} */ ({ linux: "deb", darwin: "dmg", win32: "nsis" });

// As tauri.bundle.json promises. CMake would otherwise build for this Mac's own version.
if (process.platform === "darwin") process.env.MACOSX_DEPLOYMENT_TARGET = "13.0";
buildCore();
buildInfer();
buildDesktop();

const [release, staged] = [join(targetDir, "release"), join(root, "src-tauri/bundled")];
const kind = KINDS[process.platform] ?? "deb";
const output = join(release, "bundle", kind);
for (const folder of [staged, output]) rmSync(folder, { recursive: true, force: true });
mkdirSync(join(staged, "infer"), { recursive: true });
for (const name of [basename(programPath("errand-infer")), ...readdirSync(release).filter((it) => LIBRARY.test(it))]) {
  copyFileSync(join(release, name), join(staged, "infer", name));
}
// Tauri finds a second program by its target's name.
const target = execFileSync("rustc", ["--print", "host-tuple"], { encoding: "utf8" }).trim();
copyFileSync(programPath("errand"), join(staged, `errand-${target}${extname(programPath("errand"))}`));
nodeTool("@tauri-apps/cli/tauri.js", "bundle", "--bundles", kind, "--config", "src-tauri/tauri.bundle.json");

for (const name of readdirSync(output).filter((it) => /\.(deb|dmg|exe)$/.test(it))) {
  const installer = join(output, name);
  if (kind === "deb") {
    // Tauri knows only gzip, and xz makes the package a third smaller.
    const unpacked = join(staged, "deb");
    step("dpkg-deb", ["--raw-extract", installer, unpacked]);
    step("dpkg-deb", ["--root-owner-group", "-Zxz", "--build", unpacked, installer]);
  }
  console.log(installer);
}
rmSync(staged, { recursive: true });
